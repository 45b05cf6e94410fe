"""One Spider column: what can leave it, what it takes, and what it does by itself."""

import numpy as np

from solitaire_envs.cards import KING, NO_CARD, ONE_RANK, rank_of
from solitaire_envs.compiled import Record, as_index, as_int, field, kernel, merged_kernel
from solitaire_envs.game import Array

MAX_FACE_DOWN = 5
# Five face down, then six descending stretches of 13: the first card's, and each deal's.
TALLEST = 83


class Column(Record):
    height: int = field(np.int8)
    face_down: int = field(np.int8)
    # The next four follow from the cards; each is 0 in an empty column.
    last: int = field(np.int8)  # The card at the open end.
    run: int = field(np.int8)  # How many cards at the open end descend in one suit.
    ordered: int = field(np.int8)  # How many descend in any suits.
    links: int = field(np.int8)  # How many face-up cards lie on the next higher of their suit.
    cards: Array = field(np.int8, TALLEST)  # From the covered end; past `height` they mean nothing.


@kernel
def follows_in_suit(card: int, under: int) -> bool:
    return under == card + ONE_RANK


@kernel
def follows_in_rank(card: int, under: int) -> bool:
    return rank_of(under) == rank_of(card) + 1


@kernel
def ranks_that_take(source: Column) -> tuple[int, int]:
    """Some of the run moves onto a card whose rank is above the first and at most the second."""
    return rank_of(source.last), rank_of(source.last) + source.run


@kernel
def cards_that_fit(source: Column, target: Column) -> int:
    """How many cards of the source's run move onto the target: 0 if none, all if it is empty."""
    low, high = ranks_that_take(source)
    rank = rank_of(target.last)
    return source.run if target.height == 0 else (rank - low) * ((rank > low) & (rank <= high))


@kernel
def put(column: Column, card: int) -> None:
    """Lay a card face up. Call `settle` if the run is then `complete`."""
    in_suit, in_rank = follows_in_suit(card, column.last), follows_in_rank(card, column.last)
    column.links += in_suit
    column.run = column.run * in_suit + 1
    column.ordered = column.ordered * in_rank + 1
    column.cards[as_index(column.height)] = column.last = card
    column.height += 1


@kernel
def put_run(column: Column, last: int, count: int) -> None:
    """Lay the run of `count` cards that ends in `last`."""
    for above in range(count - 1, -1, -1):
        put(column, last + above * ONE_RANK)


@kernel
def take_run(column: Column, count: int) -> None:
    """Take `count` cards of the run away. Call `settle` afterwards."""
    column.links -= count - (count == column.run)
    column.height -= count


@kernel
def complete(column: Column) -> bool:
    """Whether its run goes from king to ace."""
    return column.run == KING


@merged_kernel
def measure(column: Column) -> None:
    """Work out `last`, `run` and `ordered`."""
    if column.height == 0:
        column.last = column.run = column.ordered = 0
        return
    column.last = card = column.cards[as_index(column.height - 1)]
    run = ordered = 1
    in_suit = True
    while ordered < column.height - column.face_down:
        under = column.cards[as_index(column.height - 1 - ordered)]
        if not follows_in_rank(card, under):
            break
        in_suit &= follows_in_suit(card, under)
        card, run, ordered = under, run + in_suit, ordered + 1
    column.run, column.ordered = run, ordered


@kernel
def settle(column: Column) -> int:
    """Do what follows a change by itself. Return the ace that left with its run, or `NO_CARD`.

    At most one run can leave: whatever lies under it was settled when it was covered.
    """
    ace = NO_CARD
    while True:
        column.face_down -= (column.face_down == column.height) & (column.height > 0)  # Turn up.
        measure(column)
        if not complete(column):
            return ace
        ace = column.last
        take_run(column, as_int(column.run))
