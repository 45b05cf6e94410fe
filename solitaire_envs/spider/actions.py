"""Spider's action numbers."""

from solitaire_envs.compiled import kernel

COLUMNS = 10
MAX_SPLIT = 11  # A run of thirteen leaves for a foundation, and a split leaves a card behind.

FIRST_SPLIT = COLUMNS * COLUMNS
DEAL = FIRST_SPLIT + COLUMNS * MAX_SPLIT
RESIGN = DEAL + 1
ACTIONS = RESIGN + 1
NO_ACTION = -1


@kernel
def move_action(source: int, target: int) -> int:
    """Move the part of the source's run that fits the target; to an empty target, all of it."""
    return source * COLUMNS + target


@kernel
def split_action(source: int, count: int) -> int:
    """Move `count` cards, fewer than the whole run, to the leftmost empty column."""
    return FIRST_SPLIT + source * MAX_SPLIT + count - 1


@kernel
def move_of(action: int) -> tuple[int, int]:
    """The source and target of an action below `FIRST_SPLIT`."""
    return action // COLUMNS, action % COLUMNS


@kernel
def split_of(action: int) -> tuple[int, int]:
    """The source and count of an action from `FIRST_SPLIT` to below `DEAL`."""
    split = action - FIRST_SPLIT
    return split // MAX_SPLIT, split % MAX_SPLIT + 1
