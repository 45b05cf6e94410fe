"""The learned tables, as parts of one flat array of weights, and the entries that a position uses.

Tables are kept by stage or by phase of the game, which follow from the count of unseen cards.
"""

import itertools
import math

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.poker_slide.planner.value.shapes import (
    OUTLINES,
    PATTERNS,
    Shape,
    shape_number,
)
from solitaire_agents.games.poker_slide.planner.value.targets import KINDS, held_of, kind_of
from solitaire_agents.games.poker_slide.planner.value.workspace import (
    PHASES,
    STAGES,
    UNITS,
    Workspace,
)
from solitaire_envs.compiled import Records, count_bits, inlined_kernel, kernel
from solitaire_envs.poker_slide.actions import RESERVES, SIZE
from solitaire_envs.poker_slide.hands import HAND_NAMES
from solitaire_envs.poker_slide.rules import CELLS, LINES, STOCK

Weights = NDArray[np.float32]
Shapes = Records[Shape]

# With more cards unseen than this, a small hand will not last, and the lines' hands are ignored.
HANDS_COUNT_FROM = 7
HANDS = len(HAND_NAMES)
HELD_COUNTS = 3  # A target with more held cards counts as having two.
RESERVE_COUNTS = RESERVES + 1
CARD_COUNTS = SIZE + 1
PRIORITY_LEVELS = 16
# A line's roles are five bits for its cards that are home or must go down, then five for those
# that are home or must go up. A card with neither is in no chosen target.
ROLE_BITS = 2 * SIZE
ROLE_SETS = 1 << ROLE_BITS
# A target adds its `ALWAYS` weights in any case, and its `CHOSEN` ones if it is given a row.
ALWAYS, CHOSEN = np.uint64(0), np.uint64(1)

TABLE_SHAPES = {
    "patterns": (STAGES, KINDS, HELD_COUNTS, PATTERNS, 2),
    "outlines": (PHASES, KINDS, OUTLINES, 2),
    "choices": (STAGES, SIZE, KINDS, PRIORITY_LEVELS),
    "rows": (STAGES, ROLE_SETS),
    "columns": (STAGES, 2, ROLE_SETS),
    "needs": (STOCK, STOCK, RESERVE_COUNTS),
    "hands": (HANDS_COUNT_FROM + 1, 2, HANDS),
    "reserves": (STOCK, RESERVE_COUNTS, RESERVE_COUNTS),
    # The network's embeddings:
    "line_inputs": (LINES, ROLE_SETS, UNITS),
    "target_inputs": (SIZE + 1, KINDS, CARD_COUNTS, CARD_COUNTS, HELD_COUNTS, UNITS),
    "reserves_inputs": (STOCK, RESERVE_COUNTS, RESERVE_COUNTS, UNITS),
    "spares_inputs": (STOCK, RESERVE_COUNTS, UNITS),
}
*_starts, WEIGHTS = itertools.accumulate(map(math.prod, TABLE_SHAPES.values()), initial=0)
PATTERNS_AT, OUTLINES_AT, CHOICES_AT, ROWS_AT, COLUMNS_AT, NEEDS_AT, HANDS_AT = _starts[:7]
RESERVES_AT, LINE_INPUTS_AT, TARGET_INPUTS_AT, RESERVES_INPUTS_AT, SPARES_INPUTS_AT = _starts[7:]


def split(weights: NDArray[np.floating]) -> dict[str, NDArray[np.floating]]:
    """The tables, as views of the flat array."""
    parts = zip(TABLE_SHAPES.items(), np.split(weights, _starts[1:]), strict=True)
    return {name: part.reshape(shape) for (name, shape), part in parts}


@inlined_kernel
def target_entries(
    shapes: Shapes, workspace: Workspace, target: int, key: int
) -> tuple[np.uint64, np.uint64, int]:
    """A target's entries among the patterns and the outlines, and its home row."""
    shape, kind = shapes[shape_number(key)], kind_of(target, key)
    held = min(held_of(key), HELD_COUNTS - 1)
    pattern = ((workspace.stage * KINDS + kind) * HELD_COUNTS + held) * PATTERNS + shape.pattern
    outline = (workspace.phase * KINDS + kind) * OUTLINES + shape.outline
    return np.uint64(PATTERNS_AT + 2 * pattern), np.uint64(OUTLINES_AT + 2 * outline), shape.home


@kernel
def choice_entry(workspace: Workspace, order: int, kind: int, level: int) -> np.uint64:
    """For the `order`-th target to be given a row: the later ones are harder to complete."""
    entry = ((workspace.stage * SIZE + order) * KINDS + kind) * PRIORITY_LEVELS + level
    return np.uint64(CHOICES_AT + entry)


@kernel
def row_entry(workspace: Workspace, roles: int) -> np.uint64:
    return np.uint64(ROWS_AT + workspace.stage * ROLE_SETS + roles)


@kernel
def column_entry(workspace: Workspace, column: int, roles: int) -> np.uint64:
    outer = column == 0 or column == SIZE - 1
    return np.uint64(COLUMNS_AT + (workspace.stage * 2 + outer) * ROLE_SETS + roles)


@kernel
def needs_entry(workspace: Workspace, unseen: int, held: int) -> np.uint64:
    """For the unseen and the held cards that the chosen targets need. The rest must be dropped."""
    return np.uint64(NEEDS_AT + (workspace.unseen * STOCK + unseen) * RESERVE_COUNTS + held)


@kernel
def hand_entry(workspace: Workspace, line: int, hand: int) -> np.uint64:
    # The last turn's plays from the reserves are rated as those of the turn before.
    return np.uint64(HANDS_AT + (max(workspace.unseen, 1) * 2 + (line >= SIZE)) * HANDS + hand)


@kernel
def reserves_number(workspace: Workspace, held: int, unused: int) -> int:
    return (workspace.unseen * RESERVE_COUNTS + held) * RESERVE_COUNTS + unused


@kernel
def reserves_entry(workspace: Workspace, held: int, unused: int) -> np.uint64:
    return np.uint64(RESERVES_AT + reserves_number(workspace, held, unused))


@kernel
def reserves_input(workspace: Workspace, held: int, unused: int) -> np.uint64:
    return np.uint64(RESERVES_INPUTS_AT + reserves_number(workspace, held, unused) * UNITS)


@kernel
def line_input(line: int, roles: int) -> np.uint64:
    return np.uint64(LINE_INPUTS_AT + (line * ROLE_SETS + roles) * UNITS)


@kernel
def target_input(key: int, kind: int, home: int, home_cells: int) -> np.uint64:
    """For a chosen target, by how many of its cards are in the grid, in its home row and held."""
    in_grid, at_home = count_bits(key & (1 << CELLS) - 1), count_bits(key & home_cells)
    placed = ((home * KINDS + kind) * CARD_COUNTS + in_grid) * CARD_COUNTS + at_home
    held = min(held_of(key), HELD_COUNTS - 1)
    return np.uint64(TARGET_INPUTS_AT + (placed * HELD_COUNTS + held) * UNITS)


@kernel
def spares_input(unseen: int, held: int) -> np.uint64:
    """For the unseen and the held cards that no chosen target needs."""
    return np.uint64(SPARES_INPUTS_AT + (unseen * RESERVE_COUNTS + held) * UNITS)
