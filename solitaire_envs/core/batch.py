"""Games side by side in one array: what the adapters share."""

import functools
import secrets
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

import gymnasium as gym
import numpy as np

from solitaire_envs.cards import Cards
from solitaire_envs.checks.arguments import (
    TEST_DEALS,
    deal_number,
    deal_numbers,
    deal_range,
    finite_number,
    flag,
    one_of,
    one_per_game,
    warn_of_test_deals,
    whole_number,
)
from solitaire_envs.core import episode
from solitaire_envs.core.episode import Games
from solitaire_envs.core.hidden import hidden_cards
from solitaire_envs.core.starts import WeightedStart, weighted
from solitaire_envs.core.states import (
    States,
    episodes_in,
    kind_of,
    memory_of,
    nodes_in,
    packed,
    unpacked,
)
from solitaire_envs.core.threads import run_shared
from solitaire_envs.errors import InputError
from solitaire_envs.formats.decks import parse_deck
from solitaire_envs.game import Array
from solitaire_envs.registry.ids import bare_id, load_game

MAX_GAMES = 2**20
MAX_THREADS = 256
MAX_STEPS = 2**63 - 1
ASSIGNED = -1  # Gymnasium's `np_random_seed` once a generator has been assigned to `np_random`.
# Minari adds an option of its own to every reset.
RESET_OPTIONS = ("deal", "deck", "minari_autoseed")
ATTACHED = {
    *("kind", "episodes", "games", "kernels", "advance_one"),
    *("_finals", "_resets", "_reused", "_is_current"),
}
NO_FLOATS = np.empty((0, 0), np.float32)


class Reset(NamedTuple):
    """How one game is reset."""

    kind: int  # `episode.DRAW`, `DEAL`, `DECK` or `KEEP`.
    deal: int = episode.NO_DEAL
    deck: Cards | None = None


DRAW, KEEP = Reset(episode.DRAW), Reset(episode.KEEP)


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


@functools.cache
def _keep_freed_memory() -> None:
    """Spare each step the page faults of fresh memory, which can triple its time.

    glibc hands freed memory back to the system once there is twice as much as the largest block
    that it has yet unmapped (mallopt(3)). This block is never touched, and costs nothing elsewhere.
    """
    np.empty(30_000_000, np.uint8)


