"""The ways in which up to five cards can lie in the grid.

A shape is a set of cells, with the bit `1 << cell` for each. Its `outline` is the same for its
mirror images. Its `pattern` is coarser: how the cards lie in the shape's home row, the row where
they are easiest to gather, and how far the others have to travel.
"""

import numpy as np
from numpy.typing import NDArray

from solitaire_envs.compiled import Record, field, kernel
from solitaire_envs.game import Array
from solitaire_envs.poker_slide.actions import SIZE
from solitaire_envs.poker_slide.rules import CELLS

Numbers = NDArray[np.int64]

NO_ROW = SIZE
LOW_BITS = 13
LOW_CELLS, HIGH_CELLS = (1 << LOW_BITS) - 1, (1 << CELLS - LOW_BITS) - 1

ROW_SETS = np.arange(1 << SIZE)
MIRRORED = np.array([int(f"{cells:0{SIZE}b}"[::-1], 2) for cells in ROW_SETS])
_COUNTS = np.array([cells.bit_count() for cells in range(LOW_CELLS + 1)])

# Shapes are numbered by their high bits, then by their low bits in order of count.
_lows = np.argsort(_COUNTS, kind="stable")
_room = np.array([(_COUNTS + count <= SIZE).sum() for count in range(LOW_BITS)])
_room = _room[_COUNTS[: HIGH_CELLS + 1]]
LOW_NUMBER = np.argsort(_lows).astype(np.uint16)
HIGH_NUMBER = (np.cumsum(_room) - _room).astype(np.uint32)


class Shape(Record):
    outline: int = field(np.uint16)
    pattern: int = field(np.uint16)
    home: int = field(np.uint8)  # A row, or `NO_ROW` for the empty shape.


@kernel
def shape_number(cells: int) -> int:
    """Where a shape stands in `SHAPES`. Bits above the grid's are ignored."""
    return HIGH_NUMBER[cells >> LOW_BITS & HIGH_CELLS] + LOW_NUMBER[cells & LOW_CELLS]


def _outlines(rows: Numbers) -> Numbers:
    places = 1 << SIZE * np.arange(SIZE)
    images = [order @ image for image in (rows, MIRRORED[rows]) for order in (places, places[::-1])]
    return np.unique(np.min(images, axis=0), return_inverse=True)[1]


def _gathering(rows: Numbers, home: int) -> Numbers:
    """For each shape, the cost of gathering it in row `home`, then the parts of its pattern."""
    taken = rows[home].copy()
    strays = np.zeros((4, rows.shape[1]), np.int64)  # One, two or more rows away; blocked.
    for distance in range(1, SIZE):
        for row in {home - distance, home + distance} & set(range(SIZE)):
            # A push along a column moves all its cards, so it brings only one of them home.
            strays[min(distance, 3) - 1] += _COUNTS[rows[row] & ~taken]
            strays[3] += _COUNTS[rows[row] & taken]
            taken |= rows[row]
    from_edge = np.full_like(taken, min(home, SIZE - 1 - home))
    at_home = np.minimum(rows[home], MIRRORED[rows[home]])
    cost = np.array([4, 5, 6, 7]) @ strays + 100 * (at_home == 0)
    return np.stack([cost, at_home, from_edge, *strays])


def _describe() -> tuple[Array, Numbers]:
    """Every shape's record, and the parts of every pattern."""
    cells = np.concatenate([high << LOW_BITS | _lows[:room] for high, room in enumerate(_room)])
    rows = cells >> SIZE * np.arange(SIZE)[:, None] & ROW_SETS[-1]
    gatherings = np.stack([_gathering(rows, home) for home in range(SIZE)])
    codes = len(ROW_SETS) ** np.arange(gatherings.shape[1])[::-1] @ gatherings
    homes = codes.argmin(axis=0)
    _, examples, patterns = np.unique(codes.min(axis=0), return_index=True, return_inverse=True)
    shapes = Shape.zeros(len(cells))
    shapes["outline"], shapes["pattern"] = _outlines(rows), patterns
    shapes["home"] = np.where(cells == 0, NO_ROW, homes)
    return shapes, gatherings[homes[examples], :, examples]


SHAPES, _parts = _describe()
OUTLINES, PATTERNS = int(SHAPES["outline"].max()) + 1, len(_parts)
CARDS_AT_HOME, STRAY_CARDS = _COUNTS[_parts[:, 1]], _parts[:, 3:].sum(axis=1)
