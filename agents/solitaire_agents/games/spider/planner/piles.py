"""Every column met while choosing a move, made by the env's rules and evaluated once.

Searches meet thousands of positions but only hundreds of columns, so a position is ten numbers.
"""

import numpy as np

from solitaire_agents.games.spider.planner.formula import Formula, column_worth
from solitaire_agents.games.spider.planner.view import is_turning
from solitaire_envs.cards import KING, NO_CARD, rank_of, suit_of
from solitaire_envs.compiled import (
    GOLDEN_GAMMA,
    as_int,
    copy,
    copy_record,
    fill,
    inlined_kernel,
    kernel,
    scramble,
)
from solitaire_envs.game import Record, record
from solitaire_envs.spider.column import COLUMN, Column, put_run, settle, take_run
from solitaire_envs.spider.repeats import column_key, run_key

Pile = Record
Piles = Record

MOST_PILES = 2**16
SLOTS = 2 * MOST_PILES
NO_PILE = 0  # So that zeroed memory is an empty table.

PILE = record(
    ("key", np.uint64),
    ("scrambled", np.uint64),
    ("wanted_as", np.uint64),  # The scrambled key before it settled, under which it is looked up.
    ("slot", np.uint32),
    ("search", np.int32),  # The last search that met it,
    ("best", np.float32),  # and the value of the best position that a move made it in there.
    ("value", np.float32),
    ("last_rank", np.uint16),  # As a bit.
    ("turning", np.int8),
    ("encoded", np.bool_),  # The network has read it.
    ("completed", np.int8),  # Foundations that have left it since the real position.
    ("foundations", np.int8, (4,)),
    ("column", COLUMN),
)
PILES = record(
    ("count", np.int64),
    ("all", PILE, (MOST_PILES,)),
    ("slots", np.uint16, (SLOTS,)),
)


@inlined_kernel
def scrambled(key: np.uint64) -> np.uint64:
    return scramble(key + GOLDEN_GAMMA)


@kernel
def forget_piles(piles: Piles, kept: int) -> None:
    """Keep only the first piles. None of those was put in its slot past a later one."""
    kept = max(kept, NO_PILE + 1)
    for number in range(kept, piles.count):
        piles.slots[piles.all[number].slot] = NO_PILE
    piles.count = kept


@inlined_kernel
def slot_for(piles: Piles, key: np.uint64) -> np.uint64:
    wanted_as = scrambled(key)
    slot = wanted_as % np.uint64(SLOTS)
    while piles.slots[slot] != NO_PILE and piles.all[piles.slots[slot]].wanted_as != wanted_as:
        slot = (slot + np.uint64(1)) % np.uint64(SLOTS)
    return slot


@kernel
def start_pile(piles: Piles, old: Pile) -> Pile:
    """A copy of a pile in the next free place, to change and then give to `add_pile`."""
    new = piles.all[piles.count]
    copy_record(old.column, new.column)
    new.completed = old.completed
    copy(old.foundations, new.foundations)
    return new


@kernel
def add_pile(piles: Piles, formula: Formula, key: np.uint64, slot: np.uint64) -> None:
    """Settle and evaluate the pile in the next free place."""
    pile = piles.all[piles.count]
    piles.slots[slot], pile.slot, pile.wanted_as = piles.count, slot, scrambled(key)
    piles.count += 1
    ace = settle(pile.column)
    if ace != NO_CARD:
        pile.completed += 1
        pile.foundations[suit_of(ace)] += 1
        key += scramble(np.uint64(ace)) - run_key(ace, as_int(KING), pile.column.height)
    pile.key, pile.scrambled = key, scrambled(key)
    pile.search, pile.encoded = -1, False
    pile.last_rank, pile.turning = 1 << rank_of(pile.column.last), is_turning(pile.column)
    pile.value = column_worth(formula, pile.column) + formula.foundation * pile.completed


@kernel
def pile_of(piles: Piles, formula: Formula, column: Column) -> int:
    key = column_key(column)
    slot = slot_for(piles, key)
    if piles.slots[slot] == NO_PILE:
        pile = piles.all[piles.count]
        copy_record(column, pile.column)
        pile.completed = 0
        fill(pile.foundations, 0)
        add_pile(piles, formula, key, slot)
    return piles.slots[slot]


@inlined_kernel
def key_with(pile: Pile, last: int, count: int) -> np.uint64:
    return pile.key + run_key(last, count, pile.column.height)


@inlined_kernel
def key_without(pile: Pile, count: int) -> np.uint64:
    return pile.key - run_key(pile.column.last, count, pile.column.height - count)


@inlined_kernel
def pile_with(piles: Piles, formula: Formula, old: Pile, last: int, count: int) -> int:
    """The pile after it takes the run of `count` cards that ends in `last`."""
    key = key_with(old, last, count)
    slot = slot_for(piles, key)
    if piles.slots[slot] == NO_PILE:
        put_run(start_pile(piles, old).column, last, count)
        add_pile(piles, formula, key, slot)
    return piles.slots[slot]


@inlined_kernel
def pile_without(piles: Piles, formula: Formula, old: Pile, count: int) -> int:
    key = key_without(old, count)
    slot = slot_for(piles, key)
    if piles.slots[slot] == NO_PILE:
        take_run(start_pile(piles, old).column, count)
        add_pile(piles, formula, key, slot)
    return piles.slots[slot]


@kernel
def pile_showing(piles: Piles, formula: Formula, old: Pile, card: int) -> int:
    """The pile if the card that is about to be seen is this one."""
    key = key_without(old, 1) + run_key(card, 1, old.column.height - 1)
    slot = slot_for(piles, key)
    if piles.slots[slot] == NO_PILE:
        start_pile(piles, old).column.cards[old.column.height - 1] = card
        add_pile(piles, formula, key, slot)
    return piles.slots[slot]
