"""What an episode adds to any game: the next start, illegal actions, the step limit, autoreset."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from solitaire_envs.cards import Cards
from solitaire_envs.checks.arguments import TEST_DEALS
from solitaire_envs.compiled import (
    Record,
    Records,
    as_record,
    copy,
    copy_record,
    draw_below,
    entry,
    field,
    fill,
    kernel,
    merged_kernel,
    prefetch,
    record,
    shuffle,
    varies,
)
from solitaire_envs.core.packing import Packing, unpack
from solitaire_envs.core.starts import pick
from solitaire_envs.core.threads import Stretches, claim
from solitaire_envs.game import (
    Array,
    Game,
    GameSettings,
    GameState,
    Observation,
    Start,
    Step,
    Write,
)

Arrays = tuple[Any, ...]

NO_DEAL = -1  # `info["deal"]` of a game whose cards are not those of a numbered deal.
# What a reset does with one game: draw its start, lay out a deal or a deck, or leave it be.
DRAW, DEAL, DECK, KEEP = range(4)
NEXT_STEP, SAME_STEP, DISABLED = range(3)
CACHE_LINE = 64
SCRATCH_ROWS = 2  # For each thread. It writes in the first, so that no two share a cache line.


class Episode(Record):
    stream: np.uint64 = field(np.uint64)  # SplitMix64 state that picks the starts.
    deal: int = field(np.int64)  # Its number, or `NO_DEAL`.
    steps: int = field(np.int64)
    ended: bool = field(np.bool_)  # The game is over or, in a batch, out of steps.
    cloned: bool = field(np.bool_)  # In `States`: `stream` and `steps` are those of an env.
    of_test_deal: bool = field(np.bool_)  # It outlasts `deal`, which redrawn hidden cards erase.
    game: GameState = varies()


class NextReset(Record):
    deal: int = field(np.int64)
    kind: int = field(np.int8)  # It goes back to `DRAW` once used.
    deck: Cards = varies()  # Also room to shuffle.


class BatchSettings(Record):
    """The env's arguments."""

    first_deal: int = field(np.int64)
    deal_count: np.uint64 = field(np.uint64)
    illegal_reward: float = field(np.float64)
    raise_on_illegal: bool = field(np.bool_)
    max_steps: int = field(np.int64)
    autoreset: int = field(np.int8)
    pack: Cards = varies()  # The unshuffled deck.
    game: GameSettings = varies()


class Final(Record):
    """The last observation and `info` of a game that began again in the same step."""

    score: int = field(np.int64)
    deal: int = field(np.int64)
    success: bool = field(np.bool_)
    illegal: bool = field(np.bool_)
    mask: Array = varies()
    observation: Array = varies()


def episode_dtype(game: Game) -> np.dtype:
    return Episode.dtype_with(game=game.state)


def reset_dtype(game: Game) -> np.dtype:
    return NextReset.dtype_with(deck=field(np.int8, len(game.pack)))


def settings_dtype(game: Game) -> np.dtype:
    return BatchSettings.dtype_with(pack=field(np.int8, len(game.pack)), game=game.settings.dtype)


def final_dtype(observation: int, actions: int) -> np.dtype:
    return Final.dtype_with(mask=field(np.int8, actions), observation=field(np.int8, observation))


# These two cross into compiled code as plain tuples, which numba takes several times as fast.
class Games(NamedTuple):
    """A batch's own arrays."""

    episodes: Records[Episode]
    resets: Records[NextReset]
    settings: Records[BatchSettings]  # One record.
    starts: Array  # The records of `set_starts`; with none, deals come from the settings' range.
    positions: Records[Episode]  # One for each start, if the starts are positions.


class Report(NamedTuple):
    """What a step gives back, with a row for each game."""

    values: Array  # The observations as `int8`, or else room to write them in,
    floats: Array  # and then here as `float32`.
    masks: Array
    rewards: Array
    terminated: Array
    truncated: Array
    scores: Array
    successes: Array
    deals: Array
    illegal: Array


