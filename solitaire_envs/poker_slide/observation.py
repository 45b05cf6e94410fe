"""What a Poker Slide player sees, as the layouts `FEATURES` and `CARDS`, written and read back."""

import numpy as np

from solitaire_envs.cards import FIRST_CARD, LAST_CARD, NO_CARD, Cards, rank_index, suit_of
from solitaire_envs.compiled import as_index, as_int, copy, fill, kernel
from solitaire_envs.game import POSSIBLE, Fault, Observed
from solitaire_envs.layout import Field, Layout
from solitaire_envs.poker_slide.actions import RESERVES, SIZE
from solitaire_envs.poker_slide.hands import HAND_NAMES, hand_of
from solitaire_envs.poker_slide.rules import (
    CELLS,
    FULL,
    LINES,
    SPENT,
    STOCK,
    UNUSED,
    Table,
    first_hidden,
    line_of,
)
from solitaire_envs.poker_slide.state import State

# Ranks (ace first) and suits are one-hot, and all 0 where there is no card. Lines are rows first.
FEATURES = Layout(
    Field("grid_rank", (SIZE, SIZE, 13), 1),
    Field("grid_suit", (SIZE, SIZE, 4), 1),
    Field("hand_rank", (13,), 1),
    Field("hand_suit", (4,), 1),
    Field("reserve_rank", (RESERVES, 13), 1),
    Field("reserve_suit", (RESERVES, 4), 1),
    Field("reserve_state", (RESERVES, SPENT + 1), 1),  # One-hot: unused, full, spent.
    Field("line_hand", (LINES, len(HAND_NAMES)), 1),  # One-hot, from nothing to royal flush.
    Field("turns_left", (STOCK,), 1),  # As many ones as turns.
    Field("unseen", (13, 4), 1),
)
AS_MANY_ONES = np.tri(STOCK + 1, STOCK, -1, np.int8)

CARDS = Layout(
    Field("grid", (SIZE, SIZE), LAST_CARD),
    Field("hand", (), LAST_CARD),
    Field("reserves", (RESERVES,), LAST_CARD),
    Field("reserve_state", (RESERVES,), SPENT),
    Field("turns_left", (), STOCK),
    Field("discarded", (13, 4), 1),
)

# The hidden places are the stock's, in dealing order.
HIDDEN = STOCK
OPEN_FEATURES, OPEN_CARDS = FEATURES.with_hidden(HIDDEN), CARDS.with_hidden(HIDDEN)

EMPTY_CELL, WRONG_HAND, WRONG_RESERVE, RESERVE_ORDER, RESERVE_TOO_SOON = range(1, 6)
TWICE, WRONG_TURNS = range(6, 8)
FAULTS = {
    EMPTY_CELL: "a card is missing from row {number} of the grid",
    WRONG_HAND: "the hand must hold a card while turns are left, and none afterwards",
    WRONG_RESERVE: "reserve {number} must hold a card if it is full, and none otherwise",
    RESERVE_ORDER: "reserve {number} has been used before the one to its left",
    RESERVE_TOO_SOON: "more reserves have been used than the {number} turns so far allow",
    TWICE: "{card} shows twice",
    WRONG_TURNS: "{number} cards are unseen, which does not match the turns left",
}


@kernel
def write_features(state: State, features: Observed) -> None:
    table = state.table
    for row in range(SIZE):
        for column in range(SIZE):
            card = table.grid[row * SIZE + column]
            features.grid_rank[row, column, rank_index(card)] = 1
            features.grid_suit[row, column, suit_of(card)] = 1
    if table.in_hand != NO_CARD:
        features.hand_rank[rank_index(table.in_hand)] = 1
        features.hand_suit[suit_of(table.in_hand)] = 1
    for reserve in range(RESERVES):
        card = table.reserves[reserve]
        features.reserve_state[reserve, as_index(table.reserve_states[reserve])] = 1
        if card != NO_CARD:
            features.reserve_rank[reserve, rank_index(card)] = 1
            features.reserve_suit[reserve, suit_of(card)] = 1
    for line in range(LINES):
        features.line_hand[line, as_index(table.hands[line])] = 1
    copy(AS_MANY_ONES[as_index(table.turns_left)], features.turns_left)
    copy(table.unseen, features.unseen)


@kernel
def write_cards(state: State, cards: Observed) -> None:
    table = state.table
    copy(table.grid, cards.grid)
    cards.hand = table.in_hand
    copy(table.reserves, cards.reserves)
    copy(table.reserve_states, cards.reserve_state)
    cards.turns_left = table.turns_left
    copy(table.discarded, cards.discarded)


@kernel
def read_reserves(cards: Observed, table: Table) -> Fault:
    for reserve in range(RESERVES):
        card, state = cards.reserves[reserve], cards.reserve_state[reserve]
        if card < FIRST_CARD if state == FULL else card != NO_CARD:
            return WRONG_RESERVE, reserve + 1
        if state != UNUSED and reserve > 0 and cards.reserve_state[reserve - 1] == UNUSED:
            return RESERVE_ORDER, reserve + 1
        if state != UNUSED and reserve >= STOCK - cards.turns_left:
            return RESERVE_TOO_SOON, STOCK - cards.turns_left
        table.reserves[reserve], table.reserve_states[reserve] = card, state
    return POSSIBLE, 0


@kernel
def see(table: Table, card: int) -> None:
    if card != NO_CARD:
        table.unseen[card - FIRST_CARD] -= 1


@kernel
def read_table(cards: Observed, table: Table) -> Fault:
    """Fill a table from a `"cards"` observation, with the unseen cards in order of their codes."""
    copy(cards.grid, table.grid)
    copy(cards.discarded, table.discarded)
    table.in_hand, table.turns_left = cards.hand, cards.turns_left
    if table.in_hand < FIRST_CARD if table.turns_left > 0 else table.in_hand != NO_CARD:
        return WRONG_HAND, 0
    fault = read_reserves(cards, table)
    if fault[0] != POSSIBLE:
        return fault

    fill(table.unseen, 1)
    see(table, as_int(table.in_hand))
    for reserve in range(RESERVES):
        see(table, as_int(table.reserves[reserve]))
    for cell in range(CELLS):
        if table.grid[cell] < FIRST_CARD:
            return EMPTY_CELL, cell // SIZE
        see(table, as_int(table.grid[cell]))
    unseen = 0
    for index in range(len(table.unseen)):
        table.unseen[index] -= table.discarded[index]
        if table.unseen[index] < 0:
            return TWICE, FIRST_CARD + index
        unseen += table.unseen[index]
    place = first_hidden(table)
    if unseen != STOCK - place:
        return WRONG_TURNS, unseen

    for index in range(len(table.unseen)):
        if table.unseen[index]:
            table.stock[place] = FIRST_CARD + index
            place += 1
    for line in range(LINES):
        table.hands[line] = hand_of(line_of(table.grid, line))
    return POSSIBLE, 0


@kernel
def write_hidden(state: State, hidden: Cards) -> None:
    for place in range(first_hidden(state.table), STOCK):
        hidden[place] = state.table.stock[place]


@kernel
def read_hidden(hidden: Cards, state: State) -> None:
    for place in range(first_hidden(state.table), STOCK):
        state.table.stock[place] = hidden[place]
