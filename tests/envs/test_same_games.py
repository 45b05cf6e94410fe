"""The native batch plays what Gymnasium's own batch of single envs plays, `info` and all."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from harness import OBS_TYPES, ONE_ID_A_GAME, POKER_SLIDE, SPIDER_IDS, stacked
from harness.wandering import mostly_legal, same, wander_batch
from solitaire_envs import ENV_IDS, Simulator

# Step limits near a random game's length, so that games end in every way.
SETTINGS = [
    *((env_id, {"reward": "shaped", "max_episode_steps": 60}) for env_id in SPIDER_IDS),
    ("Spider-1Suit-v0", {"no_repeats": True, "deal_on_empty": True, "max_episode_steps": 40}),
    ("Spider-2Suit-v0", {"obs_type": "cards", "reward": "points", "max_episode_steps": 60}),
    (POKER_SLIDE, {"max_episode_steps": 31}),
    (POKER_SLIDE, {"obs_dtype": "int8", "open_cards": True, "max_episode_steps": 31}),
    (POKER_SLIDE, {"obs_type": "cards", "deals": (2**32 + 5, 9), "max_episode_steps": 31}),
]


def native_and_sync(env_id, games, mode, **arguments):
    return (
        gym.make_vec(env_id, games, autoreset_mode=mode, **arguments),
        gym.make_vec(env_id, games, "sync", {"autoreset_mode": mode}, **arguments),
    )


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(("env_id", "arguments"), SETTINGS)
def test_a_batch_plays_what_single_envs_play(env_id, arguments, mode):
    native, sync = native_and_sync(env_id, 6, mode, **arguments)
    assert native.observation_space == sync.observation_space
    assert native.action_space == sync.action_space
    assert same(native.reset(seed=11), sync.reset(seed=11))
    rng, met = np.random.default_rng(0), set()
    for _ in range(200):
        assert same(native.action_masks(), np.stack(sync.call("action_masks")))
        actions = mostly_legal(native.action_masks(), rng)
        result = native.step(actions)
        assert same(result, sync.step(actions))
        _, _, terminated, truncated, info = result
        flags = {"ended": terminated, "cut": truncated & ~terminated, "illegal": info["illegal"]}
        met |= {name for name, games in flags.items() if games.any()}
        if mode is AutoresetMode.DISABLED and (done := terminated | truncated).any():
            observations, info = native.reset(options={"reset_mask": done})
            expected_observations, expected_info = sync.reset(options={"reset_mask": done})
            assert same(observations, expected_observations)
            assert all(same(info[key][done], expected_info[key][done]) for key in expected_info)
    assert met == {"ended", "cut", "illegal"}


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("env_id", ENV_IDS)
def test_a_win_on_the_last_allowed_step_is_a_win(env_id, mode):
    deck, actions = stacked.winning_game(env_id)
    native, sync = native_and_sync(env_id, 2, mode, reward="win", max_episode_steps=len(actions))
    assert same(*(envs.reset(seed=0, options={"deck": deck}) for envs in (native, sync)))
    for step, action in enumerate(actions):
        # The second game wastes its last step.
        both = np.array([action, action if step < len(actions) - 1 else 79])
        result = native.step(both)
        assert same(result, sync.step(both))
    _, rewards, terminated, truncated, info = result
    assert rewards.tolist() == [1, -1]
    assert (terminated.tolist(), truncated.tolist()) == ([True, False], [True, True])
    final = info.get("final_info", info)
    assert final["is_success"].tolist() == [True, False]
    assert final["action_mask"].any(axis=1).tolist() == [False, True]
    assert same(native.step(both), sync.step(both))


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_each_game_takes_its_own_seed_or_deal(env_id):
    envs, env = gym.make_vec(env_id, 3), gym.make(env_id)
    numbers = [9, 2**63 - 1, 0]
    by_seed = [env.reset(seed=seed)[0] for seed in numbers]
    by_deal = [env.reset(options={"deal": deal})[0] for deal in numbers]
    assert same(list(envs.reset(seed=numbers)[0]), by_seed)
    for deals in (numbers, np.array(numbers)):
        observations, info = envs.reset(options={"deal": deals})
        assert same(list(observations), by_deal)
        assert info["deal"].tolist() == numbers


@pytest.mark.parametrize("threads", [2, 3, 40])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
def test_threads_change_nothing(env_id, mode, threads):
    batches = [gym.make_vec(env_id, 701, autoreset_mode=mode, num_threads=n) for n in (1, threads)]
    assert same(*(envs.reset(seed=0) for envs in batches))
    assert same(*(wander_batch(envs, 80) for envs in batches))


@pytest.mark.parametrize("obs_type", OBS_TYPES)
@pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
def test_a_used_batch_starts_as_a_new_one(env_id, obs_type):
    used, new = (gym.make_vec(env_id, 8, obs_type=obs_type) for _ in range(2))
    used.reset(seed=1)
    wander_batch(used, 29)
    assert same(used.reset(seed=2), new.reset(seed=2))
    assert same(wander_batch(used, 60), wander_batch(new, 60))


@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_batch_names_its_autoreset_mode_as_gymnasiums_own_does(mode):
    native, sync = native_and_sync(POKER_SLIDE, 2, mode)
    assert native.autoreset_mode is sync.autoreset_mode is mode


@pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
def test_float32_observations_have_the_same_values(env_id):
    env, floats = (gym.make(env_id, obs_dtype=dtype) for dtype in ("int8", "float32"))
    observation = floats.reset(seed=0)[0]
    assert same(observation, env.reset(seed=0)[0].astype(np.float32))
    assert floats.observation_space.dtype == np.float32 and observation in floats.observation_space
    with pytest.raises(ValueError, match="obs_dtype must be one of 'int8', 'float32'"):
        gym.make(env_id, obs_dtype="float64")


@pytest.mark.parametrize(("obs_type", "dtype"), [("features", np.float32), ("cards", np.int8)])
def test_features_are_float32_and_cards_int8_unless_told(obs_type, dtype):
    env, simulator = (make(POKER_SLIDE, obs_type=obs_type) for make in (gym.make, Simulator))
    envs = gym.make_vec(
        POKER_SLIDE, 2, obs_type=obs_type, autoreset_mode="SameStep", max_episode_steps=1
    )
    seen = [env.observation_space, env.reset(seed=0)[0], env.step(0)[0]]
    seen += [envs.single_observation_space, envs.observation_space, envs.reset(seed=0)[0]]
    observations, *_, info = envs.step([0, 0])
    seen += [observations, info["final_obs"][0], simulator.observe(envs.clone_state())]
    assert [each.dtype for each in seen] == [dtype] * len(seen)
