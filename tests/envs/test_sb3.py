"""What Stable-Baselines3 expects, of its own batches of single envs and of the native one."""

import copy
import multiprocessing
import warnings

import gymnasium as gym
import numpy as np
import pytest

pytest.importorskip("sb3_contrib")

import stable_baselines3 as sb3
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common import env_util
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    SubprocVecEnv,
    VecFrameStack,
    VecMonitor,
    VecNormalize,
)

from harness import OBS_TYPES, ONE_ID_A_GAME, POKER_SLIDE, stacked
from harness.wandering import mostly_legal, same, wander_batch
from solitaire_envs import ENV_IDS, Simulator, sample_actions
from solitaire_envs.sb3 import make_vec_env

SMALL = {"policy_kwargs": {"net_arch": [8]}, "seed": 0, "device": "cpu"}
SHORT_ROLLOUTS = {"n_steps": 32, "batch_size": 64, "n_epochs": 1}

every_id = pytest.mark.parametrize("env_id", ENV_IDS)


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def dummy_batch(env_id, games, seed, **arguments):
    envs = DummyVecEnv([lambda: gym.make(env_id, **arguments)] * games)
    envs.seed(seed)
    return envs


@every_id
@pytest.mark.parametrize("obs_type", OBS_TYPES)
def test_the_checker_passes_without_warnings(env_id, obs_type):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gym.make(env_id, obs_type=obs_type, render_mode="ansi"), skip_render_check=False)


@every_id
def test_the_native_batch_plays_what_single_envs_play(env_id):
    limit = 31 if env_id == POKER_SLIDE else 60
    arguments = {"reward": "points", "max_episode_steps": limit}
    native, dummy = (
        make_vec_env(env_id, 6, 11, **arguments),
        dummy_batch(env_id, 6, 11, **arguments),
    )
    assert native.observation_space == dummy.observation_space
    assert native.action_space == dummy.action_space
    ours, theirs = [native.reset()], [dummy.reset()]
    rng, cut = np.random.default_rng(0), set()
    for _ in range(200):
        assert same(native.reset_infos, dummy.reset_infos)
        assert same(get_action_masks(native), get_action_masks(dummy))
        actions = mostly_legal(get_action_masks(native), rng)
        ours.append(native.step(actions))
        theirs.append(dummy.step(actions))
        _, _, dones, infos = ours[-1]
        cut |= {infos[game]["TimeLimit.truncated"] for game in np.flatnonzero(dones)}
    # Compared at the end, which shows too that no step wrote into an earlier one's arrays.
    assert same(ours, theirs)
    assert cut == {False, True}


@every_id
def test_a_win_on_the_last_allowed_step_reaches_the_monitor(env_id):
    deck, actions = stacked.winning_game(env_id)
    envs = VecMonitor(make_vec_env(env_id, 1, reward="win", max_episode_steps=len(actions)))
    envs.unwrapped.set_options({"deck": deck})
    envs.reset()
    _, rewards, dones, (info,) = [envs.step(np.array([action])) for action in actions][-1]
    assert (dones[0], info["is_success"], info["TimeLimit.truncated"]) == (True, True, False)
    assert (info["episode"]["r"], info["episode"]["l"]) == (1, len(actions))
    assert get_action_masks(envs).any()
    rewards[0] += 0.5  # As SB3 adds the value of a truncated game.
    assert rewards[0] == 1.5


@every_id
def test_the_default_step_limit_holds(env_id):
    envs = make_vec_env(env_id, 1, seed=0)
    envs.reset()
    limit = gym.spec(env_id).max_episode_steps
    assert [envs.step(np.array([77]))[2][0] for _ in range(limit)].index(True) == limit - 1


@every_id
def test_seeds_and_options_wait_for_the_next_reset_and_apply_once(env_id):
    native, dummy = make_vec_env(env_id, 2, 0), dummy_batch(env_id, 2, 0)
    histories = []
    for envs in (native, dummy):
        history = [envs.reset(), envs.seed(5)]
        envs.set_options([{"deal": 1}, {"deal": 2}])
        history += [envs.step(np.array([77, 77])), envs.reset()]
        assert [info["deal"] for info in envs.reset_infos] == [1, 2]
        histories.append([*history, envs.reset(), envs.reset()])
    assert same(*histories)


