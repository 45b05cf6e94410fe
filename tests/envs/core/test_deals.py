"""Deal numbers and the decks they stand for."""

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

from harness import POKER_SLIDE
from harness.chance import assert_uniform_by_place
from reference import deals
from solitaire_envs import ENV_IDS, deck

TRAIN = (2**32, 2**63 - 2**32)


def test_the_reference_gives_the_published_splitmix64_sequence():
    stream = deals.splitmix64(0)
    assert [next(stream), next(stream)] == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


@pytest.mark.parametrize("env_id", ENV_IDS)
@pytest.mark.parametrize("deal", [0, 1, 999_999, 2**32, 2**53 + 1, 2**63 - 1])
def test_a_number_gives_the_reference_deck_and_the_env_plays_it(env_id, deal):
    assert deck(env_id, deal) == deals.deck(env_id, deal)
    by_number, by_cards = gym.make(env_id), gym.make(env_id)
    assert by_number.reset(options={"deal": deal})[1]["deal"] == deal
    assert by_cards.reset(options={"deck": deck(env_id, deal)})[1]["deal"] == -1
    through_the_stock = [0] * 27 if env_id == POKER_SLIDE else [210] * 5
    for action in through_the_stock:
        assert np.array_equal(by_number.step(action)[0], by_cards.step(action)[0])


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_every_card_is_as_likely_at_every_place(env_id):
    assert_uniform_by_place([deck(env_id, deal) for deal in range(5000)], deck(env_id, 0))


@pytest.mark.parametrize(
    ("name", "first", "count"),
    [("train", *TRAIN), ("validation", 10**6, 10**6), ("test", 0, 10**6), ((7, 3), 7, 3)],
)
def test_resets_draw_uniformly_from_their_own_deals(name, first, count):
    envs = gym.make_vec(POKER_SLIDE, 1000, deals=name)
    drawn = [deal for seed in (0, None, None) for deal in envs.reset(seed=seed)[1]["deal"].tolist()]
    assert first <= min(drawn) <= max(drawn) < first + count
    bins = min(count, 20)
    counts = np.bincount([(deal - first) * bins // count for deal in drawn], minlength=bins)
    assert stats.chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_a_seed_gives_the_reference_stream_of_training_deals(env_id):
    env, stream = gym.make(env_id), deals.splitmix64(2**63 + 5)
    drawn = [env.reset(seed=seed)[1]["deal"] for seed in (2**63 + 5, None, None, None)]
    assert drawn == [TRAIN[0] + deals.below(stream, TRAIN[1]) for _ in drawn]
