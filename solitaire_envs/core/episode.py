"""What an episode adds to any game: the next deal, illegal actions, the step limit, autoreset."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_envs.compiled import as_int, entry, kernel
from solitaire_envs.core.deals import draw_below, shuffle
from solitaire_envs.core.intrinsics import as_record, copy, fill, prefetch_next
from solitaire_envs.core.threads import Stretches, claim
from solitaire_envs.game import Game, Hidden, Observation, Record, Start, Step, Write, record

Array = NDArray[Any]

# Where a deal number goes, these stand for a given deck, the stream's next deal, no change,
# and a step.
GIVEN_DECK, NEXT_DEAL, CARRY_ON, PLAY = -1, -2, -3, -4
NEXT_STEP, SAME_STEP, DISABLED = range(3)
NO_STEP_LIMIT = -1
# The rows of the two arrays through which a batch reports.
TERMINATED, TRUNCATED, SUCCESS, ILLEGAL, FINAL_SUCCESS, FINAL_ILLEGAL = range(6)
SCORE, DEAL, FINAL_SCORE, FINAL_DEAL = range(4)
FLAG_ROWS, NUMBER_ROWS = 6, 4


def episode_dtype(game: Game) -> np.dtype:
    return record(
        ("stream", np.uint64),  # SplitMix64 state that picks the deals.
        ("deal", np.int64),
        ("steps", np.int64),
        ("ended", np.bool_),  # The game is over or, in a batch, out of steps.
        ("game", game.state),
        ("deck", np.int8, game.pack.shape),  # Room to shuffle in; blank once the cards are dealt.
    )


def settings_dtype(game: Game) -> np.dtype:
    return record(
        ("first_deal", np.int64),
        ("deal_count", np.uint64),
        ("illegal_reward", np.float64),
        ("raise_on_illegal", np.bool_),
        ("max_steps", np.int64),
        ("autoreset", np.int8),
        ("pack", np.int8, game.pack.shape),
        ("game", game.settings.dtype),
    )


@kernel
def begin(start: Start, episode: Record, settings: Record, deal: int) -> None:
    if deal == NEXT_DEAL:
        episode.stream, offset = draw_below(episode.stream, settings.deal_count)
        deal = settings.first_deal + offset
    if deal != GIVEN_DECK:
        copy(settings.pack, episode.deck)
        shuffle(episode.deck, deal)
    start(episode.game, episode.deck, settings.game)
    fill(episode.deck, 0)
    episode.deal = deal
    episode.steps = 0
    episode.ended = episode.game.over


@kernel
def take_turn(step: Step, episode: Record, settings: Record, action: int) -> tuple[float, bool]:
    """The reward, and whether the action was illegal."""
    episode.steps += 1
    if not episode.game.legal[action]:
        return settings.illegal_reward, True
    reward = step(episode.game, action, settings.game)
    episode.ended = episode.game.over
    return reward, False


@kernel
def write_nothing(state: Record, values: Array) -> None:
    """Stands in for `Hidden.write` in a game without it."""


@kernel
def show(
    write: Write,
    write_hidden: Write,
    shown: int,
    layout: np.dtype,
    episode: Record,
    values: Array,
    mask: Array,
) -> None:
    fill(values, 0)
    write(episode.game, as_record(values, layout))
    if len(values) > shown:
        write_hidden(episode.game, values[shown:])
    copy(episode.game.legal, mask)


@kernel
def is_refused(episode: Record, settings: Record, action: int) -> bool:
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
    advance_one: Callable[..., tuple[bool, float, bool, int, bool, int, bool]]
    advance_batch: Callable[..., int]


@functools.cache
def kernels_for(
    start: Start, step: Step, observation: Observation, hidden: Hidden | None
) -> Kernels:
    """The compiled calls of one game and observation type. Each compiles when first called.

    Each both resets and steps, so that an env compiles the rules only once.
    They close over module-level functions alone: numba's cache pickles a closure for its key, and
    any other function pickles differently in each process.
    """
    write, layout = observation.write, observation.layout.dtype
    write_hidden, shown = hidden.write if hidden else write_nothing, layout.itemsize

    @entry
    def advance_one(
        episodes: Array, settings: Array, deal: int, action: int, values: Array, mask: Array
    ) -> tuple[bool, float, bool, int, bool, int, bool]:
        """Reset to a deal or, given `PLAY`, step.

        Returns refused, reward, terminated, score, success, deal and illegal.
        """
        episode = episodes[0]
        game = episode.game
        refused, reward, illegal = False, 0.0, False
        if deal == PLAY:
            refused = is_refused(episode, settings[0], action)
            if not refused:
                reward, illegal = take_turn(step, episode, settings[0], action)
        elif deal != CARRY_ON:
            begin(start, episode, settings[0], deal)
        show(write, write_hidden, shown, layout, episode, values, mask)
        return refused, reward, game.over, game.score, game.won, episode.deal, illegal

    @entry
    def advance_batch(
        stretches: Stretches,
        thread: int,
        episodes: Array,
        all_settings: Array,
        resetting: bool,
        deals_or_actions: Array,
        observations: Array,
        masks: Array,
        rewards: Array,
        flags: Array,
        numbers: Array,
        final_observations: Array,
        final_masks: Array,
    ) -> int:
        """Reset or step the games that this thread claims; count those that ended and restarted."""
        settings = all_settings[0]
        restarts = 0
        index, stop = claim(stretches, thread)
        while 0 <= index < stop:  # The 0 spares each look-up numba's test for a negative index.
            episode = episodes[index]
            prefetch_next(episode)  # A large batch would otherwise wait on memory.
            game = episode.game
            reward, illegal, terminated, truncated = 0.0, False, False, False
            deal = NEXT_DEAL if episode.ended else CARRY_ON
            if resetting:
                deal = deals_or_actions[index]
            elif not episode.ended:
                reward, illegal = take_turn(step, episode, settings, deals_or_actions[index])
                terminated = game.over
                # As TimeLimit does, the last allowed step is marked even if it ends the game.
                truncated = episode.steps == settings.max_steps
                episode.ended = terminated or truncated
                if episode.ended and settings.autoreset == SAME_STEP:
                    show(
                        write,
                        write_hidden,
                        shown,
                        layout,
                        episode,
                        final_observations[index],
                        final_masks[index],
                    )
                    flags[FINAL_SUCCESS, index] = game.won
                    flags[FINAL_ILLEGAL, index] = illegal
                    numbers[FINAL_SCORE, index] = game.score
                    numbers[FINAL_DEAL, index] = episode.deal
                    deal, illegal = NEXT_DEAL, False
                    restarts += 1
            if deal != CARRY_ON:
                begin(start, episode, settings, as_int(deal))
            show(write, write_hidden, shown, layout, episode, observations[index], masks[index])
            rewards[index] = reward
            flags[TERMINATED, index] = terminated
            flags[TRUNCATED, index] = truncated
            flags[SUCCESS, index] = game.won
            flags[ILLEGAL, index] = illegal
            numbers[SCORE, index] = game.score
            numbers[DEAL, index] = episode.deal
            index += 1
            if index == stop:
                index, stop = claim(stretches, thread)
        return restarts

    return Kernels(advance_one, advance_batch)
