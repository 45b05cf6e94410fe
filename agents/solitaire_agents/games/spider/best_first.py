"""What any best-first search needs, over plain arrays: a binary heap and a transposition table."""

import numpy as np
from numpy.typing import NDArray

from solitaire_envs.compiled import as_int, kernel

NO_KEY = 0  # Marks a free slot of a table.


@kernel
def push(heap: NDArray[np.int64], size: int, item: int) -> None:
    """Add an item to a heap of `size` items. The caller keeps the size."""
    place = size
    while place > 0 and heap[(place - 1) >> 1] < item:
        heap[place] = heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    heap[place] = item


@kernel
def pop(heap: NDArray[np.int64], size: int) -> int:
    """Take the greatest item out of a heap of `size` items. The caller keeps the size."""
    greatest, last, place = heap[0], heap[size - 1], 0
    while 2 * place + 2 < size:
        child = 2 * place + 1
        child += heap[child + 1] > heap[child]
        if heap[child] <= last:
            break
        heap[place], place = heap[child], child
    heap[place] = last
    return greatest


@kernel
def clear(table: NDArray[np.uint64], slots: int) -> None:
    """Empty a table that uses its first `slots` places, a power of two."""
    for slot in range(slots):
        table[slot] = NO_KEY


@kernel
def slot_of(table: NDArray[np.uint64], slots: int, key: np.uint64) -> int:
    """The slot that holds a well-mixed key, or else the free one for it. One must be free."""
    slot = as_int(key >> np.uint64(1)) & (slots - 1)
    while table[slot] != NO_KEY and table[slot] != key:
        slot = (slot + 1) & (slots - 1)
    return slot


@kernel
def add_key(table: NDArray[np.uint64], slots: int, key: np.uint64) -> bool:
    """Put the key into the table, and say if it is new there."""
    slot = slot_of(table, slots, key)
    is_new = table[slot] == NO_KEY
    table[slot] = key
    return is_new
