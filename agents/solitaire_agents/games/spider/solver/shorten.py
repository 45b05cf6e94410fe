"""A shorter line to the same position: the shortest that stays within one action of the old one.

That drops detours, and also a move and its reverse with any number of other moves between them.
"""

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.spider.best_first import NO_KEY, add_key, clear, slot_of
from solitaire_agents.games.spider.solver.piles import has_room_for_piles
from solitaire_agents.games.spider.solver.tree import (
    NO_NODE,
    ROOT,
    Tree,
    add_up,
    build_child,
    cut_to_root,
    has_room,
    keep,
    list_actions,
)
from solitaire_envs.compiled import as_int, kernel
from solitaire_envs.spider.actions import ACTIONS
from solitaire_envs.spider.rules import Table

Keys = NDArray[np.uint64]

NEAR_SLOTS = 2**19


@kernel
def mark_near(tree: Tree, table: Table, end: int, near: Keys) -> int:
    """Put the keys of the children of the line's nodes into `near`. Count them; 0 if too many."""
    clear(near, len(near))
    marked, number = 0, end
    while number != NO_NODE:
        if marked + ACTIONS > len(near) // 2 or not has_room_for_piles(tree.piles):
            return 0
        node = tree.nodes[number]
        for index in range(list_actions(tree, node)):
            child = build_child(tree, table, number, as_int(tree.actions[index]))
            marked += add_key(near, len(near), child.key)
        number = as_int(node.parent)
    return marked


@kernel
def shortest_near(tree: Tree, table: Table, end: int, near: Keys) -> int:
    """Grow the tree again, breadth first. Return the end's new node, or `NO_NODE` without room."""
    add_up(tree, tree.nodes[end])
    goal = tree.nodes[end].key
    cut_to_root(tree, mark_near(tree, table, end, near) + ACTIONS)
    number = as_int(ROOT)
    while number < tree.count and has_room(tree):
        if tree.nodes[number].key == goal:
            return number
        for index in range(list_actions(tree, tree.nodes[number])):
            child = build_child(tree, table, number, as_int(tree.actions[index]))
            if near[slot_of(near, len(near), child.key)] != NO_KEY:
                keep(tree)
        number += 1
    return NO_NODE


@kernel
def write_line(tree: Tree, end: int, line: NDArray[np.uint8]) -> int:
    node = tree.nodes[end]
    length = as_int(node.depth)
    for place in range(length - 1, -1, -1):
        line[place] = node.action
        node = tree.nodes[node.parent]
    return length


@kernel
def shorten(tree: Tree, table: Table, end: int, near: Keys, line: NDArray[np.uint8]) -> int:
    """Write the actions of a short line to the node's position, and return how many they are."""
    tree.every_move = True
    while True:
        length = write_line(tree, end, line)
        end = shortest_near(tree, table, end, near)
        if end == NO_NODE or tree.nodes[end].depth >= length:
            return length
