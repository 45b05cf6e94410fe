"""Cards as text and as codes.

A card's code is `4 * rank + suit`: ranks run from 1 (ace) to 13 (king), and suits from 0 to 3 in
the order of `SUITS`. The codes below 4 have rank 0 and stand for no card and a face-down card.
"""

import numpy as np
from numpy.typing import NDArray

from solitaire_envs.compiled import as_index, kernel

Cards = NDArray[np.int8]

RANKS = "A23456789TJQK"
SUITS = "SHDC"
ACE, KING = 1, 13

NO_CARD = 0
FACE_DOWN = 1
FIRST_CARD, LAST_CARD = 4, 55
ONE_RANK = 4  # What the code grows by from a card to the next higher of its suit.

CODES = {
    rank + suit: FIRST_CARD + ONE_RANK * RANKS.index(rank) + SUITS.index(suit)
    for suit in SUITS
    for rank in RANKS
}
NAMES = {code: name for name, code in CODES.items()}


@kernel
def rank_of(card: int) -> int:
    return card >> 2


@kernel
def rank_index(card: int) -> int:
    """0 for an ace to 12 for a king."""
    return as_index(rank_of(card) - ACE)


@kernel
def suit_of(card: int) -> int:
    return card & 3


def pack(suits: int, copies: int) -> Cards:
    """Unshuffled cards: `copies` times ace to king in each of the first `suits` suits."""
    return np.array(list(CODES.values())[: len(RANKS) * suits] * copies, np.int8)


def suit_count(cards: Cards) -> int:
    return len({suit_of(card) for card in cards.tolist()})


def names(cards: Cards) -> list[str]:
    return [NAMES[card] for card in cards.tolist()]
