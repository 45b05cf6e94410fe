"""The pile table: every column that a search meets, made by the env's rules and evaluated once.

A search meets thousands of positions but few different columns, so a position is ten pile numbers.
"""

import numpy as np

from solitaire_agents.games.spider.search.heuristic import Heuristic, column_value, reveals_card
from solitaire_envs.cards import ACE, FACE_DOWN, LAST_CARD, NO_CARD, ONE_RANK, rank_of, suit_of
from solitaire_envs.compiled import (
    GOLDEN_GAMMA,
    Record,
    Records,
    copy,
    copy_record,
    field,
    fill,
    inlined_kernel,
    kernel,
    scramble,
)
from solitaire_envs.game import Array
from solitaire_envs.spider.column import Column, put_run, settle, take_run
from solitaire_envs.spider.repeats import PLACE_KEYS, run_key

MAX_PILES = 2**16
SLOTS = 2 * MAX_PILES
NO_PILE = 0  # So that zeroed memory is an empty table.


class Pile(Record):
    """A column, and the foundations that have left it during the search."""

    key: np.uint64 = field(np.uint64)  # A polynomial in the cards: a move adds one `run_key`.
    hash: np.uint64 = field(np.uint64)  # Of the key. A position's hash is a sum of these.
    # The hash before a card turned up or a foundation left, which is all that a move knows.
    lookup_hash: np.uint64 = field(np.uint64)
    slot: int = field(np.uint32)
    epoch: int = field(np.int32)  # The last in which a move made this pile,
    best: float = field(np.float32)  # and the value of the best position that it did so in.
    value: float = field(np.float32)  # By the heuristic.
    last_rank: int = field(np.uint16)  # As a bit.
    reveals: int = field(np.int8)  # 1 if its last card is unknown.
    is_cached: bool = field(np.bool_)  # By the planner's value network.
    completed: int = field(np.int8)  # Foundations in all,
    foundations: Array = field(np.int8, 4)  # and by suit.
    column: Column = field(Column)


class PileTable(Record):
    heuristic: Heuristic = field(Heuristic)
    noise: float = field(np.float64)  # Each pile's value is off by up to this much,
    salt: np.uint64 = field(np.uint64)  # in a way that this and its cards decide.
    epoch: int = field(np.int32)  # Raising it makes every pile novel again.
    count: int = field(np.int64)
    all: Records[Pile] = field(Pile, MAX_PILES)
    slots: Array = field(np.uint16, SLOTS)  # Pile numbers, openly addressed by `lookup_hash`.


@inlined_kernel
def hash_of(key: np.uint64) -> np.uint64:
    return scramble(key + GOLDEN_GAMMA)


@kernel
def key_of(pile: Pile) -> np.uint64:
    key, column = np.uint64(0), pile.column
    for place in range(column.height):
        card = column.cards[place]
        is_known_and_hidden = place < column.face_down and card != FACE_DOWN
        key += np.uint64(card + LAST_CARD * is_known_and_hidden) * PLACE_KEYS[place]
    for suit in range(len(pile.foundations)):
        key += np.uint64(pile.foundations[suit]) * scramble(np.uint64(ACE * ONE_RANK + suit))
    return key


@inlined_kernel
def key_with(pile: Pile, last: int, count: int) -> np.uint64:
    return pile.key + run_key(last, count, pile.column.height)


@inlined_kernel
def key_without(pile: Pile, count: int) -> np.uint64:
    return pile.key - run_key(pile.column.last, count, pile.column.height - count)


@kernel
def forget_piles(piles: PileTable, kept: int) -> None:
    """Keep only the first piles. That is safe, as no look-up of one passes a later pile's slot."""
    kept = max(kept, NO_PILE + 1)
    for number in range(kept, piles.count):
        piles.slots[piles.all[number].slot] = NO_PILE
    piles.count = kept


@inlined_kernel
def slot_for(piles: PileTable, key: np.uint64) -> np.uint64:
    wanted = hash_of(key)
    slot = wanted % np.uint64(SLOTS)
    while piles.slots[slot] != NO_PILE and piles.all[piles.slots[slot]].lookup_hash != wanted:
        slot = (slot + np.uint64(1)) % np.uint64(SLOTS)
    return slot


@kernel
def draft(piles: PileTable, old: Pile) -> Column:
    """Copy a pile to the next free place, and give its column, to change before `add_draft`."""
    new = piles.all[piles.count]
    copy_record(old.column, new.column)
    new.completed = old.completed
    copy(old.foundations, new.foundations)
    return new.column


@kernel
def add_draft(piles: PileTable, key: np.uint64, slot: np.uint64) -> None:
    """Settle and evaluate the pile in the next free place."""
    pile, heuristic = piles.all[piles.count], piles.heuristic
    piles.slots[slot], pile.slot, pile.lookup_hash = piles.count, int(slot), hash_of(key)
    piles.count += 1
    face_down = pile.column.face_down
    ace = settle(pile.column)
    if ace != NO_CARD:
        pile.completed += 1
        pile.foundations[suit_of(ace)] += 1
    pile.key = key if ace == NO_CARD and pile.column.face_down == face_down else key_of(pile)
    pile.hash = hash_of(pile.key)
    pile.epoch, pile.is_cached = -1, False
    pile.last_rank, pile.reveals = 1 << rank_of(pile.column.last), reveals_card(pile.column)
    pile.value = column_value(heuristic, pile.column) + heuristic.foundation * pile.completed
    if piles.noise > 0 and pile.column.height > 0:
        pile.value += piles.noise * np.int64(scramble(pile.key + piles.salt)) / 2.0**63


@kernel
def pile_of(piles: PileTable, column: Column) -> int:
    """The number of the pile that is this column, with no foundations."""
    pile = piles.all[piles.count]
    copy_record(column, pile.column)
    pile.completed = 0
    fill(pile.foundations, 0)
    key = key_of(pile)
    slot = slot_for(piles, key)
    if piles.slots[slot] == NO_PILE:
        add_draft(piles, key, slot)
    return piles.slots[slot]


@inlined_kernel
def pile_with(piles: PileTable, old: Pile, last: int, count: int) -> int:
    """The pile after it takes the run of `count` cards that ends in `last`."""
    key = key_with(old, last, count)
    slot = slot_for(piles, key)
    if piles.slots[slot] == NO_PILE:
        put_run(draft(piles, old), last, count)
        add_draft(piles, key, slot)
    return piles.slots[slot]


@inlined_kernel
def pile_without(piles: PileTable, old: Pile, count: int) -> int:
    key = key_without(old, count)
    slot = slot_for(piles, key)
    if piles.slots[slot] == NO_PILE:
        take_run(draft(piles, old), count)
        add_draft(piles, key, slot)
    return piles.slots[slot]


@kernel
def pile_showing(piles: PileTable, old: Pile, card: int) -> int:
    """The pile if its unknown last card is this one."""
    key = key_without(old, 1) + run_key(card, 1, old.column.height - 1)
    slot = slot_for(piles, key)
    if piles.slots[slot] == NO_PILE:
        draft(piles, old).cards[old.column.height - 1] = card
        add_draft(piles, key, slot)
    return piles.slots[slot]


@inlined_kernel
def is_novel(piles: PileTable, pile: Pile, value: float) -> bool:
    """Note a position with this pile, and say if it beats all before it by `novel_margin`."""
    best = pile.best if pile.epoch == piles.epoch else -np.inf
    pile.epoch, pile.best = piles.epoch, max(best, value)
    return value - piles.heuristic.novel_margin > best
