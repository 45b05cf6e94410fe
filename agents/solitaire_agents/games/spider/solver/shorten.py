"""A shorter line to the same position: the shortest that stays within one action of the old one.

That drops detours, and also a move and its reverse with any number of other moves between them.
"""

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.spider.search.frontier import (
    NO_NODE,
    ROOT,
    KeySet,
    add_key,
    clear_keys,
    has_key,
)
from solitaire_agents.games.spider.solver.tree import (
    Tree,
    add_up,
    build_child,
    cut_to_root,
    has_room,
    has_room_for_piles,
    keep,
    list_actions,
)
from solitaire_envs.compiled import as_int, kernel
from solitaire_envs.spider.actions import ACTIONS
from solitaire_envs.spider.rules import Table

MAX_NEAR = 2**18  # Positions within one action of a line.


@kernel
def mark_near(tree: Tree, table: Table, end: int, near: KeySet) -> int:
    """Put the keys of the children of the line's nodes into `near`. Count them; 0 if too many."""
    clear_keys(near, as_int(MAX_NEAR))
    marked, number = 0, end
    while number != NO_NODE:
        if marked + ACTIONS > MAX_NEAR or not has_room_for_piles(tree):
            return 0
        node = tree.nodes[number]
        for index in range(list_actions(tree, node)):
            child = build_child(tree, table, number, as_int(tree.actions[index]))
            marked += add_key(near, child.key)
        number = as_int(node.parent)
    return marked


@kernel
def shortest_near(tree: Tree, table: Table, end: int, near: KeySet) -> int:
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
            if has_key(near, child.key):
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
def shorten(tree: Tree, table: Table, end: int, near: KeySet, line: NDArray[np.uint8]) -> int:
    """Write the actions of a short line to the node's position, and return how many they are."""
    tree.every_move = True
    while True:
        length = write_line(tree, end, line)
        end = shortest_near(tree, table, end, near)
        if end == NO_NODE or tree.nodes[end].depth >= length:
            return length
