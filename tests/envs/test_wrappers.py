import gymnasium as gym
import numpy as np
import pytest

from solitaire_envs import sample_actions
from solitaire_envs.wrappers import MaskInObservation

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
