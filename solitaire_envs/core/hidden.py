"""The hidden cards of any game, as one row of codes with `NO_CARD` where a place hides none."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from solitaire_envs.cards import FACE_DOWN, FIRST_CARD, LAST_CARD, NO_CARD, RANKS, SUITS, Cards
from solitaire_envs.compiled import (
    Record,
    as_index,
    as_int,
    entry,
    field,
    fill,
    kernel,
    scramble,
    shuffle,
    shuffled,
    varies,
)
from solitaire_envs.game import Array, Game, GameState, Hidden


class HiddenRows(Record):
    """Scratch space for the kernels below. Each call makes its own, so threads share none."""

    cards: Cards = varies()  # A state's hidden cards.
    after: Cards = varies()  # The same after a step.
    pool: Cards = varies()  # Those being shuffled.
    copies: Cards = field(np.int8, LAST_CARD + 1)  # By code.


def workspace_for(game: Game) -> Array:
    row = field(np.int8, game.part("hidden").size)
    return np.zeros(1, HiddenRows.dtype_with(cards=row, after=row, pool=row))


@kernel
def count_copies(cards: Cards, copies: Cards) -> None:
    """How often each card lies in the row, by its code."""
    fill(copies, 0)
    for card in cards:
        if card >= FIRST_CARD:
            copies[as_index(card)] += 1


@kernel
def draw(cards: Cards, copies: Cards, pool: Cards, seed: np.uint64) -> None:
    """Deal the counted cards at random to the places marked `FACE_DOWN`.

    The shuffle starts from the cards in order of their codes, so it says nothing of the true order.
    """
    count = 0
    for card in range(FIRST_CARD, LAST_CARD + 1):
        for _ in range(copies[card]):
            pool[count] = card
            count += 1
    shuffle(pool[:count], as_int(scramble(seed)))
    for place in range(len(cards)):
        if cards[place] == FACE_DOWN:
            count -= 1
            cards[place] = pool[count]


@kernel
def cover(cards: Cards) -> None:
    for place in range(len(cards)):
        cards[place] = NO_CARD if cards[place] == NO_CARD else FACE_DOWN


def hidden_cards(game: Game, episodes: Array) -> Cards:
    hidden = game.part("hidden")
    cards = np.zeros((len(episodes), hidden.size), np.int8)
    _kernels(hidden).write_all(episodes, cards)
    return cards


def unseen(game: Game, episodes: Array) -> Array:
    """The hidden copies of each card, by episode, rank and suit."""
    copies = np.zeros((len(episodes), LAST_CARD + 1), np.int8)
    if game.hidden:
        _kernels(game.hidden).count_all(episodes, workspace_for(game), copies)
    else:
        for row, state in zip(copies, episodes["game"], strict=True):
            for place in game.unseen(state):
                np.add.at(row, place, 1)
    return copies[:, FIRST_CARD:].reshape(len(episodes), len(RANKS), len(SUITS)).copy()


def resample(game: Game, episodes: Array, seeds: Array) -> None:
    """Draw each episode's hidden cards again, in place."""
    if game.hidden:
        _kernels(game.hidden).resample_all(episodes, workspace_for(game), seeds)
    else:
        for state, seed in zip(episodes["game"], seeds.view(np.int64).tolist(), strict=True):
            reshuffle(game, state, seed)


class _Kernels(NamedTuple):
    write_all: Callable[[Array, Cards], None]
    count_all: Callable[[Array, Array, Array], None]
    resample_all: Callable[[Array, Array, Array], None]


@functools.cache
def _kernels(hidden: Hidden) -> _Kernels:
    write, read = hidden.write, hidden.read

    @entry
    def write_all(episodes: Array, cards: Cards) -> None:
        for index in range(len(episodes)):
            write(episodes[index].game, cards[index])

    @entry
    def count_all(episodes: Array, workspaces: Array, copies: Array) -> None:
        cards = workspaces[0].cards
        for index in range(len(episodes)):
            fill(cards, NO_CARD)
            write(episodes[index].game, cards)
            count_copies(cards, copies[index])

    @entry
    def resample_all(episodes: Array, workspaces: Array, seeds: Array) -> None:
        work = workspaces[0]
        for index in range(len(episodes)):
            fill(work.cards, NO_CARD)
            write(episodes[index].game, work.cards)
            count_copies(work.cards, work.copies)
            cover(work.cards)
            draw(work.cards, work.copies, work.pool, seeds[index])
            read(work.cards, episodes[index].game)

    return _Kernels(write_all, count_all, resample_all)


def reshuffle(game: Game, state: GameState, number: int) -> None:
    """Shuffle one state's hidden cards as deal `number` would, through `Game.unseen`."""
    places = game.unseen(state)
    # Sorted first, so that the outcome says nothing of the true order.
    cards = shuffled(np.sort(np.concatenate([np.empty(0, np.int8), *places])), number)
    for place in places:
        place[:], cards = cards[: len(place)], cards[len(place) :]
