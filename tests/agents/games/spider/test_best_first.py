import heapq

import numpy as np

from solitaire_agents.games.spider.best_first import add_key, clear, pop, push


def test_the_heap_gives_the_greatest_item_first():
    random = np.random.default_rng(0)
    heap, negated = np.zeros(500, np.int64), []
    for item in random.integers(-40, 40, 500).tolist():
        push(heap, len(negated), item)
        heapq.heappush(negated, -item)
        while negated and random.random() < 0.4:
            assert pop(heap, len(negated)) == -heapq.heappop(negated)
    while negated:
        assert pop(heap, len(negated)) == -heapq.heappop(negated)


def test_a_key_is_new_once_until_the_table_is_cleared():
    table = np.zeros(12, np.uint64)
    keys = [np.uint64(14 + 16 * lap) for lap in range(7)]  # All want the last of 8 slots.
    for _ in range(2):
        assert all(add_key(table, 8, key) for key in keys)
        assert not any(add_key(table, 8, key) for key in keys)
        assert not table[8:].any()
        clear(table, 8)
