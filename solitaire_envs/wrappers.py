"""For libraries that look for the action mask inside the observation."""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from solitaire_envs.errors import InputError

Observation = dict[str, NDArray[Any]]


class MaskInObservation(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Makes each observation of a single env a `Dict` of itself and `info["action_mask"]`.

    The defaults are RLlib's: its keys, and floats, which its networks need.

    Arguments:
        observation_key, mask_key: the two keys.
        dtype, mask_dtype: the NumPy types of the two arrays, such as `"int8"` or `"bool"`.
    """

    def __init__(
        self,
        env: gym.Env[Any, Any],
        observation_key: str = "observations",
        mask_key: str = "action_mask",
        dtype: str = "float32",
        mask_dtype: str = "float32",
    ) -> None:
        if not isinstance(env, gym.Env):
            raise InputError(
                "MaskInObservation wraps a single env; for a batch, use "
                "gym.make_vec(id, n, vectorization_mode='sync', wrappers=[MaskInObservation])"
            )
        seen, actions = env.observation_space, env.action_space
        if not isinstance(seen, gym.spaces.Box) or not isinstance(actions, gym.spaces.Discrete):
            raise InputError("MaskInObservation needs Box observations and Discrete actions")
        if observation_key == mask_key:
            raise InputError(f"observation_key and mask_key are both {mask_key!r}")
        low, high = seen.low.astype(dtype), seen.high.astype(dtype)
        if not np.allclose([low, high], [seen.low, seen.high]):
            raise InputError(f"dtype {dtype!r} cannot hold the observation's values")
        gym.utils.RecordConstructorArgs.__init__(
            self,
            observation_key=observation_key,
            mask_key=mask_key,
            dtype=dtype,
            mask_dtype=mask_dtype,
        )
        gym.Wrapper.__init__(self, env)
        self._keys, self._dtypes = (observation_key, mask_key), (dtype, mask_dtype)
        every_action = np.ones(actions.n, mask_dtype)
        self.observation_space = gym.spaces.Dict(
            {
                observation_key: gym.spaces.Box(low, high, dtype=high.dtype.type),
                mask_key: gym.spaces.Box(0, 1, every_action.shape, every_action.dtype.type),
            }
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        return self._join(observation, info), info

    def step(self, action: Any) -> tuple[Observation, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._join(observation, info), reward, terminated, truncated, info

    def _join(self, observation: NDArray[Any], info: dict[str, Any]) -> Observation:
        parts = zip(self._keys, (observation, info["action_mask"]), self._dtypes, strict=True)
        return {key: values.astype(dtype) for key, values, dtype in parts}
