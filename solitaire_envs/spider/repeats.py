"""`no_repeats`: remember positions since the last progress, and mask moves that lead back to one.

A position's key is the sum of its columns' scrambled keys, so column order does not count. A
column's key is a polynomial in its cards, so the key after a move needs no pass over them.
"""

import numpy as np
from numpy.typing import NDArray

from solitaire_envs.cards import FACE_DOWN, KING, ONE_RANK
from solitaire_envs.compiled import (
    Record,
    as_index,
    as_int,
    field,
    fill,
    kernel,
    lowest_bit,
    scramble,
)
from solitaire_envs.game import Array
from solitaire_envs.spider.actions import COLUMNS, DEAL, move_action, move_of, split_action
from solitaire_envs.spider.column import TALLEST, Column, cards_that_fit
from solitaire_envs.spider.rules import Table, leftmost_empty, move_for

MOVE_LIMIT = 256
SLOTS = 512


class History(Record):
    moves: int = field(np.int16)  # Since the last card turned up, deal or foundation.
    key: np.uint64 = field(np.uint64)  # Of the position: the sum of `scrambled`.
    column_keys: Array = field(np.uint64, COLUMNS)
    scrambled: Array = field(np.uint64, COLUMNS)  # The same, mixed.
    taken: Array = field(np.uint8, SLOTS // 8)  # A bit a slot, so most look-ups stay in the cache.
    # The transposition table: positions' keys, openly addressed and at most half full.
    transpositions: Array = field(np.uint64, SLOTS)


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
    at_foot = np.uint64(last) * RUN_SCALE[as_index(count)] + RUN_OFFSET[as_index(count)]
    return at_foot * PLACE_KEYS[as_index(place)]


@kernel
def column_keys_after(
    history: History, table: Table, source: int, target: int, count: int
) -> tuple[np.uint64, np.uint64]:
    """The keys of the source and the target after a move, before they settle."""
    last = table.columns[source].last
    return (
        history.column_keys[source] - run_key(last, count, table.columns[source].height - count),
        history.column_keys[target] + run_key(last, count, table.columns[target].height),
    )


@kernel
def set_column_key(history: History, index: int, key: np.uint64) -> None:
    history.key += scramble(key) - history.scrambled[index]
    history.column_keys[index], history.scrambled[index] = key, scramble(key)


@kernel
def find(history: History, key: np.uint64) -> tuple[int, bool]:
    """The slot that holds the key or would take it, and whether it holds it."""
    slot = as_int(key % np.uint64(SLOTS))
    while history.taken[slot >> 3] >> (slot & 7) & 1:
        if history.transpositions[slot] == key:
            return slot, True
        slot = (slot + 1) % SLOTS
    return slot, False


@kernel
def remember(history: History) -> None:
    slot, _ = find(history, history.key)
    history.taken[slot >> 3] |= 1 << (slot & 7)
    history.transpositions[slot] = history.key


@kernel
def forget(history: History) -> None:
    """Keep only the position on the table: no earlier one can come back after progress."""
    history.moves = 0
    fill(history.taken, 0)
    remember(history)


@kernel
def start_afresh(history: History, table: Table) -> None:
    for index in range(COLUMNS):
        set_column_key(history, index, column_key(table.columns[index]))
    forget(history)


@kernel
def add_new_card(history: History, table: Table, index: int, in_place_of: int) -> None:
    """The column's last card has appeared where there was `NO_CARD`, or one `FACE_DOWN`."""
    column = table.columns[index]
    change = np.uint64(column.last - in_place_of) * PLACE_KEYS[as_index(column.height - 1)]
    set_column_key(history, index, history.column_keys[index] + change)


@kernel
def remember_move(history: History, table: Table, action: int) -> int:
    """Remember the position that a legal move is about to reach, and return its source."""
    source, target, count = move_for(table, action)
    source_key, target_key = column_keys_after(history, table, source, target, count)
    set_column_key(history, source, source_key)
    set_column_key(history, target, target_key)
    history.moves += 1
    remember(history)
    return source


@kernel
def is_fresh(history: History, table: Table, source: int, target: int, count: int) -> bool:
    source_key, target_key = column_keys_after(history, table, source, target, count)
    key = history.key + scramble(source_key) + scramble(target_key)
    key -= history.scrambled[source] + history.scrambled[target]
    _, is_repeat = find(history, key)
    return not is_repeat


@kernel
def may_go_back(source: Column) -> bool:
    """No move lays a card out of order, so one that lifts such a card leads somewhere new."""
    return (source.ordered > 1) | (source.height == 1)


@kernel
def unmark_repeats(history: History, table: Table, legal: NDArray[np.int8]) -> bool:
    """Unmark the moves that repeat a position, and say if any move is left."""
    if history.moves >= MOVE_LIMIT:
        fill(legal[:DEAL], 0)
        return False
    can_move = False
    # Five sources' moves fit in one word, and one long loop mispredicts less than ten short ones.
    for first in range(0, COLUMNS, 5):
        moves = 0
        for source in range(5):
            targets = as_int(table.targets[first + source])
            may_repeat = targets * may_go_back(table.columns[first + source])
            moves |= may_repeat << move_action(source, 0)
            can_move |= may_repeat != targets
        while moves:
            action = as_index(move_action(first, 0) + lowest_bit(moves))
            moves &= moves - 1
            source, target = move_of(action)
            count = cards_that_fit(table.columns[source], table.columns[target])
            fresh = is_fresh(history, table, source, target, count)
            legal[action] = fresh
            can_move |= fresh
    if table.empty:
        for source in range(COLUMNS):
            for count in range(1, table.columns[source].run):
                fresh = is_fresh(history, table, source, leftmost_empty(table), count)
                legal[split_action(source, count)] = fresh
                can_move |= fresh
    return can_move
