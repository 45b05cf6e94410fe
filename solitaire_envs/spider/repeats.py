"""`no_repeats`: remember positions since the last progress, and mask moves that lead back to one.

A position's key is the sum of its columns' scrambled keys, so column order does not count. A
column's key is a polynomial in its cards, so the key after a move needs no pass over them.
"""

import numpy as np
from numpy.typing import NDArray

from solitaire_envs.cards import FACE_DOWN, KING, ONE_RANK
from solitaire_envs.compiled import kernel
from solitaire_envs.deals import scramble
from solitaire_envs.game import Record, record
from solitaire_envs.spider.actions import COLUMNS, DEAL
from solitaire_envs.spider.column import TALLEST, Column
from solitaire_envs.spider.rules import Table, move_for

History = Record

MOVE_LIMIT = 256
SLOTS = 512

HISTORY = record(
    ("moves", np.int16),  # Since the last card turned up, deal or foundation.
    ("key", np.uint64),
    ("column_keys", np.uint64, (COLUMNS,)),
    ("taken", np.uint8, (SLOTS // 8,)),  # A bit a slot, so that most look-ups stay in the cache.
    ("met", np.uint64, (SLOTS,)),  # Keys, in an open hash table that is at most half full.
)

_BASE = 0xD1342543DE82EF95
PLACE_KEYS = np.array([pow(_BASE, place + 1, 2**64) for place in range(TALLEST + 1)], np.uint64)
# By count: what a run's key is made of, as `last * RUN_SCALE + RUN_OFFSET`, at the column's foot.
RUN_SCALE = np.array([sum(_BASE**i for i in range(n)) % 2**64 for n in range(KING + 1)], np.uint64)
RUN_OFFSET = np.array(
    [sum(ONE_RANK * (n - 1 - i) * _BASE**i for i in range(n)) % 2**64 for n in range(KING + 1)],
    np.uint64,
)


@kernel
def column_key(column: Column) -> np.uint64:
    key = np.uint64(0)
    for place in range(column.height):
        card = FACE_DOWN if place < column.face_down else column.cards[place]
        key += np.uint64(card) * PLACE_KEYS[place]
    return key


@kernel
def run_key(last: int, count: int, place: int) -> np.uint64:
    """What a run adds to a column's key when its highest card lies at `place`."""
    return (np.uint64(last) * RUN_SCALE[count] + RUN_OFFSET[count]) * PLACE_KEYS[place]


@kernel
def keys_after(
    history: History, table: Table, source: int, target: int, count: int
) -> tuple[np.uint64, np.uint64, np.uint64]:
    """The keys of the position, the source and the target after a move, before they settle."""
    last = table.columns[source].last
    old_source, old_target = history.column_keys[source], history.column_keys[target]
    new_source = old_source - run_key(last, count, table.columns[source].height - count)
    new_target = old_target + run_key(last, count, table.columns[target].height)
    change = (
        scramble(new_source) + scramble(new_target) - scramble(old_source) - scramble(old_target)
    )
    return history.key + change, new_source, new_target


@kernel
def find(history: History, key: np.uint64) -> tuple[int, bool]:
    """The slot that holds the key or would take it, and whether it holds it."""
    slot = int(np.int64(key % np.uint64(SLOTS)))
    while history.taken[slot >> 3] >> (slot & 7) & 1:
        if history.met[slot] == key:
            return slot, True
        slot = (slot + 1) % SLOTS
    return slot, False


@kernel
def remember(history: History) -> None:
    slot, _ = find(history, history.key)
    history.taken[slot >> 3] |= 1 << (slot & 7)
    history.met[slot] = history.key


@kernel
def start_afresh(history: History, table: Table) -> None:
    """Forget all but the position on the table: no earlier one can come back after progress."""
    history.moves = 0
    history.key = 0
    for index in range(COLUMNS):
        history.column_keys[index] = column_key(table.columns[index])
        history.key += scramble(history.column_keys[index])
    for index in range(len(history.taken)):
        history.taken[index] = 0
    remember(history)


@kernel
def note_move(history: History, table: Table, action: int) -> None:
    """Remember the position that a legal move is about to reach."""
    source, target, count = move_for(table, action)
    keys = keys_after(history, table, source, target, count)
    history.key, history.column_keys[source], history.column_keys[target] = keys
    history.moves += 1
    remember(history)


@kernel
def unmark_repeats(history: History, table: Table, legal: NDArray[np.int8]) -> bool:
    """Unmark the moves that repeat a position, and say if any move is left."""
    can_move = False
    for action in range(DEAL):
        if legal[action]:
            source, target, count = move_for(table, action)
            key, _, _ = keys_after(history, table, source, target, count)
            fresh = history.moves < MOVE_LIMIT and not find(history, key)[1]
            legal[action] = fresh
            can_move |= fresh
    return can_move
