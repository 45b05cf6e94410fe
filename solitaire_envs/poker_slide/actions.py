"""Poker Slide's action numbers."""

from solitaire_envs.compiled import kernel

SIZE = 5
LEFT, RIGHT, TOP, BOTTOM = range(4)
ARROWS = 4 * SIZE
RESERVES = 3
FROM_STOCK = 0  # Sources 1 to 3 are the reserves.

TO_RESERVE = (1 + RESERVES) * ARROWS
ACTIONS = TO_RESERVE + 1
NO_ACTION = -1


@kernel
def arrow_at(side: int, line: int) -> int:
    """The arrow into row `line` from the left or right, or column `line` from the top or bottom."""
    return side * SIZE + line


@kernel
def push_action(source: int, arrow: int) -> int:
    return source * ARROWS + arrow


@kernel
def push_of(action: int) -> tuple[int, int]:
    """The source and arrow of an action below `TO_RESERVE`."""
    return action // ARROWS, action % ARROWS
