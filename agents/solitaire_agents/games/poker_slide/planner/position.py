"""From `"cards"` observations to the env's own tables, with nothing that a player cannot see."""

import numpy as np

from solitaire_envs.cards import FIRST_CARD, LAST_CARD, NO_CARD
from solitaire_envs.compiled import kernel
from solitaire_envs.errors import InputError
from solitaire_envs.game import Record
from solitaire_envs.poker_slide import rules
from solitaire_envs.poker_slide.actions import ARROWS, RESERVES, SIZE, TO_RESERVE, TOP
from solitaire_envs.poker_slide.hands import hand_of
from solitaire_envs.poker_slide.rules import CARDS, FULL, STOCK, UNUSED

# Each action's counterpart on the transposed grid, where left and top change places.
_arrows = (np.arange(ARROWS) + TOP * SIZE) % ARROWS
TRANSPOSED = np.append(np.arange(0, TO_RESERVE, ARROWS)[:, None] + _arrows, TO_RESERVE)


def check_position(seen: Record) -> None:
    """Refuse an observation that no running game shows, since compiled code would trust it."""
    states = seen["reserve_state"]
    full, unused = states == FULL, states == UNUSED
    shown = np.concatenate([seen["grid"].ravel(), [seen["hand"]], seen["reserves"][full]])
    copies = np.bincount(shown, minlength=LAST_CARD + 1)[FIRST_CARD:] + seen["discarded"].ravel()
    if shown.min() < FIRST_CARD:
        fault = "a card is missing from the grid, the hand or a full reserve"
    elif (seen["reserves"][~full] != NO_CARD).any() or (unused[:-1] > unused[1:]).any():
        fault = "the reserves do not match their states"
    elif copies.max() > 1:
        fault = "a card shows twice"
    elif CARDS - copies.sum() != seen["turns_left"] - 1:
        fault = "the unseen cards do not match the turns left"
    else:
        return
    raise InputError(f"an observation is not of a running Poker Slide game: {fault}")


@kernel
def set_table(table: rules.Table, seen: Record, transposed: bool) -> None:
    """Lay out a checked observation. The unseen cards go into the stock in order of their codes."""
    for card in range(CARDS):
        table.discarded[card] = seen.discarded[card >> 2, card & 3]
        table.unseen[card] = 1 - table.discarded[card]
    for row in range(SIZE):
        for column in range(SIZE):
            card = seen.grid[column, row] if transposed else seen.grid[row, column]
            table.grid[row * SIZE + column] = card
            table.unseen[card - FIRST_CARD] = 0
    for line in range(rules.LINES):
        table.hands[line] = hand_of(rules.line_of(table.grid, line))
    for reserve in range(RESERVES):
        table.reserves[reserve] = seen.reserves[reserve]
        table.reserve_states[reserve] = seen.reserve_state[reserve]
        if seen.reserve_state[reserve] == FULL:
            table.unseen[seen.reserves[reserve] - FIRST_CARD] = 0
    table.in_hand, table.turns_left = seen.hand, seen.turns_left
    table.unseen[seen.hand - FIRST_CARD] = 0
    place = STOCK - seen.turns_left
    for card in range(CARDS):
        if table.unseen[card]:
            place += 1
            table.stock[place] = FIRST_CARD + card