@merged_kernel
def begin(start: Start, games: Games, index: int) -> None:
    """Start a game anew, as its reset says."""
    episode, reset, settings = games.episodes[index], games.resets[index], games.settings[0]
    kind, reset.kind = reset.kind, DRAW
    if kind == KEEP:
        return
    chosen = 0
    if kind != DRAW:
        episode.deal = reset.deal
    elif len(games.starts) > 0:
        episode.stream, chosen = pick(games.starts, episode.stream)
        episode.deal = games.starts[chosen].deal
    else:
        episode.stream, offset = draw_below(episode.stream, settings.deal_count)
        episode.deal = settings.first_deal + offset

    if kind == DRAW and len(games.positions) > 0:
        copy_record(games.positions[chosen].game, episode.game)
        episode.of_test_deal = games.positions[chosen].of_test_deal
    else:
        episode.of_test_deal = 0 <= episode.deal < TEST_DEALS
        if kind != DECK:
            copy(settings.pack, reset.deck)
            shuffle(reset.deck, episode.deal)
        start(episode.game, reset.deck, settings.game)
    episode.steps = 0
    episode.ended = episode.game.over


@merged_kernel
def take_turn(
    step: Step, episode: Episode, settings: BatchSettings, action: int
) -> tuple[float, bool]:
    """The reward, and whether the action was illegal."""
    episode.steps += 1
    if not episode.game.legal[action]:
        return settings.illegal_reward, True
    reward = step(episode.game, action, settings.game)
    episode.ended = episode.game.over
    return reward, False


@merged_kernel
def observe(
    write: Write,
    write_hidden: Write | None,
    layout: np.dtype,
    size: int,
    state: GameState,
    values: Array,
) -> None:
    """Write an observation. Any values past the layout's `size` are for open cards."""
    fill(values, 0)
    write(state, as_record(values, layout))
    if write_hidden is not None:
        write_hidden(state, values[size:])


@kernel
def is_refused(episode: Episode, settings: BatchSettings, action: int) -> bool:
    """Whether the action must raise an error, which the adapters then word."""
    if not 0 <= action < len(episode.game.legal):
        return True
    if settings.autoreset == DISABLED and episode.ended:
        return True
    return settings.raise_on_illegal and not episode.ended and not episode.game.legal[action]


@entry
def first_refused(episodes: Array, settings: Array, actions: Array) -> int:
    """The first game whose action must raise an error, or -1."""
    for index in range(len(episodes)):
        if is_refused(episodes[index], settings[0], actions[index]):
            return index
    return -1


class Kernels(NamedTuple):
    """The compiled calls of one game and observation type. Each compiles when first called.

    They close over constants and module-level functions alone: numba's cache pickles a closure for
    its key, and any other function pickles differently in each process.
    """

    restart: Callable[[Arrays], None]
    advance_one: Callable[..., tuple[bool, float, bool, int, bool, int, bool]]
    advance_batch: Callable[..., int]
    observe_nodes: Callable[..., None]


def kernels_for(
    game: Game, obs_type: str, open_cards: bool, reused: type | None, packing: Packing
) -> Kernels:
    """`reused` is the type of a batch's observations, if each step writes over the last's."""
    dtype, observation = episode_dtype(game), game.observations[obs_type]
    busy = dtype.itemsize - game.state.itemsize + (game.busy_bytes or game.state.itemsize)
    next_game = dtype.itemsize, dtype.itemsize + busy
    write_hidden = game.part("hidden").write if open_cards else None
    updated = None
    if reused and observation.update and not open_cards:
        fields = observation.layout.fields.values()
        updated = record(*((each.name, reused, each.shape) for each in fields))
    return _kernels(game.start, game.step, observation, write_hidden, updated, packing, next_game)


@functools.cache
def _restart(start: Start) -> Callable[[Arrays], None]:
    @entry
    def restart(batch: Arrays) -> None:
        games = Games(*batch)
        for index in range(len(games.episodes)):
            begin(start, games, index)

    return restart


