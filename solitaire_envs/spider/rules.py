"""The rules of Spider, over a table of ten columns, the stock and the foundations."""

import numpy as np

from solitaire_envs.cards import FIRST_CARD, KING, NO_CARD, Cards, rank_of, suit_of
from solitaire_envs.compiled import (
    Record,
    Records,
    as_index,
    copy,
    field,
    fill,
    kernel,
    merged_kernel,
)
from solitaire_envs.game import Array
from solitaire_envs.spider.actions import (
    COLUMNS,
    FIRST_SPLIT,
    move_of,
    split_of,
)
from solitaire_envs.spider.column import (
    Column,
    cards_that_fit,
    complete,
    put,
    put_run,
    settle,
    take_run,
)

CARDS = 104
DEALS = 5
STOCK = DEALS * COLUMNS
LAID_OUT = CARDS - STOCK
FOUNDATIONS = 8
NO_COLUMN = -1


class Table(Record):
    deals_left: int = field(np.int8)
    completed: int = field(np.int8)  # Foundations in all.
    face_down: int = field(np.int8)  # In all columns.
    foundations: Array = field(np.int8, 4)  # By suit.
    unseen: Array = field(np.int8, 52)  # Copies face down or in the stock, by `card - FIRST_CARD`.
    # `masks.find_targets` keeps these three. The last two are sets of columns, a bit each.
    last_ranks: Array = field(np.int8, COLUMNS)
    empty: int = field(np.uint16)
    targets: Array = field(np.uint16, COLUMNS)  # By source: those that some of its run can move to.
    columns: Records[Column] = field(Column, COLUMNS)
    stock: Cards = field(np.int8, STOCK)  # In dealing order, with the cards already dealt.


@merged_kernel
def lay_out(table: Table, deck: Cards) -> None:
    table.deals_left = DEALS
    table.completed = 0
    table.face_down = LAID_OUT
    fill(table.foundations, 0)
    fill(table.unseen, 0)
    for place in range(CARDS):
        table.unseen[as_index(deck[place] - FIRST_CARD)] += 1
    copy(deck[LAID_OUT:], table.stock)
    for index in range(COLUMNS):
        column = table.columns[index]
        height = 0
        for place in range(index, LAID_OUT, COLUMNS):
            column.cards[height] = deck[place]
            height += 1
        column.height, column.face_down, column.links = height, height, 0
        settle_on(table, column)


@kernel
def settle_on(table: Table, column: Column) -> None:
    """Settle a column, and record the foundation it completes and the card it turns up."""
    face_down = column.face_down
    ace = settle(column)
    if ace != NO_CARD:
        table.foundations[suit_of(ace)] += 1
        table.completed += 1
    if column.face_down < face_down:
        table.face_down -= 1
        # Signed, since a planner turns up `FACE_DOWN`, whose index must stay inside the array.
        table.unseen[column.last - FIRST_CARD] -= 1


@kernel
def move(table: Table, source: int, target: int, count: int) -> None:
    giver, taker = table.columns[as_index(source)], table.columns[as_index(target)]
    put_run(taker, giver.last, count)
    take_run(giver, count)
    settle_on(table, giver)
    if complete(taker):
        settle_on(table, taker)


@merged_kernel
def deal(table: Table) -> None:
    first = STOCK - table.deals_left * COLUMNS
    table.deals_left -= 1
    for index in range(COLUMNS):
        card, column = table.stock[as_index(first + index)], table.columns[index]
        table.unseen[as_index(card - FIRST_CARD)] -= 1
        put(column, card)
        if complete(column):
            settle_on(table, column)


@kernel
def leftmost_empty(table: Table) -> int:
    for index in range(COLUMNS):
        if table.columns[index].height == 0:
            return index
    return NO_COLUMN


@kernel
def can_move(table: Table, source: int, target: int, count: int) -> bool:
    """Cards that descend in one suit move onto a card one rank higher, or to an empty column."""
    giver, taker = table.columns[source], table.columns[target]
    if source == target or not 1 <= count <= giver.run:
        return False
    highest = rank_of(giver.last) + count - 1
    return taker.height == 0 or rank_of(taker.last) == highest + 1


@kernel
def can_split(table: Table, source: int, count: int) -> bool:
    """Part of a run moves to the leftmost empty column. All of it is a move, not a split."""
    target = leftmost_empty(table)
    is_part = count < table.columns[source].run
    return target != NO_COLUMN and is_part and can_move(table, source, target, count)


@kernel
def columns_allow_deal(any_empty: bool, cards: int) -> bool:
    """No deal while a column is empty, unless too few cards are left to fill them all."""
    return not any_empty or cards < COLUMNS


@kernel
def can_deal(table: Table, deal_on_empty: bool) -> bool:
    """A deal needs a stock and, unless `deal_on_empty`, columns that allow it."""
    if table.deals_left == 0:
        return False
    cards = CARDS - table.deals_left * COLUMNS - table.completed * KING
    return deal_on_empty or columns_allow_deal(leftmost_empty(table) != NO_COLUMN, cards)


@kernel
def can_resign(table: Table, anything_else: bool) -> bool:
    """Once the stock is gone, or when nothing else is legal."""
    return table.deals_left == 0 or not anything_else


@kernel
def is_over(table: Table, any_move: bool) -> bool:
    """Won or lost: a won table has neither stock nor moves either."""
    return table.deals_left == 0 and not any_move


@kernel
def move_for(table: Table, action: int) -> tuple[int, int, int]:
    """The source, target and count of a legal move or split."""
    if action < FIRST_SPLIT:
        source, target = move_of(action)
        return source, target, cards_that_fit(table.columns[source], table.columns[target])
    source, count = split_of(action)
    return source, leftmost_empty(table), count


@kernel
def is_legal(table: Table, action: int) -> bool:
    """Whether a move or split is legal. `masks.mark_moves` answers for all of them at once."""
    source, target, count = move_for(table, action)
    if action < FIRST_SPLIT:
        return can_move(table, source, target, count)
    return can_split(table, source, count)