class Batch:
    """Checks all input before the compiled code sees it, so an error changes no game."""

    def __init__(
        self,
        env_id: str,
        size: int,
        max_episode_steps: int | None,
        autoreset: int,
        num_threads: int,
        copy: bool = True,
        /,
        *,
        obs_type: str = "features",
        obs_dtype: str | None = None,
        open_cards: bool = False,
        deals: str | tuple[int, int] = "train",
        on_illegal: str = "ignore",
        illegal_reward: float = -1.0,
        **game_arguments: Any,
    ) -> None:
        self.env_id = bare_id(env_id)
        self.size = whole_number("the number of envs", size, 1, MAX_GAMES)
        self.num_threads = whole_number("num_threads", num_threads, 1, MAX_THREADS)
        self.copy = flag("copy", copy)
        self.game = load_game(env_id, **game_arguments)
        self.obs_type = obs_type
        self.open_cards = flag("open_cards", open_cards)
        self.layout = self.game.layout(obs_type, self.open_cards)
        if obs_dtype is None:  # Wrappers that normalise store their results in the space's type.
            obs_dtype = "float32" if obs_type == "features" else "int8"
        self.obs_dtype = np.dtype(one_of("obs_dtype", obs_dtype, ("int8", "float32"))).type
        self.actions = self.game.actions

        self.settings = np.zeros(1, episode.settings_dtype(self.game))
        settings = self.settings[0]
        settings["first_deal"], settings["deal_count"] = deal_range(deals)
        settings["illegal_reward"] = finite_number("illegal_reward", illegal_reward)
        on_illegal = one_of("on_illegal", on_illegal, ("ignore", "raise"))
        settings["raise_on_illegal"] = on_illegal == "raise"
        settings["max_steps"] = (
            MAX_STEPS
            if max_episode_steps in (None, -1)  # Gymnasium's two ways to say "no limit".
            else whole_number("max_episode_steps", max_episode_steps, 1, MAX_STEPS)
        )
        settings["autoreset"] = autoreset
        settings["pack"] = self.game.pack
        settings["game"] = self.game.settings

        # Bytes, because NumPy copies and pickles records without their padding.
        self.memory = np.zeros((self.size, episode.episode_dtype(self.game).itemsize), np.uint8)
        self._final_rows = self.size if autoreset == episode.SAME_STEP else 0
        self._starts, self._positions = WeightedStart.zeros(0), self.memory[:0].copy()
        self.started = False
        self._attach()

    def _attach(self) -> None:
        """Make what a copy cannot carry over: views, compiled code and scratch buffers."""
        self.kind = kind_of(self.env_id, self.game)
        self.episodes = episodes_in(self.kind, self.memory)
        self.settings = self.settings.view(episode.settings_dtype(self.game))
        self._resets = np.zeros(self.size, episode.reset_dtype(self.game))
        positions = episodes_in(self.kind, self._positions)
        self.games = Games(
            self.episodes,
            self._resets,
            self.settings,
            self._starts.view(WeightedStart.dtype),
            positions,
        )
        reused = None if self.copy else self.obs_dtype
        self.kernels = episode.kernels_for(
            self.game, self.obs_type, self.open_cards, reused, self.kind.packing
        )
        self._reused = None if self.copy else self._read_only_observations()
        self._is_current = False  # Whether the reused observations are those of the games.
        _keep_freed_memory()
        self.advance_one: Any = self.kernels.advance_one
        self._finals = np.empty(
            self._final_rows, episode.final_dtype(self.layout.size, self.actions)
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ATTACHED}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for name in ("memory", "settings", "_starts", "_positions"):
            setattr(self, name, state[name].copy())  # Unpickled memory may be shared or read-only.
        self._attach()

    def read_options(self, options: Mapping[str, Any] | None) -> Reset:
        """One game's reset options, checked."""
        if options is None:
            return DRAW
        if not isinstance(options, Mapping):
            raise InputError(f"options must be a dict, not {options!r}")
        for name in options:
            if name not in RESET_OPTIONS:
                raise InputError(f"unknown reset option {name!r}; use 'deal' or 'deck'")
        if "deal" in options and "deck" in options:
            raise InputError("options has both 'deal' and 'deck'; give one of them")
        if "deck" in options:
            deck = parse_deck(self.env_id, options["deck"], self.game.pack)
            return Reset(episode.DECK, deck=deck)
        return Reset(episode.DEAL, deal_number(options["deal"])) if "deal" in options else DRAW

    def prepare(self, index: int, seed: int | None, reset: Reset) -> None:
        """Hand one game the seed and the kind of its coming reset."""
        if seed is None and not self.started:
            seed = secrets.randbits(64)
        if seed is not None and reset is not KEEP:
            self.episodes[index]["stream"] = seed % 2**64
        if reset is not DRAW:
            kind, deal, deck = reset
            self._resets[index] = deal, kind, 0 if deck is None else deck

    def restart(self) -> None:
        self._is_current = False
        self.kernels.restart(self.games[:])
        self.started = True

    def reset(
        self, seeds: Sequence[int | None], resets: Sequence[Reset]
    ) -> tuple[Array, dict[str, Array]]:
        if not self.started and any(reset is KEEP for reset in resets):
            raise gym.error.ResetNeeded("the first reset must reset every game")
        seeds = [read_seed(seed) for seed in seeds]
        for index, (seed, reset) in enumerate(zip(seeds, resets, strict=True)):
            self.prepare(index, seed, reset)
        self.restart()
        return self.observe()

    def observe(self) -> tuple[Array, dict[str, Array]]:
        self.require_started()
        outcome = self._advance(False, np.empty(0, np.int64))
        return outcome.observations, outcome.info

    def set_starts(self, starts: Any, weights: Any) -> None:
        positions = self.memory[:0]
        if starts is None:
            if weights is not None:
                raise InputError("weights need starts; set_starts(None) goes back to deals")
            chosen, of_test_deal = WeightedStart.zeros(0), np.zeros(0, np.bool_)
        elif isinstance(starts, States):
            positions = unpacked(self.kind, starts)
            if (over := np.flatnonzero(starts.over)).size:
                raise InputError(
                    f"start {over[0]} is a game that has ended; use starts[~starts.over]"
                )
            episodes = episodes_in(self.kind, positions)
            chosen, of_test_deal = weighted(episodes["deal"], weights), episodes["of_test_deal"]
        else:
            chosen = weighted(deal_numbers("starts", starts), weights)
            of_test_deal = chosen["deal"] < TEST_DEALS
        if of_test_deal.any():
            warn_of_test_deals("set_starts")
        self._starts, self._positions = chosen, positions.copy()
        self.games = self.games._replace(
            starts=chosen, positions=episodes_in(self.kind, self._positions)
        )

    def clone(self) -> States:
        self.require_started()
        states = packed(self.kind, self.memory)
        nodes_in(self.kind, memory_of(self.kind, states))["cloned"] = True
        return states

    def restore(self, states: States, seeds: Sequence[int | None]) -> None:
        """A position that is no clone keeps its game's stream, or takes a seed if there is none."""
        memory = unpacked(self.kind, states)
        if len(memory) != self.size:
            raise InputError(f"states has {len(memory)} positions for {self.size} games")
        for index, seed in enumerate(seeds):
            self.prepare(index, seed, DRAW)
        streams = self.episodes["stream"].copy()
        self._is_current = False
        self.memory[:] = memory
        np.copyto(self.episodes["stream"], streams, where=~self.episodes["cloned"])
        self.started = True

    def masks(self) -> Array:
        self.require_started()
        return self.episodes["game"]["legal"].copy()

    def hidden_cards(self) -> Cards:
        self.require_started()
        return hidden_cards(self.game, self.episodes)

    def step(self, given: Any) -> Step:
        self.require_started()
        given = one_per_game("actions", given, self.size)
        actions = given.astype(np.int64)
        index = episode.first_refused(self.episodes, self.settings, actions)
        if index >= 0:
            self.refuse(index, int(given[index]))
        return self._advance(True, actions)

    def new_observations(self, count: int) -> tuple[Array, tuple[Array, Array]]:
        """An array for so many, and the `values` and `floats` by which compiled code fills it."""
        size = self.layout.size
        if self.obs_dtype is np.int8:
            values = np.empty((count, size), np.int8)
            return values, (values, NO_FLOATS)
        floats = np.empty((count, size), np.float32)
        return floats, (np.empty((episode.SCRATCH_ROWS * self.num_threads, size), np.int8), floats)

    def _read_only_observations(self) -> tuple[Array, tuple[Array, Array]]:
        """A step rewrites only a part of them, so a caller's change would last."""
        observations, outputs = self.new_observations(self.size)
        shown = observations.view()
        shown.flags.writeable = False
        return shown, outputs

    def _advance(self, stepping: bool, actions: Array) -> Step:
        size = self.size
        observations, outputs = self._reused or self.new_observations(size)
        report = (  # The arrays of an `episode.Report`.
            *outputs,
            masks := np.empty((size, self.actions), np.int8),
            rewards := np.empty(size),
            terminated := np.empty(size, np.bool_),
            truncated := np.empty(size, np.bool_),
            scores := np.empty(size, np.int64),
            successes := np.empty(size, np.bool_),
            deals := np.empty(size, np.int64),
            illegal := np.empty(size, np.bool_),
        )
        is_current, self._is_current = self._is_current and stepping, False  # Ctrl-C may stop it.
        arguments = self.games[:], stepping, is_current, actions, report, self._finals
        restarts = run_shared(self.kernels.advance_batch, size, self.num_threads, arguments)
        self._is_current = not self.copy
        final = self._final(np.flatnonzero(terminated | truncated)) if restarts else None
        info = make_info(masks, scores, successes, deals, illegal)
        return Step(observations, rewards, terminated, truncated, info, final)

    def _final(self, ended: Array) -> tuple[Array, Array, dict[str, Array]]:
        names = "observation", "mask", "score", "success", "deal", "illegal"
        observations, *info = (self._finals[name][ended] for name in names)
        return ended, observations.astype(self.obs_dtype, copy=False), make_info(*info)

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
