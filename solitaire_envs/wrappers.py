"""Other forms of an env: with the mask inside the observation, or as text."""

import functools
import math
import string
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from solitaire_envs import text
from solitaire_envs.drawing.words import in_letters
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.errors import InputError
from solitaire_envs.interop.legal_moves import SEPARATOR, LegalMoves
from solitaire_envs.interop.shared_text import SharedText
from solitaire_envs.notation import RefusedError

Observation = dict[str, NDArray[Any]]

MAX_POSITION_LENGTH, MAX_MOVE_LENGTH = 4096, 16


class _MaskedObservations:
    """The space and the values of observations that hold their mask, for one game or a batch."""

    def __init__(
        self,
        seen: gym.Space[Any],
        actions: gym.Space[Any],
        keys: tuple[str, str],
        dtypes: tuple[str, str],
    ) -> None:
        (observation_key, mask_key), (dtype, mask_dtype) = keys, dtypes
        if not isinstance(seen, gym.spaces.Box) or not isinstance(actions, gym.spaces.Discrete):
            raise InputError("MaskInObservation needs Box observations and Discrete actions")
        if observation_key == mask_key:
            raise InputError(f"observation_key and mask_key are both {mask_key!r}")
        low, high = seen.low.astype(dtype), seen.high.astype(dtype)
        if not np.allclose([low, high], [seen.low, seen.high]):
            raise InputError(f"dtype {dtype!r} cannot hold the observation's values")
        self._keys, self._dtypes = keys, dtypes
        every_action = np.ones(actions.n, mask_dtype)
        self.space = gym.spaces.Dict(
            {
                observation_key: gym.spaces.Box(low, high, dtype=high.dtype.type),
                mask_key: gym.spaces.Box(0, 1, every_action.shape, every_action.dtype.type),
            }
        )

    def join(self, observation: NDArray[Any], mask: NDArray[Any]) -> Observation:
        parts = zip(self._keys, (observation, mask), self._dtypes, strict=True)
        return {key: values.astype(dtype) for key, values, dtype in parts}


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
                "MaskInObservation wraps a single env; for a batch, use VectorMaskInObservation"
            )
        self._masked = _MaskedObservations(
            env.observation_space,
            env.action_space,
            (observation_key, mask_key),
            (dtype, mask_dtype),
        )
        gym.utils.RecordConstructorArgs.__init__(
            self,
            observation_key=observation_key,
            mask_key=mask_key,
            dtype=dtype,
            mask_dtype=mask_dtype,
        )
        gym.Wrapper.__init__(self, env)
        self.observation_space = self._masked.space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        return self._masked.join(observation, info["action_mask"]), info

    def step(self, action: Any) -> tuple[Observation, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        joined = self._masked.join(observation, info["action_mask"])
        return joined, reward, terminated, truncated, info


class VectorMaskInObservation(gym.vector.VectorWrapper):
    """`MaskInObservation`, with the same arguments, for a batch of `gym.make_vec`.

    With same-step autoreset, each of `info["final_obs"]` holds the mask of the game that ended.
    TorchRL reads that mode from `info`, so there `info["final_info"]` has the last observations
    too, and a `"bool"` mask under the key `"action_mask"` is `bool` in `info` as well.
    """

    def __init__(
        self,
        env: gym.vector.VectorEnv,
        observation_key: str = "observations",
        mask_key: str = "action_mask",
        dtype: str = "float32",
        mask_dtype: str = "float32",
    ) -> None:
        if not isinstance(env, gym.vector.VectorEnv):
            raise InputError(
                "VectorMaskInObservation wraps a batch, as gym.make_vec(id, n) gives it; "
                "for a single env, use MaskInObservation"
            )
        self._masked = _MaskedObservations(
            env.single_observation_space,
            env.single_action_space,
            (observation_key, mask_key),
            (dtype, mask_dtype),
        )
        super().__init__(env)
        self.single_observation_space = self._masked.space
        # TorchRL looks for it on the outermost wrapper, and vector wrappers forward nothing.
        self.autoreset_mode = env.metadata["autoreset_mode"]
        self._masks: NDArray[Any] = np.zeros((), np.int8)
        self._observation_key = observation_key
        is_same_step = self.autoreset_mode == gym.vector.AutoresetMode.SAME_STEP
        self._bool_in_info = (
            is_same_step and mask_key == "action_mask" and np.dtype(mask_dtype) == bool
        )

    @functools.cached_property
    def observation_space(self) -> gym.Space[Any]:  # type: ignore[override]
        """Made on first use, since a `Box`'s bounds take more memory than the games do."""
        return batch_space(self.single_observation_space, self.num_envs)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        observations, info = self.env.reset(seed=seed, options=options)
        # Gymnasium's own batches give no `info` for a game that `reset_mask` leaves as it is.
        self._masks = np.where(info["_action_mask"][:, None], info["action_mask"], self._masks)
        return self._masked.join(observations, self._masks), self._typed(info)

    def step(self, actions: Any) -> tuple[Observation, Any, Any, Any, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        self._masks = info["action_mask"]
        if "final_obs" in info:
            self._join_finals(info["final_obs"], info["final_info"], info["_final_obs"])
        joined = self._masked.join(observations, self._masks)
        return joined, rewards, terminated, truncated, self._typed(info)

    def _join_finals(self, finals: Any, final_info: dict[str, Any], ended: NDArray[Any]) -> None:
        key = self._observation_key
        space = self._masked.space[key]
        last = np.zeros((self.num_envs, *(space.shape or ())), space.dtype)
        for game in np.flatnonzero(ended):
            finals[game] = self._masked.join(finals[game], final_info["action_mask"][game])
            last[game] = finals[game][key]
        final_info |= {key: last, f"_{key}": ended.copy()}

    def _typed(self, info: dict[str, Any]) -> dict[str, Any]:
        return info | {"action_mask": info["action_mask"] != 0} if self._bool_in_info else info


class TextEnv(gym.Wrapper[str, str, Any, Any], gym.utils.RecordConstructorArgs):
    """Gives a single env's positions as text, and takes its moves as text.

    A move is played whole, as typed, or not at all. One that is refused is an illegal action of
    the env, so `on_illegal` and the step limit apply. `info` gains `"reason"`, which says why the
    move was refused and is empty otherwise, and `"legal_moves"`, a sequence with what to type for
    each legal action.

    Args:
        env: one of `gym.make`, with any `obs_type`. With `open_cards`, the text has every card.

    Attributes:
        instructions: this env's rules, the moves and how to read a position, for a prompt.
    """

    env: gym.Env[Any, Any]

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        game = env.unwrapped if isinstance(env, gym.Env) else None
        if not isinstance(game, SolitaireEnv) or game.spec is None:
            raise InputError("TextEnv wraps a single env, as gym.make(id) gives it")
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        self._game, self._env_id = game, game.spec.kwargs["env_id"]
        limit = min(_step_limits(env), default=None)
        self._max_steps, self._steps = limit or math.inf, 0
        # Moves are read and tried, and text is made, on a twin that has "cards" observations.
        arguments: dict[str, Any] = game.spec.kwargs | {"obs_type": "cards", "render_mode": None}
        self._twin = SolitaireEnv(**arguments)
        self.instructions = text.instructions(**arguments, max_episode_steps=limit or -1)
        self.observation_space = SharedText(MAX_POSITION_LENGTH)
        self.action_space = gym.spaces.Text(
            MAX_MOVE_LENGTH, charset=string.ascii_letters + string.digits + " ,"
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        """Reset the env, and give its position as text."""
        _, info = self.env.reset(seed=seed, options=options)
        self._steps = 0
        return self._as_text(info, reason="")

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        """Make a typed move. One that takes two actions of the env earns both rewards."""
        mask, steps_left = self._game.action_masks(), self._max_steps - self._steps
        try:
            twin, reason = self._synced_twin(), ""
            actions = text.read_whole_move(self._env_id, twin, action, steps_left)
        except RefusedError as error:
            if mask.all():  # No action of the env could stand for it.
                raise
            actions, reason = [int(mask.argmin())], in_letters(str(error))
        total = 0.0
        for env_action in actions:
            try:
                _, reward, terminated, truncated, info = self.env.step(env_action)
            except InputError as error:  # With on_illegal="raise".
                raise InputError(reason or str(error)) from None
            total += float(reward)
            self._steps += 1
        position, info = self._as_text(info, reason)
        return position, total, terminated, truncated, info

    def _synced_twin(self) -> SolitaireEnv:
        self._twin.restore_state(self._game.clone_state())
        return self._twin

    def _as_text(self, info: dict[str, Any], reason: str) -> tuple[str, dict[str, Any]]:
        cards, _ = self._synced_twin().observe()
        legal = np.flatnonzero(info["action_mask"]).tolist()
        moves = SEPARATOR.join(text.move_name(self._env_id, cards, action) for action in legal)
        added = {"reason": reason, "legal_moves": LegalMoves(moves)}
        return text.describe(self._env_id, cards), info | added


def _step_limits(env: gym.Env[Any, Any]) -> Iterator[int]:
    """The limit of each `TimeLimit` in a stack of wrappers."""
    while isinstance(env, gym.Wrapper):
        if env.spec and env.spec.max_episode_steps:
            yield env.spec.max_episode_steps
        env = env.env
