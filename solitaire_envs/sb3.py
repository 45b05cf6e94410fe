"""The Stable-Baselines3 `VecEnv` of every game."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from solitaire_envs.checks.arguments import whole_number
from solitaire_envs.checks.extras import needs_extra
from solitaire_envs.core import episode
from solitaire_envs.core.batch import Batch
from solitaire_envs.core.rendering import RENDER_METADATA, Renderer
from solitaire_envs.errors import InputError
from solitaire_envs.game import Array
from solitaire_envs.registry.ids import bare_id

with needs_extra("train"):
    from stable_baselines3.common.vec_env.base_vec_env import (
        VecEnv,
        VecEnvIndices,
        VecEnvStepReturn,
    )


class SolitaireVecEnv(VecEnv):
    """`n_envs` games stepped by one compiled call, with SB3's same-step autoreset."""

    metadata: dict[str, Any]

    def __init__(
        self,
        env_id: str,
        n_envs: int,
        max_episode_steps: int | None = None,
        num_threads: int = 1,
        render_mode: str | None = None,
        obs_dtype: str | None = None,
        **arguments: Any,
    ) -> None:
        # For `"cards"` too: SB3's buffers keep what `VecNormalize` gives in the space's type.
        arguments["obs_dtype"] = "float32" if obs_dtype is None else obs_dtype
        self.spec = gym.spec(bare_id(env_id))
        if max_episode_steps is None:
            max_episode_steps = self.spec.max_episode_steps
        self._batch = batch = Batch(
            env_id, n_envs, max_episode_steps, episode.SAME_STEP, num_threads, **arguments
        )
        self._renderer = Renderer(batch, render_mode)
        self._actions: Any = None
        self.render_mode = render_mode
        self.layout = batch.layout
        super().__init__(
            batch.size, batch.layout.space(batch.obs_dtype), gym.spaces.Discrete(batch.actions)
        )
        self.metadata = dict(RENDER_METADATA)

    def reset(self) -> Array:
        resets = [self._batch.read_options(options) for options in self._options]
        observations, info = self._batch.reset(self._seeds, resets)
        self._reset_seeds()
        self._reset_options()
        self.reset_infos = [_as_reset_info(each) for each in _one_dict_per_game(info)]
        if self.render_mode == "human":
            self.render()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        step = self._batch.step(self._actions)
        infos = _one_dict_per_game(step.info)
        if step.final is not None:
            games, observations, final_info = step.final
            for game, observation, info in zip(
                games.tolist(), observations, _one_dict_per_game(final_info), strict=True
            ):
                info["terminal_observation"] = observation
                info["TimeLimit.truncated"] = not step.terminated[game]
                self.reset_infos[game], infos[game] = _as_reset_info(infos[game]), info
        if self.render_mode == "human":
            self.render()
        dones = step.terminated | step.truncated
        return step.observations, step.rewards.astype(np.float32), dones, infos

    def action_masks(self) -> Array:
        """1 for each legal action of each game, as `int8`."""
        return self._batch.masks()

    def hidden_cards(self) -> Array:
        """Each game's hidden cards in place, and 0 elsewhere: for a critic, never an agent."""
        return self._batch.hidden_cards()

    def set_starts(self, starts: Any, weights: Any = None) -> None:
        """Choose what later resets draw from, automatic ones too, as in `SolitaireEnv`."""
        self._batch.set_starts(starts, weights)

    def render(self, mode: str | None = None) -> Any:
        """All games in one text, one picture or the terminal, by `render_mode`."""
        if self.render_mode in ("ansi", "human") and mode in (None, self.render_mode):
            frames = self._renderer.render(range(self.num_envs), self.metadata["render_fps"])
            return "\n".join(frames) if self.render_mode == "ansi" else None
        return super().render(mode)

    def get_images(self) -> Sequence[Array | None]:
        if self.render_mode != "rgb_array":
            return [None] * self.num_envs
        return self._renderer.render(range(self.num_envs))

    def close(self) -> None:
        """A batch holds nothing but memory."""

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(self._chosen(indices))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._require_all(attr_name, indices)
        setattr(self, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> Any:
        if method_name == "action_masks":
            masks = self.action_masks()
            return masks if indices is None else masks[self._chosen(indices)]
        if method_name == "render":
            return self._renderer.render(self._chosen(indices), self.metadata["render_fps"])
        if method_name == "hidden_cards":
            return self.hidden_cards()[self._chosen(indices)]
        if method_name == "set_starts":
            self._require_all("starts", indices)
            self.set_starts(*args, **kwargs)
            return [None] * self.num_envs
        raise AttributeError(
            "a batch's games offer action_masks, hidden_cards, set_starts and render, "
            f"not {method_name!r}"
        )

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False] * len(self._chosen(indices))

    def _require_all(self, name: str, indices: VecEnvIndices) -> None:
        if len(set(self._chosen(indices))) != self.num_envs:
            raise InputError(f"the games of a batch share {name!r}; set it for all of them")

    def _chosen(self, indices: VecEnvIndices) -> list[int]:
        return [range(self.num_envs)[index] for index in self._get_indices(indices)]


def make_vec_env(
    env_id: str, n_envs: int, seed: int | None = None, **env_kwargs: Any
) -> SolitaireVecEnv:
    """A `VecEnv` of `n_envs` games. Wrap it in `VecMonitor` to log episode returns.

    Observations of either `obs_type` are `float32`, unless `obs_dtype="int8"` is given.
    Game `i` gets the seed `seed + i`, so keep the seeds of separate runs `n_envs` or more apart.
    """
    envs = SolitaireVecEnv(env_id, n_envs, **env_kwargs)
    if seed is not None:
        envs.seed(whole_number("seed", seed, 0))
    return envs


def _as_reset_info(info: dict[str, Any]) -> dict[str, Any]:
    del info["TimeLimit.truncated"]
    return info


def _one_dict_per_game(info: dict[str, Array]) -> list[dict[str, Any]]:
    masks, *scalars = info.values()
    # A literal, because this is most of what a step costs.
    return [
        {
            "action_mask": mask,
            "score": score,
            "is_success": success,
            "deal": deal,
            "illegal": illegal,
            "TimeLimit.truncated": False,
        }
        for mask, score, success, deal, illegal in zip(
            masks, *(values.tolist() for values in scalars), strict=True
        )
    ]
