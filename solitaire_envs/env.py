"""The Gymnasium `Env` of every game."""

import zlib
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from solitaire_envs.checks.arguments import LAST_DEAL, whole_number
from solitaire_envs.core import episode
from solitaire_envs.core.batch import ASSIGNED, Batch, make_info, read_seed
from solitaire_envs.core.hidden import reshuffle
from solitaire_envs.core.rendering import RENDER_METADATA, Renderer
from solitaire_envs.errors import InputError
from solitaire_envs.game import Array

INT8 = np.dtype(np.int8)  # Looked up once, since a step takes only a few microseconds.


class State(NamedTuple):
    """A clone of a game, hidden cards included. It suits a search, not storage across versions."""

    rules: str
    content: bytes
    checksum: int


class SolitaireEnv(gym.Env[Array, Any]):
    """One game of the registered id `env_id`. Make it with `gym.make`.

    Actions are `Discrete`, and the legal ones are in `info["action_mask"]` and `action_masks()`.
    Observations are a flat `Box` whose fields `layout` names. The game's own module
    describes its actions, rewards and ending.

    Arguments:
        obs_type: `"features"` or `"cards"`.
        obs_dtype: `"float32"` or `"int8"`; unless given, the first for `"features"` alone.
        open_cards: add `hidden_cards()` to the observation, as its last field `hidden`.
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
        self.metadata = dict(RENDER_METADATA)  # Vector envs write into their first env's metadata.
        self.render_mode = render_mode
        self.layout = batch.layout
        self.observation_space = batch.layout.space(batch.obs_dtype)
        self.action_space = gym.spaces.Discrete(batch.actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        seed, reset = read_seed(seed), self._batch.read_options(options)
        super().reset(seed=seed)
        if seed is None and self.np_random_seed == ASSIGNED:
            seed = int(self.np_random.integers(LAST_DEAL))
        elif seed is None and not self._batch.started:
            seed = self.np_random_seed
        self._batch.prepare(0, seed, reset)
        self._batch.restart()
        outcome = self._report()
        if self.render_mode == "human":
            self.render()
        return outcome

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        batch = self._batch
        if type(action) is np.int64:
            action = int(action)
        if type(action) is not int or not 0 <= action < batch.actions:
            action = whole_number("the action", action, 0, batch.actions - 1)
        if not batch.started:  # Tested here too, to spare each step a call.
            batch.require_started()
        outcome = self._advance(True, action)
        if self.render_mode == "human":
            self.render()
        return outcome

    def _report(self) -> tuple[Array, dict[str, Any]]:
        observation, _, _, _, info = self._advance(False, 0)
        # The code is loaded now, so steps can go straight to numba, which saves a tenth.
        entry: Any = self._batch.kernels.advance_one
        self._batch.advance_one = entry.dispatcher
        return observation, info

    def _advance(
        self, stepping: bool, action: int
    ) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        batch = self._batch
        observation: Array = np.empty(batch.layout.size, INT8)
        mask = np.empty(batch.actions, INT8)
        refused, reward, terminated, score, success, deal, illegal = batch.advance_one(
            batch.episodes, batch.settings, stepping, action, observation, mask
        )
        if refused:
            batch.refuse(0, action)
        if batch.obs_dtype is not INT8.type:
            observation = observation.astype(batch.obs_dtype)
        info = make_info(mask, score, success, deal, illegal)
        return observation, reward, terminated, False, info

    def action_masks(self) -> Array:
        """1 for each legal action, as `int8`. An ended game has none."""
        return self._batch.masks()[0]

    def hidden_cards(self) -> Array:
        """The hidden cards' codes in place, and 0 elsewhere: for a critic, never an agent."""
        return self._batch.hidden_cards()[0]

    def set_starts(self, starts: Any, weights: Any = None) -> None:
        """Choose what later resets draw from, by the env's own seeded stream.

        Args:
            starts: deal numbers, or `States` of running games; `None` goes back to `deals`.
            weights: how likely each start is, on any scale. All are as likely without it.
        """
        self._batch.set_starts(starts, weights)

    def observe(self) -> tuple[Array, dict[str, Any]]:
        """The observation and `info` of the game as it stands, such as after `restore_state`."""
        self._batch.require_started()
        return self._report()

    def render(self) -> Any:
        return self._renderer.render([0], self.metadata["render_fps"])[0]

    def board(self, rows: int | None = None, counts_from: int = 0) -> Any:
        """The board as a rich `Text`, in any render mode; a tall one is folded into `rows`."""
        return self._renderer.text(0, rows, counts_from)

    def clone_state(self) -> State:
        """The game and the stream of later deals, without the step count of `TimeLimit`.

        A clone holds the hidden cards. A fair search calls `resample_hidden` after each restore.
        """
        self._batch.require_started()
        content = self._batch.memory.tobytes()
        return State(self._batch.kind.rules, content, zlib.crc32(content))

    def restore_state(self, state: State) -> None:
        """Go back to a clone from an env of the same id and rules."""
        if not isinstance(state, State):
            raise InputError(f"state must come from clone_state(), not be {type(state).__name__}")
        rules, content, checksum = state
        if rules != self._batch.kind.rules:
            raise InputError(f"this state is of {rules}, but the env is {self._batch.kind.rules}")
        memory = self._batch.memory
        whole = type(content) is bytes and len(content) == memory.size
        if not whole or zlib.crc32(content) != checksum:
            raise InputError("this state is damaged: its content does not match its checksum")
        memory.data.cast("B")[:] = content
        self._batch.started = True

    def resample_hidden(self, seed: int | None = None) -> None:
        """Reshuffle the cards that the player has not seen. `info["deal"]` is -1 from then on."""
        self._batch.require_started()
        if seed is None:
            seed = int(self.np_random.integers(LAST_DEAL))
        seed = whole_number("seed", seed, 0) % (LAST_DEAL + 1)
        current = self._batch.episodes[0]
        reshuffle(self._batch.game, current["game"], seed)
        current["deal"] = episode.NO_DEAL
