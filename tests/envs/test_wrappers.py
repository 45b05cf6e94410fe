import functools

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from solitaire_envs import sample_actions
from solitaire_envs.wrappers import MaskInObservation, VectorMaskInObservation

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


@pytest.mark.parametrize("arguments", [{}, TIANSHOU])
@pytest.mark.parametrize("kind", ["native", "sync"])
@pytest.mark.parametrize("mode", gym.vector.AutoresetMode)
def test_a_wrapped_batch_plays_as_a_batch_of_wrapped_envs(mode, kind, arguments):
    autoreset = {"autoreset_mode": mode}
    sync = {"vectorization_mode": "sync", "vector_kwargs": autoreset}
    # At this limit some games end and others are truncated, which keeps their masks.
    make = functools.partial(gym.make_vec, POKER, 6, max_episode_steps=28)
    envs = VectorMaskInObservation(make(**sync if kind == "sync" else autoreset), **arguments)
    singles = make(**sync, wrappers=[functools.partial(MaskInObservation, **arguments)])
    assert envs.observation_space == singles.observation_space
    assert envs.single_observation_space == singles.single_observation_space
    assert envs.autoreset_mode == envs.metadata["autoreset_mode"] == mode

    mask_key, rng = arguments.get("mask_key", "action_mask"), np.random.default_rng(0)
    seen, expected = envs.reset(seed=0)[0], singles.reset(seed=0)[0]
    endings = set()
    for _ in range(70):
        assert data_equivalence(seen, expected, exact=True) and seen in envs.observation_space
        actions = sample_actions(seen[mask_key], rng)
        seen, *outcome, info = envs.step(actions)
        expected, *expected_outcome, expected_info = singles.step(actions)
        assert data_equivalence(outcome, expected_outcome, exact=True)
        finals = [list(each.get("final_obs", [])) for each in (info, expected_info)]
        assert data_equivalence(*finals, exact=True)
        _, terminated, truncated = outcome
        ended = terminated | truncated
        endings |= set(terminated[ended].tolist())
        if mode == gym.vector.AutoresetMode.DISABLED and ended.any():
            assert data_equivalence(seen, expected, exact=True)
            seen, expected = (e.reset(options={"reset_mask": ended})[0] for e in (envs, singles))
    assert endings == {False, True}


def test_each_mask_wrapper_names_the_other_for_the_wrong_kind_of_env():
    with pytest.raises(ValueError, match="use VectorMaskInObservation"):
        MaskInObservation(gym.make_vec(POKER, 2))
    with pytest.raises(ValueError, match="use MaskInObservation"):
        VectorMaskInObservation(gym.make(POKER))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"mask_key": "observations"}, "are both"), ({"dtype": "bool"}, "cannot hold")],
)
@pytest.mark.parametrize(
    ("wrapper", "make"), [(MaskInObservation, gym.make), (VectorMaskInObservation, gym.make_vec)]
)
def test_arguments_that_would_lose_values_are_refused(wrapper, make, arguments, message):
    with pytest.raises(ValueError, match=message):
        wrapper(make(POKER, obs_type="cards"), **arguments)
