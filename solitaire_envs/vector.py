"""The native Gymnasium `VectorEnv` of every game."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from solitaire_envs.checks.arguments import LAST_DEAL, one_of, whole_number
from solitaire_envs.core import episode
from solitaire_envs.core.batch import ASSIGNED, KEEP, Batch, Reset, make_info
from solitaire_envs.core.rendering import RENDER_METADATA, Renderer
from solitaire_envs.core.states import States
from solitaire_envs.errors import InputError
from solitaire_envs.game import Array

AUTORESET = {
    "NextStep": episode.NEXT_STEP,
    "SameStep": episode.SAME_STEP,
    "Disabled": episode.DISABLED,
}
_MASK_KEYS = {key: f"_{key}" for key in (*make_info(*[None] * 5), "final_obs", "final_info")}


class SolitaireVectorEnv(gym.vector.VectorEnv):
    """`num_envs` games stepped by one compiled call. Make it with `gym.make_vec`.

    Game `i` of a batch seeded `s` plays what a single env seeded `s + i` plays.

    Arguments, beside those of `SolitaireEnv`:
        max_episode_steps: the step limit; `None` or -1 for none.
        autoreset_mode: an `AutoresetMode`, or `"NextStep"`, `"SameStep"` or `"Disabled"`.
        num_threads: how many threads share a step; it pays from a few thousand games.
        copy: False makes steps faster. Every call then returns the same read-only array of
            observations, so copy any that you keep.

    `reset` takes the options `"deal"` or `"deck"` (one for each game, or one for all) and
    `"reset_mask"` (which games to reset).
    """

    metadata = RENDER_METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        env_id: str,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = "NextStep",
        num_threads: int = 1,
        render_mode: str | None = None,
        disable_env_checker: bool | None = None,  # `make_vec` passes it on; a batch has no checker.
        copy: bool = True,
        **arguments: Any,
    ) -> None:
        mode = one_of("autoreset_mode", getattr(autoreset_mode, "value", autoreset_mode), AUTORESET)
        self._batch = batch = Batch(
            env_id, num_envs, max_episode_steps, AUTORESET[mode], num_threads, copy, **arguments
        )
        self._renderer = Renderer(batch, render_mode)
        self.autoreset_mode = AutoresetMode(mode)
        self.metadata = RENDER_METADATA | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = render_mode
        self.num_envs = batch.size
        self.layout = batch.layout
        self.single_observation_space = batch.layout.space(batch.obs_dtype)
        self.single_action_space = gym.spaces.Discrete(batch.actions)
        self.action_space = batch_space(self.single_action_space, batch.size)
        self._everyone = np.ones(batch.size, np.bool_)

    @functools.cached_property
    def observation_space(self) -> gym.Space[Array]:  # type: ignore[override]
        """Made on first use, since a `Box`'s bounds take more memory than the games do."""
        return batch_space(self.single_observation_space, self.num_envs)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, dict[str, Any]]:
        seeds = self._read_seeds(seed)
        resets = self._read_options(options)
        observations, info = self._batch.reset(self._own_seeds() if seed is None else seeds, resets)
        super().reset(seed=None if seeds[0] is None else int(seeds[0]))
        if self.render_mode == "human":
            self.render()
        return observations, _with_masks(info, self._everyone)

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        observations, rewards, terminated, truncated, arrays, final = self._batch.step(actions)
        info = _with_masks(arrays, self._everyone)
        if final is not None:
            info |= self._final_info(*final)
        if self.render_mode == "human":
            self.render()
        return observations, rewards, terminated, truncated, info

    def action_masks(self) -> Array:
        """1 for each legal action of each game, as `int8`. An ended game has none."""
        return self._batch.masks()

    def hidden_cards(self) -> Array:
        """Each game's hidden cards in place, and 0 elsewhere: for a critic, never an agent."""
        return self._batch.hidden_cards()

    def set_starts(self, starts: Any, weights: Any = None) -> None:
        """Choose what later resets draw from, automatic ones too, as in `SolitaireEnv`."""
        self._batch.set_starts(starts, weights)

    def observe(self) -> tuple[Array, dict[str, Any]]:
        """The observations and `info` of the games as they stand, such as after `restore_state`."""
        observations, info = self._batch.observe()
        return observations, _with_masks(info, self._everyone)

    def clone_state(self) -> States:
        """Every game with its hidden cards, its step count and its stream of later starts."""
        return self._batch.clone()

    def restore_state(self, states: States) -> None:
        """Put one position into each game, from a clone or a `Simulator` of the same id and rules.

        A position that the simulator made or stepped begins at step 0, and later resets of its
        game follow this env's stream.
        """
        self._batch.restore(states, [] if self._batch.started else self._own_seeds())

    def render(self) -> Any:
        frames = self._renderer.render(range(self.num_envs), self.metadata["render_fps"])
        return None if frames[0] is None else tuple(frames)

    def _own_seeds(self) -> Sequence[int | None]:
        """With no seed given: from an assigned `np_random`, or first from `np_random_seed`."""
        if self.np_random_seed == ASSIGNED:
            return self.np_random.integers(LAST_DEAL, size=self.num_envs).tolist()
        return self._read_seeds(None if self._batch.started else self.np_random_seed)

    def _read_seeds(self, seed: Any) -> Sequence[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if _is_list(seed):
            return self._one_per_game("seed", seed)
        first = whole_number("seed", seed, 0)
        return range(first, first + self.num_envs)

    def _read_options(self, options: Any) -> list[Reset]:
        read = self._batch.read_options
        if not isinstance(options, Mapping):
            return [read(options)] * self.num_envs
        shared = dict(options)
        chosen = np.asarray(shared.pop("reset_mask", self._everyone))
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise InputError(
                f"reset_mask must be {self.num_envs} booleans, not {chosen.shape} of {chosen.dtype}"
            )
        if _is_list(shared.get("deal")):
            deals = self._one_per_game("deal", shared["deal"])
            resets = [read(shared | {"deal": deal}) for deal in deals]
        elif self._is_many_decks(shared.get("deck")):
            decks = enumerate(self._one_per_game("deck", shared["deck"]))
            resets = [self._read_deck(game, shared | {"deck": deck}) for game, deck in decks]
        else:
            resets = [read(shared)] * self.num_envs
        return [reset if wanted else KEEP for reset, wanted in zip(resets, chosen, strict=True)]

    def _is_many_decks(self, deck: Any) -> bool:
        """Whether a list has decks for items: a card, or a column of cards, is far shorter."""
        half = len(self._batch.game.pack) // 2
        return _is_list(deck) and any(
            (isinstance(item, str) or _is_list(item)) and len(item) > half for item in deck
        )

    def _read_deck(self, game: int, options: dict[str, Any]) -> Reset:
        try:
            return self._batch.read_options(options)
        except InputError as error:
            raise InputError(f"game {game}: {error}") from None

    def _one_per_game(self, name: str, values: Sequence[Any]) -> Sequence[Any]:
        if len(values) != self.num_envs:
            raise InputError(f"{name} has {len(values)} values for {self.num_envs} games")
        return values

    def _final_info(
        self, games: Array, observations: Array, info: dict[str, Array]
    ) -> dict[str, Any]:
        ended = np.zeros(self.num_envs, np.bool_)
        ended[games] = True
        final_obs = np.full(self.num_envs, None, object)
        final_obs[games] = np.fromiter(observations, object, len(games))
        final_info = {}
        for key, values in info.items():
            final_info[key] = np.zeros((self.num_envs, *values.shape[1:]), values.dtype)
            final_info[key][games] = values
        final = {"final_obs": final_obs, "final_info": _with_masks(final_info, ended)}
        return _with_masks(final, ended)


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def _with_masks(info: dict[str, Any], present: Array) -> dict[str, Any]:
    """Add the `_key` array by which Gymnasium says which games have each key."""
    for key in tuple(info):
        info[_MASK_KEYS[key]] = present.copy()
    return info
