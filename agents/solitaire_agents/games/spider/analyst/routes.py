"""Small searches among the positions that a player can move between freely.

Such positions are worth the same. So the planner is asked about only one of them, the tidiest, and
the way from any other to the planner's choice is found afterwards.
"""

import numpy as np

from solitaire_agents.games.spider.analyst.remembering import remembered
from solitaire_agents.games.spider.analyst.tables import KnownTable, Move, can_put_back, column_hash
from solitaire_agents.games.spider.planner.planner import Planner
from solitaire_agents.games.spider.planner.search import columns_to_try, expand, start_search
from solitaire_agents.games.spider.planner.tree import EVERY_COLUMN, Node, Search, pile_at
from solitaire_agents.games.spider.planner.workspace import Workspace
from solitaire_agents.games.spider.search.frontier import ROOT, pop
from solitaire_envs.compiled import Records, as_int, copy_record, entry, kernel, scramble
from solitaire_envs.game import Array
from solitaire_envs.spider.actions import COLUMNS

TIDYING_NODES, SHORTCUT_NODES = 1500, 400  # At a breadth of 1.
STEPS_PER_POINT, TIE_BITS = 256, 16


@kernel
def tidiness(search: Search, node: Node) -> int:
    """The heuristic's value, in whole numbers so that it adds up exactly, and with no ties."""
    total = 0
    for index in range(COLUMNS):
        pile = pile_at(search, node, index)
        total += int(STEPS_PER_POINT * pile.value) * COLUMNS << TIE_BITS
        total += as_int(scramble(pile.hash) >> np.uint64(64 - TIE_BITS))
    return total


@kernel
def came_reversibly(search: Search, number: int) -> bool:
    if number == ROOT:
        return True
    node = search.nodes[number]
    parent = search.nodes[node.parent]
    source = pile_at(search, parent, node.source).column
    return node.completed == parent.completed and can_put_back(source, as_int(node.count))


@kernel
def has_room(search: Search, nodes: int) -> bool:
    return search.count < nodes and search.piles.count < search.pile_limit


@entry
def _tidiest(workspaces: Records[Workspace], nodes: int) -> int:
    """The tidiest node that a best-first search reaches by moves that can be taken back."""
    search = workspaces[0].search
    copy_record(workspaces[0].position, search.root)
    start_search(search, nodes)
    while search.queue.size > 0 and has_room(search, nodes):
        number = pop(search.queue)
        if came_reversibly(search, number):
            expand(search, number, columns_to_try(search, number), np.bool_(False))
    best, highest = ROOT, tidiness(search, search.nodes[ROOT])
    for number in range(search.count):
        if came_reversibly(search, number) and tidiness(search, search.nodes[number]) > highest:
            best, highest = number, tidiness(search, search.nodes[number])
    return best


@entry
def _shortcut(workspaces: Records[Workspace], keys: Array, nodes: int) -> int:
    """By breadth-first search, the node that saves most moves on the path with these keys."""
    search = workspaces[0].search
    copy_record(workspaces[0].position, search.root)
    start_search(search, nodes)
    expand(search, as_int(ROOT), as_int(EVERY_COLUMN), np.bool_(True))
    best, most_saved, number = ROOT, 0, ROOT + 1
    while number < search.count:
        node, key = search.nodes[number], np.uint64(0)
        for index in range(COLUMNS):
            key += column_hash(pile_at(search, node, index).column)
        for place in range(node.depth + most_saved, len(keys)):
            if keys[place] == key:
                best, most_saved = number, place - node.depth
        if node.reveals == 0 and has_room(search, nodes):
            expand(search, number, as_int(EVERY_COLUMN), np.bool_(False))
        number += 1
    return best


class Routes:
    """Each call leaves the planner with another real position."""

    def __init__(self, planner: Planner) -> None:
        self.planner = planner

    def tidy(self, table: KnownTable, breadth: int = 1) -> tuple[KnownTable, list[int]]:
        """The tidiest table within reach, with its columns in order, and the keys on the way."""
        return self._tidy(table, breadth)

    def short_way(self, table: KnownTable, keys: list[int], breadth: int) -> list[Move]:
        """Moves to the end of the path with these keys, which begins at the table."""
        (table, order), moves, nodes = table.in_order(), [], SHORTCUT_NODES * breadth
        while table.key != keys[-1]:
            keys = keys[len(keys) - 1 - keys[::-1].index(table.key) :]
            self.planner.take(table.tables)
            node = _shortcut(self.planner.workspaces, np.array(keys, np.uint64), nodes)
            if node == ROOT:
                raise RuntimeError("the keys are not those of a path")
            shortcut = self.moves_to(node)
            moves += shortcut
            table = table.after(shortcut)
        return [(order[source], order[target], count) for source, target, count in moves]

    def moves_to(self, number: int) -> list[Move]:
        """From the root of the planner's last search to one of its nodes."""
        moves = []
        while number != ROOT:
            node = self.planner.search["nodes"][number]
            moves.append((int(node["source"]), int(node["target"]), int(node["count"])))
            number = node["parent"]
        return moves[::-1]

    @remembered
    def _tidy(self, table: KnownTable, breadth: int) -> tuple[KnownTable, list[int]]:
        keys = [table.key]
        while True:
            table, _ = table.in_order()
            self.planner.take(table.tables)
            moves = self.moves_to(_tidiest(self.planner.workspaces, TIDYING_NODES * breadth))
            if not moves:
                return table, keys
            keys += table.keys_along(moves)[1:]
            table = table.after(moves)


def needed_for_last(moves: list[Move]) -> list[Move]:
    """Without the moves that the last does not depend on, which can as well be played later."""
    needed, columns = moves[-1:], set(moves[-1][:2])
    for move in reversed(moves[:-1]):
        if not columns.isdisjoint(move[:2]):
            needed.insert(0, move)
            columns.update(move[:2])
    return needed
