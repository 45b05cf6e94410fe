"""Every column met in a search, made by the env's rules and judged once.

A search meets thousands of positions but only hundreds of columns, so a position is ten numbers.
"""

import numpy as np

from solitaire_agents.planner.spider.features import FACT_LIST, describe_column, tell_foundation
from solitaire_agents.planner.spider.formula import column_worth
from solitaire_agents.planner.spider.network import LOGITS_A_FORMULA_POINT, UNITS, Judge, add_up
from solitaire_agents.planner.spider.view import copy_column
from solitaire_envs.cards import KING, NO_CARD, suit_of
from solitaire_envs.compiled import kernel
from solitaire_envs.deals import GOLDEN_GAMMA, scramble
from solitaire_envs.game import Record, record
from solitaire_envs.spider.column import COLUMN, Column, put_run, settle, take_run
from solitaire_envs.spider.repeats import column_key, run_key

Pile = Piles = Record

MOST_PILES = 2**15 - 1
NO_PILE = -1

PILE = record(
    ("key", np.uint64),
    ("scrambled", np.uint64),
    ("value", np.float32),  # All of its value that does not pass through the hidden layer.
    ("best", np.float32),  # The value of the best position that a move has made it in.
    ("completed", np.int8),  # Foundations that left it during the search.
    ("foundations", np.int8, (4,)),
    ("column", COLUMN),
)
PILES = record(
    ("units", np.float32, (MOST_PILES, UNITS)),
    ("count", np.int64),
    ("stage", np.int64),
    ("trust", np.float32),
    ("slots", np.int64),  # How much of the hash table is in use: a power of two.
    ("facts", FACT_LIST),
    ("all", PILE, (MOST_PILES,)),
    ("slot_keys", np.uint64, (2 * MOST_PILES + 2,)),
    ("slot_piles", np.int16, (2 * MOST_PILES + 2,)),
)


@kernel
def forget_piles(piles: Piles, slots: int, stage: int, trust: float) -> None:
    piles.count, piles.stage, piles.trust = 0, stage, trust
    piles.slots = min(slots, len(piles.slot_piles))
    for slot in range(piles.slots):
        piles.slot_piles[slot] = NO_PILE


@kernel
def has_room(piles: Piles, more: int) -> bool:
    return piles.count + more < piles.slots // 2


@kernel
def describe_pile(facts: Record, pile: Pile) -> None:
    describe_column(facts, pile.column)
    for suit in range(4):
        for _ in range(pile.foundations[suit]):
            tell_foundation(facts, suit)


@kernel
def pile_worth(judge: Judge, pile: Pile) -> float:
    return column_worth(judge.formula, pile.column) + judge.formula.foundation * pile.completed


@kernel
def enter(piles: Piles, judge: Judge, key: np.uint64) -> int:
    """Judge the pile that was just built in the next free place, and return its number."""
    number = piles.count
    piles.count += 1
    pile = piles.all[number]
    pile.key, pile.scrambled = key, scramble(key + GOLDEN_GAMMA)
    pile.best = -np.inf
    pile.value = LOGITS_A_FORMULA_POINT * pile_worth(judge, pile)
    if piles.trust > 0:
        piles.facts.count = 0
        describe_pile(piles.facts, pile)
        pile.value += piles.trust * add_up(judge.net, piles.stage, piles.facts, piles.units[number])
    return number


@kernel
def pile_of(piles: Piles, judge: Judge, column: Column) -> int:
    pile = piles.all[piles.count]
    copy_column(column, pile.column)
    pile.completed = 0
    for suit in range(4):
        pile.foundations[suit] = 0
    return enter(piles, judge, column_key(column))


@kernel
def pile_after(piles: Piles, judge: Judge, number: int, last: int, change: int) -> int:
    """The pile that a run ending in `last` makes by joining (`change` cards) or leaving (minus)."""
    old = piles.all[number]
    if change > 0:
        key = old.key + run_key(last, change, old.column.height)
    else:
        key = old.key - run_key(last, -change, old.column.height + change)
    slot = np.int64(scramble(key) >> np.uint64(1)) & (piles.slots - 1)
    while piles.slot_piles[slot] != NO_PILE:
        if piles.slot_keys[slot] == key:
            return piles.slot_piles[slot]
        slot = (slot + 1) & (piles.slots - 1)
    piles.slot_keys[slot], piles.slot_piles[slot] = key, piles.count

    new = piles.all[piles.count]
    copy_column(old.column, new.column)
    new.completed = old.completed
    for suit in range(4):
        new.foundations[suit] = old.foundations[suit]
    if change > 0:
        put_run(new.column, last, change)
    else:
        take_run(new.column, -change)
    ace = settle(new.column)
    if ace != NO_CARD:
        new.completed += 1
        new.foundations[suit_of(ace)] += 1
        key += scramble(np.uint64(ace)) - run_key(ace, np.int64(KING), new.column.height)
    return enter(piles, judge, key)
