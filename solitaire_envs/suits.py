"""A game of one or two suits, written in other suits than those of its deck."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from solitaire_envs.cards import RANKS, SUITS, Cards, suit_of

SUIT_SYMBOLS = "♠♥♦♣"
_SAME_COLOUR = dict(zip(SUITS, "CDHS", strict=True))
_CARD_NAME = re.compile(rf"\b([{RANKS}]?)([{SUITS}])\b")


class Suits(NamedTuple):
    """The user's letter for each of the env's suits, in the order of `SUITS`."""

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
