"""Random numbers and shuffles, by SplitMix64 and Fisher–Yates: the same on every machine."""

import numpy as np
from numpy.typing import NDArray

from solitaire_envs.jit.compiler import as_int, entry, kernel

Cards = NDArray[np.int8]

GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


@kernel
def scramble(bits: np.uint64) -> np.uint64:
    """SplitMix64's output function."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def draw_below(stream: np.uint64, bound: np.uint64) -> tuple[np.uint64, int]:
    """The stream's next state, and a uniform number from 0 to `bound - 1`."""
    while True:
        stream += GOLDEN_GAMMA
        bits = scramble(stream)
        number = bits % bound
        # The last, incomplete lap of `bound` numbers below 2**64 would favour the small ones.
        if bits - number <= np.uint64(0) - bound:
            return stream, as_int(number)


@kernel
def shuffle(cards: Cards, number: int) -> None:
    stream = np.uint64(number)
    for place in range(len(cards) - 1, 0, -1):
        stream, other = draw_below(stream, np.uint64(place + 1))
        cards[place], cards[other] = cards[other], cards[place]


@entry
def _shuffle(cards: Cards, number: int) -> None:
    shuffle(cards, number)


def shuffled(cards: Cards, number: int) -> Cards:
    """A copy of the cards in the order that deal `number` gives them."""
    deck = cards.copy()
    _shuffle(deck, number)
    return deck
