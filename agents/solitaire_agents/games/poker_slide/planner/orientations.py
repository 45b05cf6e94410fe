"""The grid and its transpose: the same game, with rows and columns exchanged."""

import numpy as np
from numpy.typing import NDArray

from solitaire_envs.poker_slide import rules
from solitaire_envs.poker_slide.actions import ARROWS, SIZE, TO_RESERVE, TOP

# Each action's counterpart on the transposed grid, where left and top change places.
_arrows = (np.arange(ARROWS) + TOP * SIZE) % ARROWS
TRANSPOSED = np.append(np.arange(0, TO_RESERVE, ARROWS)[:, None] + _arrows, TO_RESERVE)


def both_orientations(table: rules.Table) -> NDArray[np.void]:
    """A copy of the table, then one with its grid transposed."""
    tables = np.full(2, table, rules.Table.dtype)
    tables["grid"][1] = table["grid"].reshape(SIZE, SIZE).T.ravel()
    tables["hands"][1] = np.concatenate([table["hands"][SIZE:], table["hands"][:SIZE]])
    return tables
