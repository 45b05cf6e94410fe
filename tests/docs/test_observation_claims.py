"""What the manual says each observation holds, under "Is a recurrent policy needed?"."""

import gymnasium as gym
import numpy as np
import pytest

from solitaire_envs import ENV_IDS, Simulator, poker_slide, sample_actions, spider
from solitaire_envs.cards import FIRST_CARD, LAST_CARD

GAMES = 32


def played(env_id, steps=120, **arguments):
    """The batch, its observations and its masks, after each step of random play."""
    envs = gym.make_vec(env_id, GAMES, obs_type="cards", autoreset_mode="SameStep", **arguments)
    (observations, info), rng = envs.reset(seed=0), np.random.default_rng(0)
    for _ in range(steps):
        yield envs, observations, info["action_mask"]
        observations, *_, info = envs.step(sample_actions(info["action_mask"], rng))


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_cards_tell_which_cards_are_hidden_what_is_legal_and_what_a_move_does(env_id):
    simulator = Simulator(env_id, obs_type="cards")
    for envs, observations, masks in played(env_id):
        truth, rebuilt = envs.clone_state(), simulator.from_observations(observations, seed=0)
        hidden = [np.bincount(row, minlength=LAST_CARD + 1) for row in envs.hidden_cards()]
        unseen = simulator.unseen(rebuilt)
        assert np.array_equal(unseen.reshape(GAMES, -1), np.array(hidden)[:, FIRST_CARD:])
        assert np.array_equal(rebuilt.masks, masks)

        actions = masks.argmax(axis=1)
        (real, reward), (guessed, guess) = (simulator.step(s, actions) for s in (truth, rebuilt))
        no_new_card = (simulator.unseen(real) == unseen).all(axis=(1, 2))
        assert np.array_equal(*(simulator.observe(s)[no_new_card] for s in (real, guessed)))
        assert np.array_equal(reward[no_new_card], guess[no_new_card])


def test_poker_slides_features_tell_all_that_its_cards_do():
    simulator, codes = Simulator("PokerSlide-v0"), np.arange(FIRST_CARD, LAST_CARD + 1)
    for envs, observations, _ in played("PokerSlide-v0", steps=35):
        features = poker_slide.FEATURES.split(simulator.observe(envs.clone_state()))
        cards, discarded = poker_slide.CARDS.split(observations), 1 - features["unseen"]
        for name, place in ("grid", "grid"), ("hand", "hand"), ("reserves", "reserve"):
            there = features[f"{place}_rank"][..., None] * features[f"{place}_suit"][..., None, :]
            assert np.array_equal((there * codes.reshape(13, 4)).sum((-1, -2)), cards[name])
            discarded -= there.reshape(GAMES, -1, 13, 4).sum(1)
        assert np.array_equal(discarded, cards["discarded"])
        assert np.array_equal(features["reserve_state"].argmax(2), cards["reserve_state"])
        assert np.array_equal(features["turns_left"].sum(1), cards["turns_left"])


def test_spiders_features_leave_out_where_buried_cards_lie():
    simulator = Simulator("Spider-4Suit-v0", obs_type="features")
    states = simulator.deal([0])
    for _ in range(4):
        states, _ = simulator.step(states, [spider.actions.DEAL])
    seen = Simulator("Spider-4Suit-v0", obs_type="cards").observe(states).repeat(2, axis=0)
    columns = spider.CARDS.split(seen)["columns"]
    columns[1, [0, 1], 5] = columns[0, [1, 0], 5]  # The first face-up cards of two columns.
    features = simulator.observe(simulator.from_observations(seen, seed=0))
    assert not np.array_equal(*seen)
    assert np.array_equal(*features)


def test_under_no_repeats_the_mask_depends_on_a_history_that_no_observation_holds():
    simulator = Simulator("Spider-1Suit-v0", obs_type="cards", no_repeats=True)
    masked_by_history = 0
    for _, observations, masks in played("Spider-1Suit-v0", no_repeats=True):
        without = simulator.from_observations(observations, seed=0).masks
        masked_by_history += (without > masks).sum()
    assert masked_by_history > 0
