"""Games side by side in one array: what all three adapters share."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

import gymnasium as gym
import numpy as np

from solitaire_envs.cards import Cards
from solitaire_envs.core import episode
from solitaire_envs.core.arguments import (
    deal_number,
    deal_range,
    finite_number,
    flag,
    one_of,
    whole_number,
)
from solitaire_envs.core.episode import Array
from solitaire_envs.core.hidden import hidden_cards
from solitaire_envs.core.threads import run_shared
from solitaire_envs.decks import parse_deck
from solitaire_envs.errors import InputError
from solitaire_envs.registry import bare_id, load_game

MAX_GAMES = 2**20
MAX_THREADS = 256
# Minari adds an option of its own to every reset.
RESET_OPTIONS = ("deal", "deck", "minari_autoseed")


class Start(NamedTuple):
    """How one game is reset: a deal number or one of the stand-ins in `episode`."""

    deal: int
    deck: Cards | None = None


class Step(NamedTuple):
    observations: Array
    rewards: Array
    terminated: Array
    truncated: Array
    info: dict[str, Array]
    # Same-step autoreset only: the games that ended, and their last observations and info.
    final: tuple[Array, Array, dict[str, Array]] | None


def read_seed(seed: Any) -> int | None:
    return None if seed is None else whole_number("seed", seed, 0)


def make_info(mask: Any, score: Any, success: Any, deal: Any, illegal: Any) -> dict[str, Any]:
    return {
        "action_mask": mask,
        "score": score,
        "is_success": success,
        "deal": deal,
        "illegal": illegal,
    }


class Batch:
    """Checks all input before the compiled code sees it, so an error changes no game."""

    def __init__(
        self,
        env_id: str,
        size: int,
        max_episode_steps: int | None,
        autoreset: int,
        num_threads: int,
        /,
        *,
        obs_type: str = "features",
        open_cards: bool = False,
        deals: str | tuple[int, int] = "train",
        on_illegal: str = "ignore",
        illegal_reward: float = -1.0,
        **game_arguments: Any,
    ) -> None:
        self.env_id = bare_id(env_id)
        self.size = whole_number("the number of envs", size, 1, MAX_GAMES)
        self.num_threads = whole_number("num_threads", num_threads, 1, MAX_THREADS)
        self.game = load_game(env_id, **game_arguments)
        self.obs_type = obs_type
        self.layout = self.game.layout(obs_type, flag("open_cards", open_cards))
        self.actions = self.game.actions

        self.settings = np.zeros(1, episode.settings_dtype(self.game))
        settings = self.settings[0]
        settings["first_deal"], settings["deal_count"] = deal_range(deals)
        settings["illegal_reward"] = finite_number("illegal_reward", illegal_reward)
        on_illegal = one_of("on_illegal", on_illegal, ("ignore", "raise"))
        settings["raise_on_illegal"] = on_illegal == "raise"
        settings["max_steps"] = (
            episode.NO_STEP_LIMIT
            if max_episode_steps in (None, episode.NO_STEP_LIMIT)
            else whole_number("max_episode_steps", max_episode_steps, 1, 2**63 - 1)
        )
        settings["autoreset"] = autoreset
        settings["pack"] = self.game.pack
        settings["game"] = self.game.settings

        # Bytes, because NumPy copies and pickles records without their padding.
        self.memory = np.zeros((self.size, episode.episode_dtype(self.game).itemsize), np.uint8)
        self._final_rows = self.size if autoreset == episode.SAME_STEP else 0
        self.started = False
        self._attach()

    def _attach(self) -> None:
        """Make what a copy cannot carry over: views, compiled code and scratch space."""
        self.episodes = self.memory.view(episode.episode_dtype(self.game)).reshape(-1)
        self.settings = self.settings.view(episode.settings_dtype(self.game))
        observation = self.game.observations[self.obs_type]
        self.kernels = episode.kernels_for(
            self.game.start, self.game.step, observation, self.game.hidden
        )
        self._final_observations = np.empty((self._final_rows, self.layout.size), np.int8)
        self._final_masks = np.empty((self._final_rows, self.actions), np.int8)

    def __getstate__(self) -> dict[str, Any]:
        attached = ("episodes", "kernels", "_final_observations", "_final_masks")
        return {name: value for name, value in vars(self).items() if name not in attached}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.memory = self.memory.copy()  # Unpickled memory may be shared or read-only.
        self._attach()

    def read_options(self, options: Mapping[str, Any] | None) -> Start:
        """One game's reset options, checked."""
        if options is None:
            return Start(episode.NEXT_DEAL)
        if not isinstance(options, Mapping):
            raise InputError(f"options must be a dict, not {options!r}")
        for name in options:
            if name not in RESET_OPTIONS:
                raise InputError(f"unknown reset option {name!r}; use 'deal' or 'deck'")
        if "deal" in options and "deck" in options:
            raise InputError("options has both 'deal' and 'deck'; give one of them")
        if "deck" in options:
            deck = parse_deck(self.env_id, options["deck"], self.game.pack)
            return Start(episode.GIVEN_DECK, deck)
        return Start(deal_number(options["deal"]) if "deal" in options else episode.NEXT_DEAL)

    def prepare(self, index: int, seed: int | None, start: Start) -> None:
        """Hand one game the seed and deck of its coming reset."""
        if seed is None and not self.started:
            seed = secrets.randbits(64)
        if seed is not None and start.deal != episode.CARRY_ON:
            self.episodes[index]["stream"] = seed % 2**64
        if start.deck is not None:
            self.episodes[index]["deck"] = start.deck

    def reset(
        self, seeds: Sequence[int | None], starts: Sequence[Start]
    ) -> tuple[Array, dict[str, Array]]:
        deals = np.array([start.deal for start in starts], np.int64)
        if not self.started and (deals == episode.CARRY_ON).any():
            raise gym.error.ResetNeeded("the first reset must reset every game")
        seeds = [read_seed(seed) for seed in seeds]
        for index, (seed, start) in enumerate(zip(seeds, starts, strict=True)):
            self.prepare(index, seed, start)
        outcome = self._advance(deals, resetting=True)
        self.started = True
        return outcome.observations, outcome.info

    def masks(self) -> Array:
        self.require_started()
        return self.episodes["game"]["legal"].copy()

    def hidden_cards(self) -> Cards:
        self.require_started()
        return hidden_cards(self.game, self.episodes)

    def step(self, actions: Any) -> Step:
        return self._advance(self._read_actions(actions), resetting=False)

    def _advance(self, deals_or_actions: Array, resetting: bool) -> Step:
        size = self.size
        observations = np.empty((size, self.layout.size), np.int8)
        masks = np.empty((size, self.actions), np.int8)
        rewards = np.empty(size)
        flags = np.empty((episode.FLAG_ROWS, size), np.bool_)
        numbers = np.empty((episode.NUMBER_ROWS, size), np.int64)
        arguments = (
            *(self.episodes, self.settings, resetting, deals_or_actions),
            *(observations, masks, rewards, flags, numbers),
            *(self._final_observations, self._final_masks),
        )
        restarts = run_shared(self.kernels.advance_batch, size, self.num_threads, arguments)

        terminated, truncated = flags[episode.TERMINATED], flags[episode.TRUNCATED]
        final = None
        if restarts:
            ended = np.flatnonzero(terminated | truncated)
            final_info = make_info(
                self._final_masks[ended],
                numbers[episode.FINAL_SCORE, ended],
                flags[episode.FINAL_SUCCESS, ended],
                numbers[episode.FINAL_DEAL, ended],
                flags[episode.FINAL_ILLEGAL, ended],
            )
            final = ended, self._final_observations[ended], final_info
        info = make_info(
            masks,
            numbers[episode.SCORE],
            flags[episode.SUCCESS],
            numbers[episode.DEAL],
            flags[episode.ILLEGAL],
        )
        return Step(observations, rewards, terminated, truncated, info, final)

    def _read_actions(self, given: Any) -> Array:
        self.require_started()
        actions = np.asarray(given)
        if actions.shape != (self.size,):
            raise InputError(f"actions must have shape ({self.size},), not {actions.shape}")
        if actions.dtype.kind not in "iu":
            raise InputError(f"actions must be whole numbers, not {actions.dtype}")
        checked = actions.astype(np.int64)
        index = episode.first_refused(self.episodes, self.settings, checked)
        if index >= 0:
            self.refuse(index, int(actions[index]))
        return checked

    def refuse(self, index: int, action: int) -> NoReturn:
        """Say why `episode.is_refused` refused an action."""
        game = "the game" if self.size == 1 else f"game {index}"
        whole_number(f"the action for {game}", action, 0, self.actions - 1)
        if self.episodes[index]["ended"]:
            raise gym.error.ResetNeeded(f"{game} has ended; reset it before the next step")
        raise InputError(f"action {action} is illegal in {game}; see info['action_mask']")

    def require_started(self) -> None:
        if not self.started:
            raise gym.error.ResetNeeded("no game has been dealt yet; call reset() first")
