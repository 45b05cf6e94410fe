"""The ten poker hands and their points."""

import numpy as np

from solitaire_envs.cards import FIRST_CARD, KING, LAST_CARD
from solitaire_envs.compiled import as_index, count_bits, kernel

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

# By whether three cards match in rank, and by how many ranks have two or three.
HAND_BY_GROUPS = np.array(
    [[NOTHING, ONE_PAIR, TWO_PAIR], [NOTHING, THREE_OF_A_KIND, FULL_HOUSE]], np.int8
)

# A tally counts cards in octal digits: one digit for each rank, ace lowest, then one for each suit.
# Adding up five tallies is a third of the work of comparing the cards.
TALLY = np.zeros(LAST_CARD + 1, np.int64)
TALLY[FIRST_CARD:] = [8**rank + 8 ** (KING + suit) for rank in range(KING) for suit in range(4)]
EVERY_RANK, EVERY_SUIT = 0o1111111111111, 0o1111 * 8**KING
FIVE_IN_A_ROW, TEN_TO_ACE = 0o11111, 0o1111000000001


@kernel
def hand_of(cards: tuple[int, int, int, int, int]) -> int:
    """The best hand that five different cards make, as an index into `HAND_NAMES` and `POINTS`."""
    a, b, c, d, e = cards
    tally = TALLY[as_index(a)] + TALLY[as_index(b)] + TALLY[as_index(c)]
    tally += TALLY[as_index(d)] + TALLY[as_index(e)]
    ones, twos, fours = tally, tally >> 1, tally >> 2  # The three bits of each digit.
    flush = ones & fours & EVERY_SUIT
    ranks = tally & 7 * EVERY_RANK
    if (ranks == (ranks & -ranks) * FIVE_IN_A_ROW) | (ranks == TEN_TO_ACE):
        if flush:
            return ROYAL_FLUSH if ranks == TEN_TO_ACE else STRAIGHT_FLUSH
        return STRAIGHT
    if flush:
        return FLUSH
    if fours & EVERY_RANK:
        return FOUR_OF_A_KIND
    pairs_or_threes, has_three = count_bits(twos & EVERY_RANK), ones & twos & EVERY_RANK != 0
    return HAND_BY_GROUPS[as_index(has_three), as_index(pairs_or_threes)]
