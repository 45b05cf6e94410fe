"""The open and closed lists of a best-first search: a priority queue and a transposition table."""

import numpy as np

from solitaire_envs.compiled import Record, as_int, field, inlined_kernel, kernel
from solitaire_envs.game import Array

MAX_NODES = 2**20
NO_NODE, ROOT = -1, 0
PRIORITY_STEPS = 2**10  # The queue rounds priorities to so many steps a unit.
NO_KEY = 0


class Queue(Record):
    """A binary max-heap of node numbers."""

    size: int = field(np.int64)
    heap: Array = field(np.int64, MAX_NODES)  # Each is rounded priority * MAX_NODES + node.


class KeySet(Record):
    """A set of well-mixed 64-bit keys, by open addressing."""

    slots: int = field(np.int64)  # How many of `keys` are in use: a power of two.
    keys: Array = field(np.uint64, 2 * MAX_NODES)  # `NO_KEY` marks a free slot.


@inlined_kernel
def push(queue: Queue, node: int, priority: float) -> None:
    heap, place = queue.heap, queue.size
    item = int(PRIORITY_STEPS * priority) * MAX_NODES + node
    queue.size += 1
    while place > 0 and heap[(place - 1) >> 1] < item:
        heap[place] = heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    heap[place] = item


@kernel
def pop(queue: Queue) -> int:
    """Take out the node with the highest priority; of equals, the newest."""
    queue.size -= 1
    heap, size = queue.heap, queue.size
    highest, last, place = heap[0], heap[size], 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += heap[child + 1] > heap[child]  # At most `heap[size]`, which still holds `last`.
        if heap[child] <= last:
            break
        heap[place], place = heap[child], child
    heap[place] = last
    return highest & (MAX_NODES - 1)


@kernel
def clear_keys(seen: KeySet, room: int) -> None:
    """Empty the set and size it for `room` keys, so that a small search clears little."""
    seen.slots = 1
    while seen.slots < 2 * room and seen.slots < len(seen.keys):
        seen.slots *= 2
    for slot in range(seen.slots):
        seen.keys[slot] = NO_KEY


@inlined_kernel
def slot_of(seen: KeySet, key: np.uint64) -> int:
    """The slot that holds the key, or else the free one for it. One must be free."""
    slot = as_int(key >> np.uint64(1)) & (seen.slots - 1)
    while seen.keys[slot] != NO_KEY and seen.keys[slot] != key:
        slot = (slot + 1) & (seen.slots - 1)
    return slot


@kernel
def has_key(seen: KeySet, key: np.uint64) -> bool:
    return seen.keys[slot_of(seen, key)] != NO_KEY


@kernel
def add_key(seen: KeySet, key: np.uint64) -> bool:
    """Put the key into the set, and say if it is new there."""
    slot = slot_of(seen, key)
    is_new = seen.keys[slot] == NO_KEY
    seen.keys[slot] = key
    return is_new
