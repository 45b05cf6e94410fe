"""The hidden cards of any game, as one row of codes with `NO_CARD` where a place hides none."""

import functools
from collections.abc import Callable

import numpy as np

from solitaire_envs.cards import FACE_DOWN, FIRST_CARD, LAST_CARD, NO_CARD, Cards
from solitaire_envs.compiled import as_index, entry, kernel
from solitaire_envs.core.deals import scramble, shuffle, shuffled
from solitaire_envs.core.intrinsics import fill
from solitaire_envs.game import Array, Game, Hidden, Record, record


def workspace_for(game: Game) -> Array:
    """Scratch buffers for the kernels below. Each call makes its own, so threads share none."""
    row = (game.part("hidden").size,)
    rows = [(name, np.int8, row) for name in ("cards", "after", "pool")]
    return np.zeros(1, record(*rows, ("copies", np.int8, (LAST_CARD + 1,))))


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
    shuffle(pool[:count], np.int64(scramble(seed)))  # type: ignore[arg-type]
    for place in range(len(cards)):
        if cards[place] == FACE_DOWN:
            count -= 1
            cards[place] = pool[count]


@kernel
def cover(cards: Cards) -> None:
    for place in range(len(cards)):
        cards[place] = NO_CARD if cards[place] == NO_CARD else FACE_DOWN


def hidden_cards(game: Game, holders: Array) -> Cards:
    """A row for each episode or position."""
    hidden = game.part("hidden")
    cards = np.zeros((len(holders), hidden.size), np.int8)
    _writer(hidden)(holders, cards)
    return cards


@functools.cache
def _writer(hidden: Hidden) -> Callable[[Array, Cards], None]:
    write = hidden.write

    @entry
    def write_hidden_cards(holders: Array, cards: Cards) -> None:
        for index in range(len(holders)):
            write(holders[index].game, cards[index])

    return write_hidden_cards


def reshuffle(game: Game, state: Record, number: int) -> None:
    """Shuffle one state's hidden cards as deal `number` would, through `Game.unseen`."""
    places = game.unseen(state)
    # Sorted first, so that the outcome says nothing of the true order.
    cards = shuffled(np.sort(np.concatenate([np.empty(0, np.int8), *places])), number)
    for place in places:
        place[:], cards = cards[: len(place)], cards[len(place) :]