@functools.cache
def _kernels(
    start: Start,
    step: Step,
    observation: Observation,
    write_hidden: Write | None,
    updated: np.dtype | None,  # The observation's fields, if the game is to update them.
    packing: Packing,
    next_game: tuple[int, int],  # The bytes to prefetch, counted from the game in hand.
) -> Kernels:
    layout, size = observation.layout.dtype, observation.layout.size
    write = observation.write
    update: Any = observation.update
    # numba compiles no branch that one of these rules out.
    can_update, is_packed = updated is not None, packing.stacks > 0
    updates_floats = updated is not None and updated.itemsize > size
    first_byte, stop_byte = next_game

    # Without `stepping` these two only report, so that a reset needs no compile of its own.
    @entry
    def advance_one(
        episodes: Array, settings: Array, stepping: bool, action: int, values: Array, mask: Array
    ) -> tuple[bool, float, bool, int, bool, int, bool]:
        """Returns refused, reward, terminated, score, success, deal and illegal."""
        episode = episodes[0]
        game = episode.game
        reward, illegal = 0.0, False
        refused = stepping and is_refused(episode, settings[0], action)
        if stepping and not refused:
            reward, illegal = take_turn(step, episode, settings[0], action)
        observe(write, write_hidden, layout, size, game, values)
        copy(game.legal, mask)
        return refused, reward, game.over, game.score, game.won, episode.deal, illegal

    @entry
    def advance_batch(
        stretches: Stretches,
        thread: int,
        batch: Arrays,
        stepping: bool,
        is_current: bool,  # The observations are still those from before this step.
        actions: Array,
        outputs: Arrays,
        finals: Array,
    ) -> int:
        """Step the games that this thread claims. Count those that ended and began again."""
        games, report = Games(*batch), Report(*outputs)
        settings = games.settings[0]
        restarts, widens = 0, len(report.floats) > 0
        index, stop = claim(stretches, thread)
        while 0 <= index < stop:  # The 0 spares each look-up numba's test for a negative index.
            episode = games.episodes[index]
            for offset in range(first_byte, stop_byte, CACHE_LINE):
                prefetch(episode, offset)  # A large batch would otherwise wait on memory.
            game = episode.game
            reward, illegal, terminated, truncated = 0.0, False, False, False
            restarting = stepping and episode.ended
            if stepping and not episode.ended:
                reward, illegal = take_turn(step, episode, settings, actions[index])
                terminated = game.over
                # As TimeLimit does, the last allowed step is marked even if it ends the game.
                truncated = episode.steps >= settings.max_steps
                episode.ended = terminated or truncated
                if episode.ended and settings.autoreset == SAME_STEP:
                    final = finals[index]
                    observe(write, write_hidden, layout, size, game, final.observation)
                    copy(game.legal, final.mask)
                    final.score, final.success = game.score, game.won
                    final.deal, final.illegal = episode.deal, illegal
                    restarting, illegal = True, False
                    restarts += 1
            if restarting:
                begin(start, games, index)
            is_shown = False
            if can_update:
                if updates_floats:
                    shown = as_record(report.floats[index], updated)
                else:
                    shown = as_record(report.values[index], updated)
                if is_current and not (restarting or illegal):
                    is_shown = update(game, shown)
            if not is_shown:
                values = report.values[SCRATCH_ROWS * thread if widens else index]
                observe(write, write_hidden, layout, size, game, values)
                if widens:
                    copy(values, report.floats[index])
            copy(game.legal, report.masks[index])
            report.rewards[index] = reward
            report.terminated[index], report.truncated[index] = terminated, truncated
            report.scores[index], report.successes[index] = game.score, game.won
            report.deals[index], report.illegal[index] = episode.deal, illegal
            index += 1
            if index == stop:
                index, stop = claim(stretches, thread)
        return restarts

    @entry
    def observe_nodes(
        nodes: Array, memory: Array, episodes: Array, rows: Array, floats: Array
    ) -> None:
        widens = len(floats) > 0
        for index in range(len(nodes)):
            if is_packed:
                unpack(packing, nodes[index], memory[0])
            game = episodes[0 if is_packed else index].game
            values = rows[0 if widens else index]
            observe(write, write_hidden, layout, size, game, values)
            if widens:
                copy(values, floats[index])

    return Kernels(_restart(start), advance_one, advance_batch, observe_nodes)
