"""Every column met in a search, made by the env's rules and evaluated once.

A search meets thousands of positions but only hundreds of columns, so a position is ten numbers.
"""

import numpy as np

from solitaire_agents.games.spider.planner.formula import Formula, column_worth
from solitaire_agents.games.spider.planner.view import copy_column
from solitaire_envs.cards import KING, NO_CARD, suit_of
from solitaire_envs.compiled import as_int, kernel
from solitaire_envs.core.deals import GOLDEN_GAMMA, scramble
from solitaire_envs.core.intrinsics import copy, fill
from solitaire_envs.game import Record, record
from solitaire_envs.spider.column import COLUMN, Column, put_run, settle, take_run
from solitaire_envs.spider.repeats import column_key, run_key

Pile = Record
Piles = Record

MOST_PILES = 2**15 - 1
NO_PILE = -1

PILE = record(
    ("key", np.uint64),
    ("scrambled", np.uint64),
    ("value", np.float32),
    ("best", np.float32),  # The value of the best position that a move has made it in.
    ("completed", np.int8),  # Foundations that left it during the search.
    ("foundations", np.int8, (4,)),
    ("column", COLUMN),
)
PILES = record(
    ("count", np.int64),
    ("slots", np.int64),  # How much of the hash table is in use: a power of two.
    ("all", PILE, (MOST_PILES,)),
    ("slot_keys", np.uint64, (2 * MOST_PILES + 2,)),
    ("slot_piles", np.int16, (2 * MOST_PILES + 2,)),
)


@kernel
def forget_piles(piles: Piles, slots: int) -> None:
    piles.count = 0
    piles.slots = min(slots, len(piles.slot_piles))
    for slot in range(piles.slots):
        piles.slot_piles[slot] = NO_PILE


@kernel
def has_room(piles: Piles, more: int) -> bool:
    return piles.count + more < piles.slots // 2


@kernel
def enter(piles: Piles, formula: Formula, key: np.uint64) -> int:
    """Evaluate the pile that was just built in the next free place, and return its number."""
    number = piles.count
    piles.count += 1
    pile = piles.all[number]
    pile.key, pile.scrambled = key, scramble(key + GOLDEN_GAMMA)
    pile.best = -np.inf
    pile.value = column_worth(formula, pile.column) + formula.foundation * pile.completed
    return number


@kernel
def pile_of(piles: Piles, formula: Formula, column: Column) -> int:
    pile = piles.all[piles.count]
    copy_column(column, pile.column)
    pile.completed = 0
    fill(pile.foundations, 0)
    return enter(piles, formula, column_key(column))


@kernel
def pile_after(piles: Piles, formula: Formula, number: int, last: int, change: int) -> int:
    """The pile that a run ending in `last` makes by joining (`change` cards) or leaving (minus)."""
    old = piles.all[number]
    if change > 0:
        key = old.key + run_key(last, change, old.column.height)
    else:
        key = old.key - run_key(last, -change, old.column.height + change)
    slot = as_int(scramble(key) >> np.uint64(1)) & (piles.slots - 1)
    while piles.slot_piles[slot] != NO_PILE:
        if piles.slot_keys[slot] == key:
            return piles.slot_piles[slot]
        slot = (slot + 1) & (piles.slots - 1)
    piles.slot_keys[slot], piles.slot_piles[slot] = key, piles.count

    new = piles.all[piles.count]
    copy_column(old.column, new.column)
    new.completed = old.completed
    copy(old.foundations, new.foundations)
    if change > 0:
        put_run(new.column, last, change)
    else:
        take_run(new.column, -change)
    ace = settle(new.column)
    if ace != NO_CARD:
        new.completed += 1
        new.foundations[suit_of(ace)] += 1
        key += scramble(np.uint64(ace)) - run_key(ace, as_int(KING), new.column.height)
    return enter(piles, formula, key)
