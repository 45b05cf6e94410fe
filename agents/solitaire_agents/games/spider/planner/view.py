"""The table as a player knows it: the env's own record, with `FACE_DOWN` for each hidden card."""

import numpy as np

from solitaire_envs.cards import FACE_DOWN
from solitaire_envs.compiled import kernel, scramble
from solitaire_envs.spider.actions import COLUMNS
from solitaire_envs.spider.column import Column
from solitaire_envs.spider.repeats import column_key
from solitaire_envs.spider.rules import Table


@kernel
def is_turning(column: Column) -> bool:
    """Whether a planned move has uncovered a card here that the player has yet to see."""
    return column.last == FACE_DOWN


@kernel
def fingerprint(table: Table) -> np.uint64:
    key = np.uint64(table.deals_left)
    for index in range(COLUMNS):
        key = scramble(key + column_key(table.columns[index]))
    return key
