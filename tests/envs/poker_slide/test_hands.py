"""All 2,598,960 poker hands."""

from itertools import chain, combinations

import numba
import numpy as np
import pytest
import treys

from harness import POKER_SLIDE
from harness.match import Match
from harness.stacked import starting_with
from reference.cards import PACKS
from reference.observations import HANDS, code
from reference.poker_slide import POINTS, hand
from solitaire_envs.poker_slide import hands

PACK = PACKS[POKER_SLIDE]
# From nothing to royal flush.
PUBLISHED_COUNTS = [1_302_540, 1_098_240, 123_552, 54_912, 10_200, 5_108, 3_744, 624, 36, 4]


@numba.njit
def classify(cards):
    kinds = np.empty(len(cards), np.int64)
    for row in range(len(cards)):
        a, b, c, d, e = cards[row]
        kinds[row] = hands.hand_of((a, b, c, d, e))
    return kinds


@pytest.fixture(scope="module")
def every_hand():
    """Places in the pack, each hand in a random order, since the order must not matter."""
    places = np.fromiter(chain.from_iterable(combinations(range(52), 5)), np.int8).reshape(-1, 5)
    return np.random.default_rng(0).permuted(places, axis=1)


@pytest.fixture(scope="module")
def kinds(every_hand):
    return classify(np.array([code(card) for card in PACK], np.int8)[every_hand])


@pytest.mark.slow
def test_the_hands_divide_as_published(kinds):
    assert list(hands.HAND_NAMES) == HANDS
    assert hands.POINTS.tolist() == [POINTS[name] for name in HANDS]
    assert np.bincount(kinds).tolist() == PUBLISHED_COUNTS


@pytest.mark.slow
def test_treys_and_the_reference_agree(every_hand, kinds):
    evaluator = treys.Evaluator()
    cards = [treys.Card.new(rank + suit.lower()) for rank, suit in PACK]
    strengths = np.array([evaluator.evaluate(five, ()) for five in combinations(cards, 5)])
    # Hands of one strength differ only in their suits: the reference reads one of each.
    distinct, examples, strength_of = np.unique(strengths, return_index=True, return_inverse=True)
    by_treys = np.array([9 - evaluator.get_rank_class(strength) for strength in distinct.tolist()])
    by_reference = [HANDS.index(hand([PACK[i] for i in five])) for five in every_hand[examples]]
    assert len(distinct) == 7462
    assert by_reference == by_treys.tolist()
    assert np.array_equal(kinds, by_treys[strength_of])


@pytest.mark.parametrize(
    ("cards", "name"),
    [
        ("AS KS TS QS JS", "royal flush"),
        ("3H AH 5H 2H 4H", "straight flush"),
        ("9C KC TC QC JC", "straight flush"),
        ("7S 7H 2D 7C 7D", "four of a kind"),
        ("7S 2H 7D 2C 7H", "full house"),
        ("QD KD AD 2D 3D", "flush"),
        ("AS 2H 3D 4C 5S", "straight"),
        ("AS KH QD JC TS", "straight"),
        ("7S 2H 7D 3C 7H", "three of a kind"),
        ("7S 2H 7D 2C 9H", "two pair"),
        ("2S 3H 4D 5C 2H", "one pair"),
        ("JS QH KD AC 2S", "nothing"),
        ("KS AH 2D 3C 4S", "nothing"),
    ],
)
def test_the_env_scores_each_kind_of_hand(cards, name):
    assert hand(Match(POKER_SLIDE, starting_with([cards])).game.grid[0]) == name


def test_five_cards_of_one_rank_stay_inside_the_table_of_hands():
    assert classify(np.array([[4, 5, 6, 7, 4]], np.int8)).tolist() == [hands.FOUR_OF_A_KIND]
