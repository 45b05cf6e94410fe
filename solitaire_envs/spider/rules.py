"""The rules of Spider, over a table of ten columns, the stock and the foundations."""

import numpy as np
from numpy.typing import NDArray

from solitaire_envs.cards import FIRST_CARD, NO_CARD, Cards, suit_of
from solitaire_envs.compiled import kernel
from solitaire_envs.game import Record, record
from solitaire_envs.spider.actions import (
    COLUMNS,
    FIRST_SPLIT,
    RESIGN,
    move_action,
    move_of,
    split_action,
    split_of,
)
from solitaire_envs.spider.column import (
    COLUMN,
    Column,
    cards_that_fit,
    put,
    put_run,
    settle,
    take_run,
)

Table = Record

CARDS = 104
DEALS = 5
STOCK = DEALS * COLUMNS
LAID_OUT = CARDS - STOCK
FACE_DOWN_CARDS = LAID_OUT - COLUMNS
FOUNDATIONS = 8
NO_COLUMN = -1

TABLE = record(
    ("deals_left", np.int8),
    ("completed", np.int8),  # Foundations in all.
    ("foundations", np.int8, (4,)),  # By suit.
    ("unseen", np.int8, (52,)),  # Copies face down or in the stock, by `card - FIRST_CARD`.
    ("columns", COLUMN, (COLUMNS,)),
    ("stock", np.int8, (STOCK,)),
)


@kernel
def lay_out(table: Table, deck: Cards) -> None:
    table.deals_left = DEALS
    table.completed = 0
    for suit in range(len(table.foundations)):
        table.foundations[suit] = 0
    for card in range(len(table.unseen)):
        table.unseen[card] = 0
    for place in range(CARDS):
        table.unseen[deck[place] - FIRST_CARD] += 1
        if place < LAID_OUT:
            column = table.columns[place % COLUMNS]
            column.cards[place // COLUMNS] = deck[place]
            column.height = column.face_down = place // COLUMNS + 1
            column.links = 0
        else:
            table.stock[place - LAID_OUT] = deck[place]
    for index in range(COLUMNS):
        settle_on(table, table.columns[index])


@kernel
def settle_on(table: Table, column: Column) -> None:
    """Settle a column, and book the foundation it completes and the card it turns up."""
    face_down = column.face_down
    ace = settle(column)
    if ace != NO_CARD:
        table.foundations[suit_of(ace)] += 1
        table.completed += 1
    if column.face_down < face_down:
        table.unseen[column.last - FIRST_CARD] -= 1


@kernel
def move(table: Table, source: int, target: int, count: int) -> None:
    put_run(table.columns[target], table.columns[source].last, count)
    take_run(table.columns[source], count)
    settle_on(table, table.columns[source])
    settle_on(table, table.columns[target])


@kernel
def deal(table: Table) -> None:
    first = STOCK - table.deals_left * COLUMNS
    table.deals_left -= 1
    for index in range(COLUMNS):
        card = table.stock[first + index]
        table.unseen[card - FIRST_CARD] -= 1
        put(table.columns[index], card)
        settle_on(table, table.columns[index])


@kernel
def leftmost_empty(table: Table) -> int:
    for index in range(COLUMNS):
        if table.columns[index].height == 0:
            return index
    return NO_COLUMN


@kernel
def columns_allow_deal(empty_columns: int, cards: int) -> bool:
    """No deal while a column is empty, unless too few cards are left to fill them all."""
    return empty_columns == 0 or cards < COLUMNS


@kernel
def can_deal(table: Table, deal_on_empty: bool) -> bool:
    empty_columns = cards = 0
    for index in range(COLUMNS):
        empty_columns += table.columns[index].height == 0
        cards += table.columns[index].height
    return table.deals_left > 0 and (deal_on_empty or columns_allow_deal(empty_columns, cards))


@kernel
def can_resign(table: Table, anything_else: bool) -> bool:
    return table.deals_left == 0 or not anything_else


@kernel
def is_over(table: Table, can_move: bool) -> bool:
    """Won or lost: a won table has neither stock nor moves either."""
    return table.deals_left == 0 and not can_move


@kernel
def mark_moves(table: Table, legal: NDArray[np.int8]) -> bool:
    """Mark every legal move and split, unmark all other actions, and say if there is any."""
    for action in range(RESIGN + 1):
        legal[action] = 0
    can_move = False
    for source in range(COLUMNS):
        for target in range(COLUMNS):
            fits = cards_that_fit(table.columns[source], table.columns[target]) > 0
            legal[move_action(source, target)] = fits
            can_move |= fits
    if leftmost_empty(table) != NO_COLUMN:
        for source in range(COLUMNS):
            for count in range(1, table.columns[source].run):
                legal[split_action(source, count)] = 1
    return can_move


@kernel
def move_for(table: Table, action: int) -> tuple[int, int, int]:
    """The source, target and count of a legal move or split."""
    if action < FIRST_SPLIT:
        source, target = move_of(action)
        return source, target, cards_that_fit(table.columns[source], table.columns[target])
    source, count = split_of(action)
    return source, leftmost_empty(table), count