@every_id
def test_attributes_and_methods(env_id):
    envs = make_vec_env(f"solitaire_envs:{env_id}", 3, seed=0, render_mode="rgb_array")
    envs.reset()
    assert envs.get_attr("render_mode") == ["rgb_array"] * 3
    assert envs.get_attr("render_mode", 1) == ["rgb_array"]
    assert is_masking_supported(envs)
    assert not envs.has_attr("no_such_thing")
    assert envs.env_is_wrapped(Monitor) == [False] * 3
    assert same(envs.env_method("action_masks", indices=[2]), envs.action_masks()[2:])
    dummy = dummy_batch(env_id, 3, 0, render_mode="rgb_array")
    dummy.reset()
    assert same(envs.render(), dummy.render())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env_id", "start"),
    [*((i, None) for i in ENV_IDS), *((i, "fork") for i in ONE_ID_A_GAME), (POKER_SLIDE, "spawn")],
)
def test_stock_make_vec_env_keeps_the_masks_in_and_out_of_process(env_id, start):
    if start not in (None, *multiprocessing.get_all_start_methods()):
        pytest.skip(f"this system cannot {start}")
    games = 1 if start == "spawn" else 2
    native = make_vec_env(env_id, games, seed=4)
    expected = native.reset()
    workers = {"vec_env_cls": SubprocVecEnv, "vec_env_kwargs": {"start_method": start}}
    stock = env_util.make_vec_env(
        f"solitaire_envs:{env_id}", games, 4, **(workers if start else {})
    )
    try:
        assert stock.render_mode == "rgb_array"
        assert is_masking_supported(stock)
        assert same(stock.reset(), expected)
        for step in range(60):
            assert same(get_action_masks(stock), get_action_masks(native))
            actions = sample_actions(get_action_masks(stock), step)
            for theirs, ours in zip(stock.step(actions)[:3], native.step(actions), strict=False):
                assert np.array_equal(theirs, ours)
    finally:
        stock.close()


@every_id
def test_maskable_ppo_trains_evaluates_saves_and_loads(env_id, tmp_path):
    def normalised(envs):
        return VecNormalize(VecMonitor(envs))

    # Any action that lost its mask on the way, in training or in evaluation, raises.
    arguments = {"on_illegal": "raise", "max_episode_steps": 20}
    envs = normalised(make_vec_env(env_id, 4, 0, **arguments))
    held_out = normalised(make_vec_env(env_id, 2, 100, deals="validation", **arguments))
    callback = MaskableEvalCallback(held_out, n_eval_episodes=2, eval_freq=32, verbose=0)
    model = MaskablePPO("MlpPolicy", envs, **SHORT_ROLLOUTS, **SMALL).learn(256, callback)
    assert np.isfinite(callback.last_mean_reward)
    assert len(model.ep_info_buffer) >= 12

    model.save(tmp_path / "model.zip")
    envs.save(tmp_path / "statistics.pkl")
    fresh = VecNormalize.load(tmp_path / "statistics.pkl", make_vec_env(env_id, 4, 1, **arguments))
    loaded = MaskablePPO.load(tmp_path / "model.zip", fresh, device="cpu")
    env = gym.make(env_id, on_illegal="raise")
    observation, info = env.reset(seed=0)
    for _ in range(4):
        seen = fresh.normalize_obs(observation), None, None, True, info["action_mask"]
        action, _ = loaded.predict(*seen)
        assert action == model.predict(*seen)[0]
        observation, *_, info = env.step(action)
    assert loaded.learn(128, reset_num_timesteps=False).num_timesteps == 384


@pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
def test_maskable_ppo_collects_the_same_rollout_from_either_batch(env_id):
    buffers = [
        MaskablePPO("MlpPolicy", envs, **SHORT_ROLLOUTS, **SMALL).learn(128).rollout_buffer
        for envs in (
            make(env_id, 4, 0, max_episode_steps=20) for make in (make_vec_env, dummy_batch)
        )
    ]
    for name in ("observations", "actions", "action_masks", "rewards", "returns"):
        assert same(*(getattr(buffer, name) for buffer in buffers))


@pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [("PPO", SHORT_ROLLOUTS), ("A2C", {}), ("DQN", {"buffer_size": 256, "learning_starts": 16})],
)
def test_algorithms_that_ignore_masks_finish_episodes(env_id, algorithm, settings):
    envs = VecMonitor(make_vec_env(env_id, 2, 0, max_episode_steps=10))
    model = getattr(sb3, algorithm)("MlpPolicy", envs, **settings, **SMALL).learn(64)
    assert [episode["l"] for episode in model.ep_info_buffer] == [10] * 6


@pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
def test_copies_and_threads_carry_on_identically(env_id):
    envs, threaded = (make_vec_env(env_id, 5, 0, num_threads=threads) for threads in (1, 2))
    for batch in (envs, threaded):
        batch.reset()
        wander_batch(batch, 5)
    copied, expected = copy.deepcopy(envs), wander_batch(envs, 100)
    assert same(wander_batch(copied, 100), expected)
    assert same(wander_batch(threaded, 100), expected)


@pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
def test_an_error_changes_no_game(env_id):
    envs, twin = (make_vec_env(env_id, 2, 0, on_illegal="raise") for _ in range(2))
    with pytest.raises(gym.error.ResetNeeded, match="reset"):
        envs.step(np.array([0, 0]))
    assert same(envs.reset(), twin.reset())
    legal = sample_actions(envs.action_masks()[0], 0)
    for actions, cause in [
        ([legal, 77], "illegal in game 1"),
        ([legal, 212], "212"),
        ([0], "shape"),
    ]:
        with pytest.raises(ValueError, match=cause):
            envs.step(np.array(actions))
    envs.set_options([{"deal": 1}, {"deal": -1}])
    with pytest.raises(ValueError, match="deal must be"):
        envs.reset()
    assert same(wander_batch(envs, 100), wander_batch(twin, 100))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"env_id": "Spider-3Suit-v0"}, "Spider-1Suit-v0.*not 'Spider-3Suit-v0'"),
        ({"n_envs": 0}, "number of envs"),
        ({"n_envs": 2**20 + 1}, "1,048,576"),
        ({"seed": -1}, "seed"),
        ({"autoreset_mode": "NextStep"}, "autoreset_mode"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        make_vec_env(**{"env_id": POKER_SLIDE, "n_envs": 2} | arguments)


@pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
@pytest.mark.parametrize("obs_type", OBS_TYPES)
def test_stacked_frames_keep_their_normalised_values(env_id, obs_type):
    normalised = VecNormalize(make_vec_env(env_id, 4, 0, obs_type=obs_type, max_episode_steps=7))
    envs, size = VecFrameStack(normalised, 2), normalised.observation_space.shape[0]
    envs.reset()
    last_observations = []
    for step in range(10):
        stack, _, dones, infos = envs.step(sample_actions(get_action_masks(envs), step))
        assert same(stack[:, size:], normalised.normalize_obs(normalised.get_original_obs()))
        assert (stack != stack.round()).any()
        last_observations += [infos[game]["terminal_observation"] for game in np.flatnonzero(dones)]
    assert [(last % 1).any() for last in last_observations] == [True] * 4


@pytest.mark.parametrize(
    ("make", "obs_type"),
    [(make_vec_env, "features"), (make_vec_env, "cards"), (dummy_batch, "features")],
)
def test_ppo_learns_from_the_normalised_values_themselves(make, obs_type):
    envs = VecNormalize(make(POKER_SLIDE, 4, 0, obs_type=obs_type))
    model = MaskablePPO("MlpPolicy", envs, **SHORT_ROLLOUTS, **SMALL).learn(128)
    assert (model.rollout_buffer.observations % 1 != 0).mean() > 0.5


def test_a_model_that_was_saved_on_int8_loads_in_both_ways_that_the_manual_gives(tmp_path):
    small, floats = (make_vec_env(POKER_SLIDE, 4, 0, obs_dtype=dtype) for dtype in ("int8", None))
    model = MaskablePPO("MlpPolicy", small, **SHORT_ROLLOUTS, **SMALL)
    model.save(path := tmp_path / "model.zip")
    space = {"observation_space": floats.observation_space}
    for envs, changes in (small, None), (floats, space):
        loaded, seen = MaskablePPO.load(path, envs, custom_objects=changes), envs.reset()
        assert same(*(m.predict(seen, deterministic=True)[0] for m in (loaded, model)))
        assert loaded.learn(128).rollout_buffer.observations.dtype == seen.dtype


def test_starts_and_hidden_cards_reach_through_wrappers():
    envs = VecMonitor(make_vec_env(POKER_SLIDE, 3, 0, max_episode_steps=1, open_cards=True))
    simulator = Simulator(POKER_SLIDE, open_cards=True)
    envs.reset()
    for number, choose in enumerate([envs.set_starts, lambda s: envs.env_method("set_starts", s)]):
        starts = simulator.deal([number])
        choose(starts)
        assert same(envs.step(np.zeros(3, int))[0], simulator.observe(starts[[0] * 3]))
        assert same(envs.hidden_cards(), simulator.hidden_cards(starts[[0] * 3]))
        assert same(envs.env_method("hidden_cards", indices=[1]), simulator.hidden_cards(starts))
