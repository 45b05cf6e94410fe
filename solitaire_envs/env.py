"""The Gymnasium `Env` of every game."""

import operator
import zlib
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from solitaire_envs import episode
from solitaire_envs.arguments import LAST_DEAL, whole_number
from solitaire_envs.batch import Batch, make_info
from solitaire_envs.deals import shuffled
from solitaire_envs.episode import Array
from solitaire_envs.rendering import RENDER_METADATA, Renderer


class State(NamedTuple):
    """A clone of a game, hidden cards included. It suits a search, not storage across versions."""

    rules: str
    content: bytes
    checksum: int


class SolitaireEnv(gym.Env[Array, Any]):
    """One game of the registered id `env_id`. Make it with `gym.make`.

    Actions are `Discrete`, and the legal ones are in `info["action_mask"]` and `action_masks()`.
    Observations are a flat `int8` `Box` whose fields `layout` names. The game's own module
    describes its actions, rewards and ending.

    Arguments:
        obs_type: `"features"` or `"cards"`.
        deals: where resets draw from: `"train"`, `"validation"`, `"test"` or `(first, count)`.
        on_illegal: `"ignore"` keeps the position and pays `illegal_reward` (-1); or `"raise"`.
        render_mode: `None`, `"ansi"`, `"human"` or `"rgb_array"`.
        Any other goes to the game: `reward` and, in Spider, `no_repeats` and `deal_on_empty`.

    `reset` takes the option `"deal"`, a number, or `"deck"`, the cards in dealing order.
    """

    metadata = RENDER_METADATA

    def __init__(self, env_id: str, render_mode: str | None = None, **arguments: Any) -> None:
        self._batch = batch = Batch(env_id, 1, None, episode.DISABLED, 1, **arguments)
        self._renderer = Renderer(batch, render_mode)
        self._rules = " ".join([batch.env_id, *(f"{k}={v}" for k, v in batch.game.rules.items())])
        self.metadata = dict(RENDER_METADATA)  # Vector envs write into their first env's metadata.
        self.render_mode = render_mode
        self.layout = batch.layout
        self.observation_space = batch.layout.space()
        self.action_space = gym.spaces.Discrete(batch.actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        shown = self._batch.reset([seed], [self._batch.read_options(options)])
        super().reset(seed=None if seed is None else int(seed))
        if self.render_mode == "human":
            self.render()
        return _only_game(*shown)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        batch = self._batch
        if type(action) is not np.int64 and not (type(action) is int and 0 <= action < LAST_DEAL):
            action = whole_number("the action", action, 0, batch.actions - 1)
        if not batch.started:
            batch.require_started()
        action = operator.index(action)
        observation = np.empty(batch.layout.size, np.int8)
        mask = np.empty(batch.actions, np.int8)
        refused, reward, terminated, score, success, deal, illegal = batch.kernels.step_one(
            batch.episodes, batch.settings, action, observation, mask
        )
        if refused:
            batch.refuse(0, action)
        if self.render_mode == "human":
            self.render()
        return (
            observation,
            reward,
            terminated,
            False,
            make_info(mask, score, success, deal, illegal),
        )

    def action_masks(self) -> Array:
        """1 for each legal action, as `int8`. An ended game has none."""
        return self._batch.masks()[0]

    def observe(self) -> tuple[Array, dict[str, Any]]:
        """The observation and `info` of the game as it stands, such as after `restore_state`."""
        return _only_game(*self._batch.observe())

    def render(self) -> Any:
        return self._renderer.render([0], self.metadata["render_fps"])[0]

    def clone_state(self) -> State:
        """The game and the stream of later deals, without the step count of `TimeLimit`.

        A clone holds the hidden cards. A fair search calls `resample_hidden` after each restore.
        """
        self._batch.require_started()
        content = self._batch.memory.tobytes()
        return State(self._rules, content, zlib.crc32(content))

    def restore_state(self, state: State) -> None:
        """Go back to a clone from an env of the same id and rules."""
        if not isinstance(state, State):
            raise ValueError(f"state must come from clone_state(), not be {type(state).__name__}")
        rules, content, checksum = state
        if rules != self._rules:
            raise ValueError(f"this state is of {rules}, but the env is {self._rules}")
        memory = self._batch.memory
        whole = type(content) is bytes and len(content) == memory.size
        if not whole or zlib.crc32(content) != checksum:
            raise ValueError("this state is damaged: its content does not match its checksum")
        memory.data.cast("B")[:] = content
        self._batch.started = True

    def resample_hidden(self, seed: int | None = None) -> None:
        """Reshuffle the cards that the player has not seen. `info["deal"]` is -1 from then on."""
        self._batch.require_started()
        if seed is None:
            seed = int(self.np_random.integers(LAST_DEAL))
        seed = whole_number("seed", seed, 0) % (LAST_DEAL + 1)
        current = self._batch.episodes[0]
        places = self._batch.game.unseen(current["game"])
        # Sorted first, so that the outcome says nothing of the true order.
        cards = shuffled(np.sort(np.concatenate(places)), seed)
        for place in places:
            place[:], cards = cards[: len(place)], cards[len(place) :]
        current["deal"] = episode.GIVEN_DECK


def _only_game(observations: Array, info: dict[str, Array]) -> tuple[Array, dict[str, Any]]:
    return observations[0], {
        key: values[0] if values.ndim > 1 else values.item() for key, values in info.items()
    }
