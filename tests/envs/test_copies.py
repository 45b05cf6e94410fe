"""`deepcopy`, `pickle` and `clone_state` carry a game on, and the deals after it."""

import copy
import pickle

import gymnasium as gym
import pytest

from harness import POKER_SLIDE
from harness.wandering import same, wander, wander_batch
from solitaire_envs import ENV_IDS

SETTINGS = [*((env_id, {}) for env_id in ENV_IDS), ("Spider-1Suit-v0", {"no_repeats": True})]

every_setting = pytest.mark.parametrize(("env_id", "arguments"), SETTINGS)
every_copier = pytest.mark.parametrize(
    "copier", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))], ids=["copy", "pickle"]
)


def underway(env_id, seed=0, **arguments):
    env = gym.make(env_id, **arguments)
    env.reset(seed=seed)
    wander(env, 12)
    return env


@every_setting
@every_copier
def test_a_copied_env_carries_on_by_itself(env_id, arguments, copier):
    env = underway(env_id, render_mode="ansi", **arguments)
    frame, twin = env.render(), copier(env)
    expected = wander(env, 200)
    assert sum(len(result) == 2 for result in expected) > 0
    assert twin.render() == frame
    assert same(wander(twin, 200), expected)
    for each in (env, twin):
        each.unwrapped.resample_hidden()
    assert same(wander(twin, 20), wander(env, 20))


@every_setting
@every_copier
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_copied_batch_carries_on_by_itself(env_id, arguments, copier, mode):
    envs = gym.make_vec(env_id, 3, autoreset_mode=mode, max_episode_steps=12, **arguments)
    envs.reset(seed=0)
    wander_batch(envs, 12)
    twin = copier(envs)
    assert same(wander_batch(envs, 30), wander_batch(twin, 30))
    assert twin.observation_space == envs.observation_space


@every_copier
@pytest.mark.parametrize("mode", [None, "human", "rgb_array"])
def test_an_env_copies_before_its_first_reset_and_after_drawing(copier, mode):
    env = copier(gym.make(POKER_SLIDE, render_mode=mode))
    env.reset(seed=0)
    env.render()
    assert same(wander(copier(env), 2), wander(env, 2))


@every_setting
def test_a_clone_restores_any_number_of_times_and_in_another_env(env_id, arguments):
    env = underway(env_id, **arguments).unwrapped
    state, shown = env.clone_state(), env.observe()
    expected = wander(env, 200)
    never_reset = gym.make(env_id, **arguments).unwrapped
    for target, clone in [
        (env, state),
        (env, state),
        (never_reset, pickle.loads(pickle.dumps(state))),
    ]:
        target.restore_state(clone)
        assert same(target.observe(), shown)
        assert same(wander(target, 200), expected)


@every_setting
def test_a_state_of_another_game_or_a_damaged_one_is_refused(env_id, arguments):
    env = underway(env_id, **arguments).unwrapped
    state = env.clone_state()
    others = [*SETTINGS, ("Spider-1Suit-v0", {"deal_on_empty": True})]
    others.remove((env_id, arguments))
    for other_id, other_arguments in others:
        with pytest.raises(ValueError, match=f"state is of {other_id}.*env is {env_id}"):
            env.restore_state(underway(other_id, **other_arguments).unwrapped.clone_state())

    content = state.content
    flipped = [
        content[:place] + bytes([content[place] ^ 0x40]) + content[place + 1 :]
        for place in range(len(content))
    ]
    for damaged in [*flipped, content[:-1], content + b"\0", b"", None, content.hex()]:
        with pytest.raises(ValueError, match="damaged"):
            env.restore_state(state._replace(content=damaged))
    for thing in (None, content, {}, env.observe()[0]):
        with pytest.raises(ValueError, match="clone_state"):
            env.restore_state(thing)
    assert env.clone_state() == state
