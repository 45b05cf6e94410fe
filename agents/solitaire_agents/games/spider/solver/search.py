"""One attempt at a win: a best-first search for each number of deals left, one after the other.

Each stage starts from all the positions that the stage before could deal from. Since a stage has
its own share of the nodes, the fall in value that a deal brings cannot starve the next.
"""

import numpy as np

from solitaire_agents.games.spider.search.frontier import MAX_NODES, ROOT, Queue, pop, push
from solitaire_agents.games.spider.search.heuristic import novelty_bonus
from solitaire_agents.games.spider.search.piles import is_novel
from solitaire_agents.games.spider.solver.tree import (
    Node,
    Tree,
    build_child,
    column_of,
    has_room,
    keep,
    list_actions,
    must_fill,
    set_root,
)
from solitaire_envs.compiled import Record, as_int, field, kernel
from solitaire_envs.game import Array
from solitaire_envs.spider.actions import COLUMNS, DEAL, NO_ACTION, move_action, split_action
from solitaire_envs.spider.rules import FOUNDATIONS, Table

MOVE_COST = 0.04


class Search(Record):
    best: int = field(np.int64)  # The first node with the most foundations.
    tree: Tree = field(Tree)
    queue: Queue = field(Queue)
    waiting: int = field(np.int64)  # How many nodes wait for the next stage,
    to_deal_from: Array = field(np.int32, MAX_NODES)  # and which.


@kernel
def priority_of(tree: Tree, node: Node) -> float:
    value, novel = node.value - MOVE_COST * node.depth, 0
    for index in range(COLUMNS):
        if node.piles[index] != tree.nodes[node.parent].piles[index]:
            novel += is_novel(tree.piles, tree.piles.all[node.piles[index]], value)
    return value + novelty_bonus(tree.piles.heuristic, novel)


@kernel
def try_action(search: Search, table: Table, parent: int, action: int) -> None:
    tree, number = search.tree, search.tree.count
    node = build_child(tree, table, parent, action)
    if keep(tree):
        push(search.queue, number, priority_of(tree, node))
        if node.completed > tree.nodes[search.best].completed:
            search.best = number


@kernel
def expand_next(search: Search, table: Table) -> None:
    tree = search.tree
    number = pop(search.queue)
    for index in range(list_actions(tree, tree.nodes[number])):
        action = as_int(tree.actions[index])
        if action == DEAL:
            search.to_deal_from[search.waiting] = number
            search.waiting += 1
        else:
            try_action(search, table, number, action)


@kernel
def fill_empty_columns(tree: Tree, table: Table, number: int) -> int:
    """Lay one card in each, where it costs least, and return the node that can then deal."""
    while must_fill(tree, tree.nodes[number]):
        node, best, best_value = tree.nodes[number], as_int(NO_ACTION), -np.inf
        for source in range(COLUMNS):
            column = column_of(tree, node, source)
            if column.height > 1:
                whole_run = move_action(source, as_int(node.leftmost_empty))
                action = split_action(source, as_int(1)) if column.run > 1 else whole_run
                value = build_child(tree, table, number, action).value
                if value > best_value:
                    best, best_value = action, value
        build_child(tree, table, number, best)
        number = tree.count
        tree.count += 1
    return number


@kernel
def deal_from_the_best(search: Search, table: Table, first: int) -> None:
    """The heuristic resists filling empty columns, so make sure that the best node can deal."""
    tree, best = search.tree, first
    for number in range(first, tree.count):
        best = number if tree.nodes[number].value > tree.nodes[best].value else best
    if best < tree.count and tree.nodes[best].deals_left > 0 and has_room(tree):
        search.to_deal_from[search.waiting] = fill_empty_columns(tree, table, best)
        search.waiting += 1


@kernel
def begin_next_stage(search: Search, table: Table) -> bool:
    """Deal from the waiting nodes, and say if there was room for all."""
    tree, waiting = search.tree, search.waiting
    search.queue.size = search.waiting = 0
    tree.piles.epoch += 1
    for index in range(waiting):
        if not has_room(tree):
            return False
        try_action(search, table, as_int(search.to_deal_from[index]), as_int(DEAL))
    return True


@kernel
def is_won(search: Search) -> bool:
    return search.tree.nodes[search.best].completed == FOUNDATIONS


@kernel
def explore(search: Search, table: Table, nodes: int) -> bool:
    """Look at about that many positions, or until a win. Say if it saw all that can be reached."""
    tree = search.tree
    set_root(tree, table, nodes)
    search.best, search.queue.size, search.waiting = ROOT, 0, 0
    push(search.queue, as_int(ROOT), 0.0)
    saw_all, first = True, as_int(ROOT)
    for stages_left in range(table.deals_left + 1, 0, -1):
        limit = tree.count + (nodes - tree.count) // stages_left
        while search.queue.size > 0 and tree.count + search.waiting < limit and has_room(tree):
            expand_next(search, table)
            if is_won(search):
                return False
        saw_all &= search.queue.size == 0
        if search.queue.size > 0 or not tree.every_move:
            deal_from_the_best(search, table, first)
        first = tree.count
        saw_all &= begin_next_stage(search, table)
    return saw_all
