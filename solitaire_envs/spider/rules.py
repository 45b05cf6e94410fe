"""The rules of Spider, over a table of ten columns, the stock and the foundations."""

import numpy as np
from numpy.typing import NDArray

from solitaire_envs.cards import FIRST_CARD, KING, NO_CARD, Cards, rank_of, suit_of
from solitaire_envs.compiled import as_index, as_int, kernel
from solitaire_envs.core.intrinsics import copy, fill
from solitaire_envs.game import Record, record
from solitaire_envs.spider.actions import (
    COLUMNS,
    FIRST_SPLIT,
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
    ranks_that_take,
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
# Each set of columns as ten flags.
FLAGS = (np.arange(2**COLUMNS)[:, None] >> np.arange(COLUMNS) & 1).astype(np.int8)

TABLE = record(
    ("deals_left", np.int8),
    ("completed", np.int8),  # Foundations in all.
    ("face_down", np.int8),  # In all columns.
    ("foundations", np.int8, (4,)),  # By suit.
    ("unseen", np.int8, (52,)),  # Copies face down or in the stock, by `card - FIRST_CARD`.
    # Sets of columns, a bit each, that `find_targets` keeps.
    ("empty", np.uint16),
    ("ending_up_to", np.uint16, (KING + 2,)),  # By rank: those whose last card is no higher.
    ("targets", np.uint16, (COLUMNS,)),  # By source: those that some of its run can move to.
    ("columns", COLUMN, (COLUMNS,)),
    ("stock", np.int8, (STOCK,)),
)


@kernel
def lay_out(table: Table, deck: Cards) -> None:
    table.deals_left = DEALS
    table.completed = 0
    table.face_down = LAID_OUT
    fill(table.foundations, 0)
    fill(table.unseen, 0)
    for card in deck:
        table.unseen[as_index(card - FIRST_CARD)] += 1
    copy(deck[LAID_OUT:], table.stock)
    for index in range(COLUMNS):
        column = table.columns[index]
        column.height = column.links = 0
        for place in range(index, LAID_OUT, COLUMNS):
            column.cards[column.height] = deck[place]
            column.height += 1
        column.face_down = column.height
        settle_on(table, column)


@kernel
def settle_on(table: Table, column: Column) -> None:
    """Settle a column, and book the foundation it completes and the card it turns up."""
    face_down = column.face_down
    ace = settle(column)
    if ace != NO_CARD:
        table.foundations[suit_of(ace)] += 1
        table.completed += 1
    if column.face_down < face_down:
        table.face_down -= 1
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
        put(table.columns[index], as_int(card))
        settle_on(table, table.columns[index])


@kernel
def leftmost_empty(table: Table) -> int:
    for index in range(COLUMNS):
        if table.columns[index].height == 0:
            return index
    return NO_COLUMN


@kernel
def columns_allow_deal(any_empty: bool, cards: int) -> bool:
    """No deal while a column is empty, unless too few cards are left to fill them all."""
    return not any_empty or cards < COLUMNS


@kernel
def can_deal(table: Table, deal_on_empty: bool) -> bool:
    """Call `find_targets` first."""
    cards = CARDS - table.deals_left * COLUMNS - table.completed * KING
    return table.deals_left > 0 and (deal_on_empty or columns_allow_deal(table.empty != 0, cards))


@kernel
def can_resign(table: Table, anything_else: bool) -> bool:
    return table.deals_left == 0 or not anything_else


@kernel
def is_over(table: Table, can_move: bool) -> bool:
    """Won or lost: a won table has neither stock nor moves either."""
    return table.deals_left == 0 and not can_move


@kernel
def find_targets(table: Table) -> bool:
    """Find where each run can go, and say if any can move."""
    ending_up_to = table.ending_up_to
    for rank in range(len(ending_up_to)):
        ending_up_to[rank] = 0
    for index in range(COLUMNS):
        ending_up_to[as_index(rank_of(table.columns[index].last))] |= 1 << index
    table.empty = empty = ending_up_to[rank_of(NO_CARD)]
    for rank in range(1, len(ending_up_to)):
        ending_up_to[rank] |= ending_up_to[rank - 1]
    anywhere = 0
    for source in range(COLUMNS):
        low, high = ranks_that_take(table.columns[source])
        targets = ending_up_to[as_index(high)] & ~ending_up_to[as_index(low)] | empty * (high > low)
        table.targets[source] = targets
        anywhere |= table.targets[source] != 0
    return anywhere != 0


@kernel
def mark_moves(table: Table, legal: NDArray[np.int8]) -> bool:
    """Mark every legal move and split, unmark all other actions, and say if there is any."""
    can_move = find_targets(table)
    fill(legal, 0)
    for source in range(COLUMNS):
        copy(FLAGS[table.targets[source]], legal[move_action(source, 0) :])
    if table.empty:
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
