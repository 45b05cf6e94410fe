"""The ten poker hands and their points."""

import numpy as np

from solitaire_envs.cards import ACE, KING, rank_of, suit_of
from solitaire_envs.compiled import kernel

HAND_POINTS = {
    "nothing": 0,
    "one pair": 2,
    "two pair": 5,
    "three of a kind": 10,
    "straight": 15,
    "flush": 20,
    "full house": 25,
    "four of a kind": 50,
    "straight flush": 75,
    "royal flush": 100,
}
HAND_NAMES = tuple(HAND_POINTS)
POINTS = np.array(list(HAND_POINTS.values()), np.int16)
(
    NOTHING,
    ONE_PAIR,
    TWO_PAIR,
    THREE_OF_A_KIND,
    STRAIGHT,
    FLUSH,
    FULL_HOUSE,
    FOUR_OF_A_KIND,
    STRAIGHT_FLUSH,
    ROYAL_FLUSH,
) = range(len(HAND_NAMES))

# By how many of a hand's ten pairs of cards match in rank. No deck gives the other counts.
HAND_BY_MATCHES = np.full(11, NOTHING, np.int8)
HAND_BY_MATCHES[[1, 2, 3, 4, 6]] = ONE_PAIR, TWO_PAIR, THREE_OF_A_KIND, FULL_HOUSE, FOUR_OF_A_KIND

# A set of ranks has the bit `1 << rank` for each.
FIVE_IN_A_ROW = 0b11111
TEN_TO_ACE = 0b1111 << (KING - 3) | 1 << ACE


@kernel
def is_straight(ranks: int) -> bool:
    lowest = ranks & -ranks
    return (ranks == lowest * FIVE_IN_A_ROW) | (ranks == TEN_TO_ACE)


@kernel
def hand_of(cards: tuple[int, int, int, int, int]) -> int:
    """The best hand that five different cards make, as an index into `HAND_NAMES` and `POINTS`."""
    a, b, c, d, e = cards
    flush = suit_of((a ^ b) | (a ^ c) | (a ^ d) | (a ^ e)) == 0
    a, b, c, d, e = rank_of(a), rank_of(b), rank_of(c), rank_of(d), rank_of(e)
    ranks = 1 << a | 1 << b | 1 << c | 1 << d | 1 << e
    if is_straight(ranks):
        if flush:
            return ROYAL_FLUSH if ranks == TEN_TO_ACE else STRAIGHT_FLUSH
        return STRAIGHT
    if flush:
        return FLUSH
    matches = (a == b) + (a == c) + (a == d) + (a == e) + (b == c)
    matches += (b == d) + (b == e) + (c == d) + (c == e) + (d == e)
    return HAND_BY_MATCHES[matches]
