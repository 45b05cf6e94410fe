"""The table as a player knows it: the env's own record, with `FACE_DOWN` for each hidden card."""

import numpy as np

from solitaire_envs.cards import FACE_DOWN
from solitaire_envs.compiled import kernel
from solitaire_envs.core.deals import scramble
from solitaire_envs.core.intrinsics import copy
from solitaire_envs.spider.actions import COLUMNS
from solitaire_envs.spider.column import Column
from solitaire_envs.spider.repeats import column_key
from solitaire_envs.spider.rules import Table


@kernel
def is_turning(column: Column) -> bool:
    """Whether a planned move has uncovered a card here that the player has yet to see."""
    return column.last == FACE_DOWN


@kernel
def copy_column(source: Column, target: Column) -> None:
    target.height, target.face_down, target.links = source.height, source.face_down, source.links
    target.last, target.run, target.ordered = source.last, source.run, source.ordered
    copy(source.cards, target.cards)


@kernel
def copy_table(source: Table, target: Table) -> None:
    target.deals_left, target.completed = source.deals_left, source.completed
    copy(source.foundations, target.foundations)
    copy(source.unseen, target.unseen)
    for index in range(COLUMNS):
        copy_column(source.columns[index], target.columns[index])


@kernel
def fingerprint(table: Table) -> np.uint64:
    key = np.uint64(table.deals_left)
    for index in range(COLUMNS):
        key = scramble(key + column_key(table.columns[index]))
    return key
