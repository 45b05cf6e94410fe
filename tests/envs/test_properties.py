"""What holds in every game, checked on the product alone."""

import random
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import OBS_TYPES, POKER_SLIDE, SPIDER_IDS, players, stacked
from harness.match import reference_game
from harness.wandering import mostly_legal, same
from reference import spider
from reference.cards import PACKS, SUITS, full_suits
from reference.observations import code
from solitaire_envs import ENV_IDS, deck, sample_actions

deals = st.integers(0, 2**63 - 1)


def purposeful_actions(env_id, deal, **arguments):
    """The actions of a game on this deal that, in Spider, empties columns and completes runs."""
    game, rng = reference_game(env_id, deck(env_id, deal), **arguments), random.Random(deal)
    player = players.at_random if env_id == POKER_SLIDE else players.greedy_spider
    actions = []
    while (plays := game.plays()) and len(actions) < 300:
        actions.append(player(game, plays, rng))
        game.play(plays[actions[-1]])
    return actions


def cards_accounted_for(cards, features):
    """Codes of the cards in view, unseen and out of play, by one observation of each type."""
    counts = features["unseen"].astype(int) + cards.get("discarded", 0)
    codes = np.repeat(np.arange(4, 56), counts.ravel()).tolist()
    for name in ("columns", "grid", "hand", "reserves"):
        codes += np.ravel(cards.get(name, [])).tolist()
    for suit, runs in zip(SUITS, cards.get("foundations", [0] * 4), strict=True):
        codes += map(code, full_suits(suit * runs))
    return Counter(card for card in codes if card >= 4)


@pytest.mark.parametrize("env_id", ENV_IDS)
@settings(max_examples=8)
@given(deal=deals)
def test_cards_are_conserved(env_id, deal):
    envs = [gym.make(env_id, obs_type=obs_type).unwrapped for obs_type in ("cards", "features")]
    pack = Counter(map(code, PACKS[env_id]))
    for env in envs:
        env.reset(options={"deal": deal})
    for action in purposeful_actions(env_id, deal):
        assert cards_accounted_for(*(env.layout.split(env.step(action)[0]) for env in envs)) == pack


def env_partway(env_id, deal, fraction, rules, **arguments):
    env = gym.make(env_id, **rules, **arguments).unwrapped
    env.reset(options={"deal": deal})
    actions = purposeful_actions(env_id, deal, **rules)
    for action in actions[: int(fraction * (len(actions) - 1))]:
        env.step(action)
    return env


EVERY_RULE_SET = [
    *((env_id, {}) for env_id in ENV_IDS),
    ("Spider-1Suit-v0", {"no_repeats": True}),
    ("Spider-1Suit-v0", {"deal_on_empty": True}),
]


@pytest.mark.slow
@pytest.mark.parametrize(("env_id", "rules"), EVERY_RULE_SET)
@settings(max_examples=10)
@given(deal=deals, fraction=st.floats(0, 1))
def test_an_action_is_masked_in_exactly_when_it_is_accepted(env_id, rules, deal, fraction):
    env = env_partway(env_id, deal, fraction, rules, on_illegal="raise")
    state, mask = env.clone_state(), env.action_masks()
    for action, legal in enumerate(mask):
        if legal:
            assert not env.step(action)[4]["illegal"]
            env.restore_state(state)
        else:
            with pytest.raises(ValueError, match=f"action {action} is illegal"):
                env.step(action)
            assert env.clone_state() == state


@pytest.mark.slow
@pytest.mark.parametrize(("env_id", "rules"), EVERY_RULE_SET)
@settings(max_examples=5)
@given(deal=deals, fraction=st.floats(0, 1))
def test_an_illegal_action_changes_nothing(env_id, rules, deal, fraction):
    env, untouched = (
        env_partway(env_id, deal, fraction, rules, illegal_reward=-2.5, render_mode="ansi")
        for _ in range(2)
    )
    observation, info = env.observe()
    for action in np.flatnonzero(info["action_mask"] == 0):
        assert same(env.step(action), (observation, -2.5, False, False, info | {"illegal": True}))
    assert env.render() == untouched.render()
    rng = np.random.default_rng(deal)
    while (mask := env.action_masks()).any():
        action = sample_actions(mask, rng)
        assert same(env.step(action), untouched.step(action))


@pytest.mark.slow
@pytest.mark.parametrize("reward", ["foundations", "win", "shaped", "points"])
@pytest.mark.parametrize("env_id", SPIDER_IDS)
def test_a_loop_of_moves_earns_nothing(env_id, reward):
    rng, loops = np.random.default_rng(0), 0
    for deal in range(5):
        env = env_partway(env_id, deal, 0.5, {}, reward=reward, obs_type="cards")
        total, met = 0.0, {}
        for move in range(200):
            if not (moves := env.action_masks()[: spider.DEAL]).any():
                break
            observation, earned, *_ = env.step(sample_actions(moves, rng))
            total += earned
            total_then, move_then = met.setdefault(observation.tobytes(), (total, move))
            assert total - total_then == (move_then - move if reward == "points" else 0)
            loops += move > move_then
    assert loops > 100


@pytest.mark.parametrize("env_id", SPIDER_IDS)
def test_no_repeats_ends_however_long_the_player_stalls(env_id):
    envs = gym.make_vec(env_id, 64, no_repeats=True, max_episode_steps=None)
    envs.reset(seed=0)
    rng, ended = np.random.default_rng(0), np.zeros(64, bool)
    # 44 cards to turn up, 5 deals and 8 foundations, with at most 256 quiet moves around each.
    for _ in range((44 + 5 + 8 + 1) * 257):
        masks = envs.action_masks()
        masks[masks[:, : spider.DEAL].any(axis=1), spider.DEAL :] = 0
        _, _, terminated, truncated, _ = envs.step(sample_actions(masks, rng))
        assert not truncated.any()
        ended |= terminated
        if ended.all():
            break
    assert ended.all()


@pytest.mark.parametrize("obs_type", OBS_TYPES)
@pytest.mark.parametrize("env_id", ENV_IDS)
def test_observations_lie_in_their_space_and_only_ended_games_lack_an_action(env_id, obs_type):
    envs, rng = gym.make_vec(env_id, 128, obs_type=obs_type), np.random.default_rng(0)
    observations, info = envs.reset(seed=0)
    assert gym.make(env_id, obs_type=obs_type, obs_dtype="int8").reset()[0].nbytes <= 1536
    for _ in range(300):
        observations, _, terminated, _, info = envs.step(mostly_legal(info["action_mask"], rng))
        assert observations in envs.observation_space
        assert np.array_equal(info["action_mask"].any(axis=1), ~terminated)


@pytest.mark.parametrize("no_repeats", [False, True])
def test_the_tallest_column_fits_the_state_and_the_observations(no_repeats):
    match = stacked.tallest_column().match(no_repeats=no_repeats, reward="shaped")
    assert (len(match.game.down[0]), len(match.game.up[0])) == (5, 78)
    match.play_out(players.dawdling_spider, random.Random(0), limit=120)
