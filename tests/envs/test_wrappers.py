import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from harness import ONE_ID_A_GAME
from harness.positions import with_columns
from solitaire_envs import sample_actions, text
from solitaire_envs.wrappers import MaskInObservation, TextEnv

POKER = "PokerSlide-v0"
TIANSHOU = {"observation_key": "obs", "mask_key": "mask", "dtype": "int8", "mask_dtype": "bool"}


@pytest.mark.parametrize(
    ("arguments", "types"),
    [
        ({}, {"observations": np.float32, "action_mask": np.float32}),
        (TIANSHOU, {"obs": np.int8, "mask": np.bool_}),
    ],
)
def test_the_observation_holds_the_envs_own_and_its_mask(arguments, types):
    # Made again from its spec, as Minari and vector envs do.
    env, plain = gym.make(MaskInObservation(gym.make(POKER), **arguments).spec), gym.make(POKER)
    (seen, _), (observation, info) = env.reset(seed=0), plain.reset(seed=0)
    observation_key, mask_key = types
    while True:
        assert seen in env.observation_space
        assert {key: values.dtype for key, values in seen.items()} == types
        assert np.array_equal(seen[observation_key], observation)
        assert np.array_equal(seen[mask_key], info["action_mask"])
        if not seen[mask_key].any():
            break
        action = sample_actions(seen[mask_key], 0)
        (seen, *outcome, _), (observation, *expected, info) = env.step(action), plain.step(action)
        assert outcome == expected


def test_a_batch_is_refused_with_advice_that_works():
    with pytest.raises(ValueError, match="vectorization_mode='sync'"):
        MaskInObservation(gym.make_vec(POKER, 2))
    envs = gym.make_vec(POKER, 2, vectorization_mode="sync", wrappers=[MaskInObservation])
    assert envs.reset(seed=0)[0]["action_mask"].shape == (2, 81)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"mask_key": "observations"}, "are both"), ({"dtype": "bool"}, "cannot hold")],
)
def test_arguments_that_would_lose_values_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        MaskInObservation(gym.make(POKER, obs_type="cards"), **arguments)


@pytest.mark.parametrize("arguments", [{}, {"obs_type": "cards", "open_cards": True}])
@pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
def test_a_game_in_text_is_the_envs_own(env_id, arguments):
    env = gym.make(TextEnv(gym.make(env_id, max_episode_steps=40, **arguments)).spec)
    plain = gym.make(env_id, max_episode_steps=40, **arguments | {"obs_type": "cards"})
    (position, info), (observation, _) = env.reset(seed=0), plain.reset(seed=0)
    rng, outcome = np.random.default_rng(0), [0, False, False]
    while not any(outcome[1:]):
        assert position == text.describe(env_id, observation)
        assert position in env.observation_space and info["reason"] == ""
        choices = list(zip(info["legal_moves"], np.flatnonzero(info["action_mask"]), strict=True))
        move, action = choices[rng.integers(len(choices))]
        assert move in env.action_space
        (position, *outcome, info), (observation, *expected, _) = env.step(move), plain.step(action)
        assert outcome == expected


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        ("0 1", "TS does not go on 4D: a card goes only on the next higher rank."),
        ("pass", "'pass' is not a move; write one like "),
        ("", "'' is not a move"),
    ],
)
def test_a_refused_move_is_an_illegal_action_with_a_reason(move, reason):
    script = with_columns("TS", "4D")
    env = TextEnv(gym.make(script.env_id, obs_type="cards", max_episode_steps=1, illegal_reward=-3))
    before, _ = env.reset(options={"deck": script.deck})
    after, *outcome, info = env.step(move)
    assert (after, outcome, info["illegal"]) == (before, [-3, False, True], True)
    assert info["reason"].startswith(reason)

    env = TextEnv(gym.make(script.env_id, obs_type="cards", on_illegal="raise"))
    env.reset(options={"deck": script.deck})
    with pytest.raises(ValueError, match=reason):
        env.step(move)


def test_a_split_into_a_further_column_is_one_move():
    script = with_columns("9S 8S 7S", "", "")
    env = TextEnv(gym.make(script.env_id, obs_type="cards"))
    env.reset(options={"deck": script.deck})
    for action in script.actions:
        env.step(f"{action:02}")
    assert " 9S\n1:\n2: 8S 7S\n" in env.step("0 2 2")[0]


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_text_passes_gymnasiums_checker_and_needs_a_single_env():
    check_env(TextEnv(gym.make(POKER, obs_type="cards")), skip_render_check=True)
    with pytest.raises(ValueError, match="a single env"):
        TextEnv(gym.make_vec(POKER, 2))
