"""What a Poker Slide player sees, as the layouts `FEATURES` and `CARDS`."""

import numpy as np

from solitaire_envs.cards import LAST_CARD, NO_CARD, rank_index, suit_of
from solitaire_envs.compiled import as_index, kernel
from solitaire_envs.core.intrinsics import copy
from solitaire_envs.game import Record
from solitaire_envs.layout import Field, Layout
from solitaire_envs.poker_slide.actions import RESERVES, SIZE
from solitaire_envs.poker_slide.hands import HAND_NAMES
from solitaire_envs.poker_slide.rules import LINES, SPENT, STOCK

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


@kernel
def write_features(state: Record, features: Record) -> None:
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
        features.reserve_state[reserve, table.reserve_states[reserve]] = 1
        if card != NO_CARD:
            features.reserve_rank[reserve, rank_index(card)] = 1
            features.reserve_suit[reserve, suit_of(card)] = 1
    for line in range(LINES):
        features.line_hand[line, as_index(table.hands[line])] = 1
    copy(AS_MANY_ONES[table.turns_left], features.turns_left)
    copy(table.unseen, features.unseen)


@kernel
def write_cards(state: Record, cards: Record) -> None:
    table = state.table
    copy(table.grid, cards.grid)
    cards.hand = table.in_hand
    copy(table.reserves, cards.reserves)
    copy(table.reserve_states, cards.reserve_state)
    cards.turns_left = table.turns_left
    copy(table.discarded, cards.discarded)
