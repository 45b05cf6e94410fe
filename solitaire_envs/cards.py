"""Cards as text and as codes.

A card's code is `4 * rank + suit`: ranks run from 1 (ace) to 13 (king), and suits from 0 to 3 in
the order of `SUITS`. The codes below 4 have rank 0 and stand for no card and a face-down card.
"""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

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


SUIT_SYMBOLS = "♠♥♦♣"
_SAME_COLOUR = dict(zip(SUITS, "CDHS", strict=True))
_CARD_NAME = re.compile(rf"\b([{RANKS}]?)([{SUITS}])\b")


class Suits(NamedTuple):
    """The user's letter for each of the env's suits, in the order of `SUITS`.

    A game of one or two suits may be written in other suits than those of its deck.
    """

    letters: str = SUITS

    @classmethod
    def of(cls, cards: Iterable[int], pack: Cards) -> "Suits":
        """Match the suits most used in `cards` with the pack's, like with like where possible."""
        own = sorted({SUITS[suit_of(card)] for card in pack.tolist()}, key=SUITS.index)
        counts = Counter(SUITS[suit_of(card)] for card in cards)
        most_used = sorted(SUITS, key=lambda suit: (-counts[suit], suit not in own))[: len(own)]
        vacant = [suit for suit in own if suit not in most_used]
        foreign = [suit for suit in SUITS if suit in most_used and suit not in own]
        swaps: dict[str, str] = {}
        for suit in sorted(foreign, key=lambda suit: _SAME_COLOUR[suit] not in vacant):
            partner = _SAME_COLOUR[suit] if _SAME_COLOUR[suit] in vacant else vacant[0]
            vacant.remove(partner)
            swaps |= {suit: partner, partner: suit}
        return cls("".join(swaps.get(suit, suit) for suit in SUITS))

    def in_env(self, card: int) -> int:
        """The env's code for a card in the user's suits."""
        return card - suit_of(card) + self.letters.index(SUITS[suit_of(card)])

    def shown(self, words: str) -> str:
        """Words about the env's cards, such as `9S`, `9♠` or `S`, in the user's suits."""
        symbols = "".join(SUIT_SYMBOLS[SUITS.index(letter)] for letter in self.letters)
        words = words.translate(str.maketrans(SUIT_SYMBOLS, symbols))
        return _CARD_NAME.sub(lambda card: card[1] + self.letters[SUITS.index(card[2])], words)


ENV_SUITS = Suits()
