"""The table as a player knows it: the env's own record, with `FACE_DOWN` for each hidden card."""

import numpy as np

from solitaire_envs.cards import FACE_DOWN, FIRST_CARD, KING, NO_CARD, suit_of
from solitaire_envs.compiled import kernel
from solitaire_envs.core.deals import scramble
from solitaire_envs.core.intrinsics import copy
from solitaire_envs.game import Record
from solitaire_envs.spider.actions import COLUMNS
from solitaire_envs.spider.column import MOST_FACE_DOWN, TALLEST, Column, measure, put
from solitaire_envs.spider.repeats import column_key
from solitaire_envs.spider.rules import FOUNDATIONS, Table


@kernel
def is_turning(column: Column) -> bool:
    """Whether a planned move has uncovered a card here that the player has yet to see."""
    return column.last == FACE_DOWN


@kernel
def read_table(cards: Record, suits: int, table: Table) -> bool:
    """Fill the table from a `"cards"` observation, and say whether a game could look like that."""
    table.deals_left = cards.deals_left
    table.completed = 0
    for suit in range(4):
        table.foundations[suit] = cards.foundations[suit]
        table.completed += cards.foundations[suit]
    for index in range(len(table.unseen)):
        suit = suit_of(index)
        table.unseen[index] = (suit < suits) * (FOUNDATIONS // suits) - cards.foundations[suit]
    hidden = cards.deals_left * COLUMNS
    for index in range(COLUMNS):
        column = table.columns[index]
        column.height = column.face_down = column.links = 0
        for place in range(TALLEST):
            card = cards.columns[index, place]
            if card == NO_CARD:
                break
            put(column, card)
            if card >= FIRST_CARD and table.unseen[card - FIRST_CARD] > 0:
                table.unseen[card - FIRST_CARD] -= 1
            elif card == FACE_DOWN and place == column.face_down < MOST_FACE_DOWN:
                column.face_down += 1
                hidden += 1
            else:
                return False
        measure(column)
        if is_turning(column) or column.run >= KING:
            return False
    for index in range(len(table.unseen)):
        if table.unseen[index] < 0:
            return False
        hidden -= table.unseen[index]
    return hidden == 0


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
