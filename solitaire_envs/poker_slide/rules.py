"""The rules of Poker Slide, over a table of the grid, the reserves and the stock."""

import numpy as np
from numpy.typing import NDArray

from solitaire_envs.cards import FIRST_CARD, NO_CARD, Cards
from solitaire_envs.compiled import Record, as_index, as_int, copy, field, fill, kernel
from solitaire_envs.game import Array
from solitaire_envs.poker_slide.actions import (
    ARROWS,
    FROM_STOCK,
    RESERVES,
    SIZE,
    TO_RESERVE,
    push_action,
    push_of,
)
from solitaire_envs.poker_slide.hands import POINTS, hand_of

CARDS = 52
CELLS = SIZE * SIZE
STOCK = CARDS - CELLS
LINES = 2 * SIZE
WINNING_SCORE = 150
UNUSED, FULL, SPENT = range(3)

_rows = np.arange(CELLS, dtype=np.uint8).reshape(SIZE, SIZE)
# The cells of each line, rows first; and of each arrow's line, from where the card enters.
LINE_CELLS = np.ascontiguousarray(np.concatenate([_rows, _rows.T]))
ARROW_CELLS = np.ascontiguousarray(
    np.concatenate([_rows, _rows[:, ::-1], _rows.T, _rows.T[:, ::-1]])
)
# The six lines that each arrow changes: its own, then those that cross it.
ARROW_LINES = np.array(
    [
        sorted(
            (line for line in range(LINES) if set(LINE_CELLS[line]) & set(cells)),
            key=lambda line: set(LINE_CELLS[line]) != set(cells),
        )
        for cells in ARROW_CELLS
    ],
    np.uint8,
)


class Table(Record):
    grid: Cards = field(np.int8, CELLS)  # Row by row.
    hands: Array = field(np.int8, LINES)  # Each line's poker hand, rows first.
    in_hand: int = field(np.int8)  # The face-up stock card.
    turns_left: int = field(np.int8)  # Stock cards not yet played, the face-up one included.
    reserves: Cards = field(np.int8, RESERVES)
    reserve_states: Array = field(np.int8, RESERVES)  # `UNUSED`, `FULL` or `SPENT`.
    unseen: Array = field(np.int8, CARDS)  # 1 while face down in the stock, by `card - FIRST_CARD`.
    discarded: Array = field(np.int8, CARDS)  # 1 once it has dropped out, likewise.
    stock: Cards = field(np.int8, STOCK)  # In dealing order, with the cards already played.


@kernel
def line_of(grid: Cards, line: int) -> tuple[int, int, int, int, int]:
    cells = LINE_CELLS[as_index(line)]
    return grid[cells[0]], grid[cells[1]], grid[cells[2]], grid[cells[3]], grid[cells[4]]


@kernel
def push(grid: Cards, arrow: int, card: int) -> int:
    """Push a card in at an arrow, and return the card that drops off the far end."""
    for step in range(SIZE):
        cell = ARROW_CELLS[as_index(arrow), step]
        grid[cell], card = card, grid[cell]
    return card


@kernel
def score_of(table: Table) -> int:
    score = 0
    for line in range(LINES):
        score += POINTS[as_index(table.hands[line])]
    return score


@kernel
def first_hidden(table: Table) -> int:
    """Where the face-down cards begin in the stock: after the card in hand."""
    return STOCK - table.turns_left + (table.turns_left > 0)


@kernel
def turn_up(table: Table) -> None:
    table.in_hand = NO_CARD
    if table.turns_left > 0:
        table.in_hand = table.stock[as_index(STOCK - table.turns_left)]
        table.unseen[as_index(table.in_hand - FIRST_CARD)] = 0


@kernel
def lay_out(table: Table, deck: Cards) -> None:
    copy(deck[:CELLS], table.grid)
    copy(deck[CELLS:], table.stock)
    fill(table.unseen, 0)
    fill(table.discarded, 0)
    for card in table.stock:
        table.unseen[as_index(card - FIRST_CARD)] = 1
    for line in range(LINES):
        table.hands[line] = hand_of(line_of(table.grid, line))
    for reserve in range(RESERVES):
        table.reserves[reserve] = NO_CARD
        table.reserve_states[reserve] = UNUSED
    table.turns_left = STOCK
    turn_up(table)


@kernel
def first_unused_reserve(table: Table) -> int:
    """Reserves are used from the left; `RESERVES` once all have been."""
    used = 0
    for reserve in range(RESERVES):
        used += table.reserve_states[reserve] != UNUSED
    return used


@kernel
def take_card(table: Table, source: int) -> int:
    if source == FROM_STOCK:
        card = table.in_hand
        table.turns_left -= 1
        turn_up(table)
    else:
        card = table.reserves[source - 1]
        table.reserves[source - 1] = NO_CARD
        table.reserve_states[source - 1] = SPENT
    return card


@kernel
def play(table: Table, action: int) -> tuple[int, int]:
    """Play a legal action. Return the card played, and the card discarded or `NO_CARD`."""
    source, arrow = push_of(action)
    card = take_card(table, FROM_STOCK if action == TO_RESERVE else source)
    if action == TO_RESERVE:
        reserve = first_unused_reserve(table)
        table.reserves[reserve] = card
        table.reserve_states[reserve] = FULL
        return card, NO_CARD
    dropped = push(table.grid, arrow, card)
    table.discarded[as_index(dropped - FIRST_CARD)] = 1
    for changed in range(ARROW_LINES.shape[1]):
        line = as_int(ARROW_LINES[as_index(arrow), changed])
        table.hands[line] = hand_of(line_of(table.grid, line))
    return card, dropped


@kernel
def is_over(table: Table) -> bool:
    return table.turns_left == 0


@kernel
def is_won(table: Table) -> bool:
    return is_over(table) and score_of(table) >= WINNING_SCORE


@kernel
def can_push(table: Table, source: int) -> bool:
    """The card in hand, or that of a full reserve, may go in at any arrow until the game ends."""
    return not is_over(table) and (source == FROM_STOCK or table.reserve_states[source - 1] == FULL)


@kernel
def can_reserve(table: Table) -> bool:
    """The card in hand may go to a reserve that has never been used."""
    return not is_over(table) and first_unused_reserve(table) < RESERVES


@kernel
def mark_plays(table: Table, legal: NDArray[np.int8]) -> None:
    for source in range(1 + RESERVES):
        fill(legal[push_action(source, 0) :][:ARROWS], can_push(table, source))
    legal[TO_RESERVE] = can_reserve(table)
