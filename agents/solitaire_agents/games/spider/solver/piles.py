"""Every column met in a search, made by the env's rules, evaluated once and known by a number."""

import numpy as np

from solitaire_agents.games.spider.best_first import NO_KEY, clear, slot_of
from solitaire_agents.games.spider.solver.formula import column_worth
from solitaire_envs.compiled import GOLDEN_GAMMA, as_int, copy_record, kernel, scramble
from solitaire_envs.game import Record, record
from solitaire_envs.spider.actions import ACTIONS, COLUMNS
from solitaire_envs.spider.column import COLUMN, TALLEST, Column, put_run, settle, take_run
from solitaire_envs.spider.repeats import PLACE_KEYS, run_key

Piles = Record

MOST_PILES = 2**18
SLOTS = 2 * MOST_PILES
NO_PILE = -1

PILE = record(
    ("key", np.uint64),  # A polynomial in the cards, so a move changes it by one `run_key`.
    ("scrambled", np.uint64),
    ("value", np.float32),
    ("best", np.float32),  # The value of the best position that an action has made it in.
    ("without_run", np.int32),  # The pile that is left when its run leaves, once known.
    ("column", COLUMN),
)
PILES = record(
    ("count", np.int64),
    # Each value is off by up to `noise`, in a way that `salt` and the pile's cards decide.
    ("noise", np.float64),
    ("salt", np.uint64),
    ("all", PILE, (MOST_PILES,)),
    ("keys", np.uint64, (SLOTS,)),
    ("numbers", np.int32, (SLOTS,)),
)


@kernel
def forget_piles(piles: Piles) -> None:
    piles.count = 0
    clear(piles.keys, len(piles.keys))


@kernel
def has_room_for_piles(piles: Piles) -> bool:
    """For all that the actions of one position can make."""
    return piles.count + 2 * ACTIONS + COLUMNS < MOST_PILES


@kernel
def key_of(column: Column) -> np.uint64:
    key = GOLDEN_GAMMA + np.uint64(column.face_down) * PLACE_KEYS[TALLEST]
    for place in range(column.height):
        key += np.uint64(column.cards[place]) * PLACE_KEYS[place]
    return key


@kernel
def find(piles: Piles, key: np.uint64) -> int:
    slot = slot_of(piles.keys, len(piles.keys), scramble(key))
    return NO_PILE if piles.keys[slot] == NO_KEY else as_int(piles.numbers[slot])


@kernel
def draft(piles: Piles, column: Column) -> Column:
    """A copy of the column in the next free place, to change and then `enter`."""
    new = piles.all[piles.count].column
    copy_record(column, new)
    return new


@kernel
def enter(piles: Piles) -> int:
    """Settle the draft and return its number, which is an older pile's if that is the same."""
    pile = piles.all[piles.count]
    settle(pile.column)
    pile.key = key_of(pile.column)
    pile.scrambled = scramble(pile.key)
    slot = slot_of(piles.keys, len(piles.keys), pile.scrambled)
    if piles.keys[slot] == NO_KEY:
        piles.keys[slot], piles.numbers[slot] = pile.scrambled, piles.count
        piles.count += 1
        error = np.int64(scramble(pile.key + piles.salt)) / 2.0**63  # From -1 to 1.
        pile.value = column_worth(pile.column) + piles.noise * error * (pile.column.height > 0)
        pile.best, pile.without_run = -np.inf, NO_PILE
    return as_int(piles.numbers[slot])


@kernel
def pile_with(piles: Piles, number: int, last: int, count: int) -> int:
    """What the pile becomes when the run of `count` cards that ends in `last` is laid on it."""
    old = piles.all[number]
    new = find(piles, old.key + run_key(last, count, old.column.height))
    if new == NO_PILE:
        put_run(draft(piles, old.column), last, count)
        new = enter(piles)
    return new


@kernel
def pile_without(piles: Piles, number: int, count: int) -> int:
    """What the pile becomes when `count` cards of its run leave."""
    old = piles.all[number]
    if count == old.column.run:
        new = as_int(old.without_run)
    else:
        new = find(piles, old.key - run_key(old.column.last, count, old.column.height - count))
    if new == NO_PILE:
        take_run(draft(piles, old.column), count)
        new = enter(piles)
        if count == old.column.run:
            old.without_run = new
    return new
