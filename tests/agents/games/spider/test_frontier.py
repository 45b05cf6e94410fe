import heapq

import numpy as np

from solitaire_agents.games.spider.search import frontier
from solitaire_envs.compiled import entry


@entry
def push(queues, node, priority):
    frontier.push(queues[0], node, priority)


@entry
def pop(queues):
    return frontier.pop(queues[0])


@entry
def add_keys(sets, keys):
    frontier.clear_keys(sets[0], 4)
    new = 0
    for key in keys:
        new += frontier.add_key(sets[0], key)
    return new


def test_the_queue_gives_the_highest_priority_first():
    random = np.random.default_rng(0)
    queues, negated = frontier.Queue.zeros(), []
    for node, priority in enumerate(random.integers(-40, 40, 500).tolist()):
        push(queues, node, priority / 4)
        heapq.heappush(negated, (-priority, -node))
        while negated and random.random() < 0.4:
            assert pop(queues) == -heapq.heappop(negated)[1]
    while negated:
        assert pop(queues) == -heapq.heappop(negated)[1]


def test_a_key_is_new_once_until_the_set_is_cleared():
    sets = frontier.KeySet.zeros()
    keys = np.uint64([14 + 16 * lap for lap in range(7)])  # All want the last of 8 slots.
    for _ in range(2):
        assert add_keys(sets, np.tile(keys, 2)) == 7
        assert not sets["keys"][0, 8:].any()
