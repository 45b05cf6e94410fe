"""What Gymnasium expects of a vector env."""

import copy
import multiprocessing
import tracemalloc

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers

from harness import ONE_ID_A_GAME, POKER_SLIDE
from harness.wandering import same, wander_batch
from solitaire_envs import ENV_IDS, sample_actions
from solitaire_envs.vector import SolitaireVectorEnv

ILLEGAL_AT_FIRST = np.array([77, 77])

every_id = pytest.mark.parametrize("env_id", ENV_IDS)
needs_fork = pytest.mark.skipif(
    "fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork"
)


@every_id
def test_make_vec_is_native_and_takes_what_gymnasium_hands_on(env_id):
    envs = gym.make_vec(f"solitaire_envs:{env_id}", 2, render_mode="ansi", disable_env_checker=True)
    assert type(envs) is SolitaireVectorEnv
    env = gym.make(env_id, render_mode="ansi")
    envs.reset(seed=0)
    env.reset(seed=1)
    assert envs.render()[1] == env.render()
    assert envs.metadata["render_fps"] > 0


@every_id
def test_the_batched_observation_space_costs_nothing_until_it_is_used(env_id):
    gym.make_vec(env_id, 1)
    tracemalloc.start()
    try:
        envs = gym.make_vec(env_id, 4096)
        assert tracemalloc.get_traced_memory()[1] < 2048 * envs.num_envs
    finally:
        tracemalloc.stop()
    assert envs.observation_space.shape == (4096, *envs.single_observation_space.shape)


@every_id
@pytest.mark.parametrize("limit", ["default", 3, None, -1])
def test_a_batch_truncates_by_itself(env_id, limit):
    envs = gym.make_vec(env_id, 2, **({} if limit == "default" else {"max_episode_steps": limit}))
    envs.reset(seed=0)
    cuts = [step for step in range(1, 1100) if envs.step(ILLEGAL_AT_FIRST)[3].all()]
    expected = {"default": [200 if env_id == POKER_SLIDE else 1000], 3: [3], None: [], -1: []}
    assert cuts[:1] == expected[limit]


@every_id
def test_the_mode_is_an_enum_or_its_string_and_each_batch_keeps_its_own(env_id):
    modes = [*AutoresetMode, "NextStep", "SameStep", "Disabled"]
    batches = [gym.make_vec(env_id, 2, autoreset_mode=mode) for mode in modes]
    assert [envs.metadata["autoreset_mode"] for envs in batches] == [*map(AutoresetMode, modes)]
    assert gym.make_vec(env_id, 2).metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    again = gym.make_vec(EnvSpec.from_json(batches[4].spec.to_json()))
    assert (again.num_envs, again.metadata["autoreset_mode"]) == (2, AutoresetMode.SAME_STEP)
    gym.make_vec(env_id, 2, "sync")
    assert "autoreset_mode" not in gym.make(env_id).metadata


@every_id
def test_next_step_ignores_the_action_after_an_ending(env_id):
    envs = gym.make_vec(env_id, 2, max_episode_steps=1, on_illegal="raise")
    _, first = envs.reset(seed=0)
    *_, truncated, last = envs.step(sample_actions(first["action_mask"], 0))
    assert truncated.all()
    assert same(last["deal"], first["deal"])
    _, rewards, terminated, truncated, info = envs.step(ILLEGAL_AT_FIRST)
    assert not np.any([rewards, terminated, truncated, info["illegal"]])
    assert (info["deal"] != first["deal"]).all()


@every_id
def test_reset_mask_resets_some_games_and_the_options_stay_as_given(env_id):
    envs = gym.make_vec(env_id, 3, max_episode_steps=6)
    envs.reset(seed=0)
    wander_batch(envs, 4)
    twin = copy.deepcopy(envs)
    options = {"reset_mask": np.array([False, True, False]), "deal": [4, 5, 6]}
    before = copy.deepcopy(options)
    observations, _ = envs.reset(seed=99, options=options)
    assert same(options, before)
    assert same(observations[1], gym.make(env_id).reset(options={"deal": 5})[0])
    for step in range(20):
        actions = sample_actions(twin.action_masks(), step)
        assert same(envs.step(actions)[0][::2], twin.step(actions)[0][::2])


@every_id
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_every_array_is_fresh_and_the_callers_to_change(env_id, mode):
    envs, twin = (gym.make_vec(env_id, 2, autoreset_mode=mode, max_episode_steps=2) for _ in "ab")
    kept = [envs.reset(seed=0), *wander_batch(envs, 6)]
    assert same(kept, [copy.deepcopy(twin.reset(seed=0)), *copied_steps(twin, 6)])
    for *arrays, info in kept:
        for array in [*arrays, *info.values(), envs.action_masks()]:
            if isinstance(array, np.ndarray):
                array[:] = 0
    assert same(wander_batch(envs, 6), wander_batch(twin, 6))


def copied_steps(envs, steps):
    rng = np.random.default_rng(0)
    return [copy.deepcopy(wander_batch(envs, 1, rng)[0]) for _ in range(steps)]


@every_id
def test_vector_wrappers_keep_the_mask_and_count_episodes(env_id):
    def wrapped(envs):
        envs = wrappers.FlattenObservation(wrappers.RecordEpisodeStatistics(envs))
        return wrappers.DictInfoToList(
            wrappers.NormalizeReward(wrappers.NormalizeObservation(envs))
        )

    native, sync = (
        wrapped(gym.make_vec(env_id, 2, kind, max_episode_steps=4)) for kind in (None, "sync")
    )
    (_, infos), _ = native.reset(seed=0), sync.reset(seed=0)
    lengths = []
    for step in range(10):
        actions = sample_actions([info["action_mask"] for info in infos], step)
        *arrays, infos = native.step(actions)
        assert same(arrays, list(sync.step(actions)[:4]))
        lengths += [info["episode"]["l"] for info in infos if "episode" in info]
    assert lengths == [4] * 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env_id", "context"),
    [*(pytest.param(i, "fork", marks=needs_fork) for i in ENV_IDS), (POKER_SLIDE, "spawn")],
)
def test_async_workers_play_the_same_games_after_threads_ran(env_id, context):
    native = gym.make_vec(env_id, 2, num_threads=2)
    native.reset(seed=0)
    wander_batch(native, 2)
    gym.make(env_id).reset()
    workers = gym.make_vec(f"solitaire_envs:{env_id}", 2, "async", {"context": context})
    try:
        assert same(workers.reset(seed=3), native.reset(seed=3))
        for step in range(60):
            actions = sample_actions(np.stack(workers.call("action_masks")), step)
            assert same(workers.step(actions), native.step(actions))
    finally:
        workers.close(terminate=True)


@needs_fork
@pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
def test_a_batch_with_threads_carries_on_in_a_forked_child(env_id):
    envs = gym.make_vec(env_id, 64, num_threads=2)
    envs.reset(seed=0)
    wander_batch(envs, 5)
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(wander_batch(envs, 40)), daemon=True)
    child.start()
    try:
        assert receiver.poll(120), "the child hangs"
        assert same(receiver.recv(), wander_batch(envs, 40))
    finally:
        child.kill()
        child.join()
