"""Small searches among the positions that a player can move between freely.

Such positions are worth the same. So the planner is asked about only one of them, the tidiest, and
the way from any other to the planner's choice is found afterwards.
"""

import numpy as np

from solitaire_agents.games.spider.analyst.remembering import remembered
from solitaire_agents.games.spider.analyst.tables import KnownTable, Move, can_put_back, column_hash
from solitaire_agents.games.spider.planner.planner import Planner
from solitaire_agents.games.spider.planner.search import columns_to_try, expand, start_search
from solitaire_agents.games.spider.planner.tree import (
    EVERY_COLUMN,
    MAX_DEPTH,
    Node,
    Search,
    pile_at,
)
from solitaire_agents.games.spider.planner.workspace import Workspace
from solitaire_agents.games.spider.search.frontier import ROOT, Queue, pop, push
from solitaire_envs.cards import LAST_CARD, NO_CARD
from solitaire_envs.compiled import Records, as_int, copy_record, entry, kernel, scramble
from solitaire_envs.game import Array
from solitaire_envs.spider.actions import COLUMNS

TIDYING_NODES, SHORTCUT_NODES, HEADING_NODES = 1500, 400, 20_000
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
def key_of(search: Search, node: Node) -> np.uint64:
    key = np.uint64(0)
    for index in range(COLUMNS):
        key += column_hash(pile_at(search, node, index).column)
    return key


@kernel
def misplaced(search: Search, node: Node, lies_on: Array) -> int:
    """How many cards lie on a card, or on nothing, that they do not lie on in the target."""
    count = 0
    for index in range(COLUMNS):
        column, under = pile_at(search, node, index).column, as_int(NO_CARD)
        for place in range(column.height):
            count += not lies_on[column.cards[place], under]
            under = as_int(column.cards[place])
    return count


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
        node = search.nodes[number]
        key = key_of(search, node)
        for place in range(node.depth + most_saved, len(keys)):
            if keys[place] == key:
                best, most_saved = number, place - node.depth
        if node.reveals == 0 and has_room(search, nodes):
            expand(search, number, as_int(EVERY_COLUMN), np.bool_(False))
        number += 1
    return best


@entry
def _head_for(
    workspaces: Records[Workspace],
    queues: Records[Queue],
    keys: Array,
    lies_on: Array,
    greed: float,
) -> int:
    """By weighted A*, a node with one of the keys; or the root, if it finds none."""
    search, queue = workspaces[0].search, queues[0]
    copy_record(workspaces[0].position, search.root)
    start_search(search, as_int(HEADING_NODES))
    queue.size = 0
    push(queue, as_int(ROOT), 0.0)
    while queue.size > 0 and has_room(search, as_int(HEADING_NODES)):
        first = search.count
        expand(search, pop(queue), as_int(EVERY_COLUMN), np.bool_(False))
        for number in range(first, search.count):
            node = search.nodes[number]
            key = key_of(search, node)
            for wanted in keys:
                if key == wanted:
                    return number
            if came_reversibly(search, number) and node.depth < MAX_DEPTH:
                push(queue, number, -greed * misplaced(search, node, lies_on) - node.depth)
    return ROOT


class Routes:
    """Each call leaves the planner with another real position."""

    def __init__(self, planner: Planner) -> None:
        self.planner, self._queues = planner, Queue.zeros()

    def tidy(self, table: KnownTable, nodes: int = TIDYING_NODES) -> tuple[KnownTable, list[int]]:
        """The tidiest table within reach, with its columns in order, and the keys on the way."""
        return self._tidy(table, nodes)

    def short_way(self, table: KnownTable, keys: list[int]) -> list[Move]:
        """Moves to the end of the path with these keys, which the table is on."""
        (table, order), moves = table.in_order(), []
        while table.key != keys[-1]:
            keys = keys[len(keys) - 1 - keys[::-1].index(table.key) :]
            self.planner.take(table.tables)
            node = _shortcut(self.planner.workspaces, np.array(keys, np.uint64), SHORTCUT_NODES)
            if node == ROOT:
                raise RuntimeError("the keys are not those of a path")
            shortcut = self.moves_to(node)
            moves += shortcut
            table = table.after(shortcut)
        return [(order[source], order[target], count) for source, target, count in moves]

    def way_onto(
        self, table: KnownTable, start: KnownTable, keys: list[int], greed: float
    ) -> list[int] | None:
        """The keys of a straight way onto the path that has these and begins at `start`, if any."""
        if table.key in keys:
            return [table.key]
        lies_on, (columns,) = np.zeros((LAST_CARD + 1,) * 2, np.bool_), start.tables["columns"]
        for cards, height in zip(columns["cards"], columns["height"], strict=True):
            lies_on[cards[:height], np.append(NO_CARD, cards)[:height]] = True
        (table, _), path = table.in_order(), np.array(keys, np.uint64)
        self.planner.take(table.tables)
        node = _head_for(self.planner.workspaces, self._queues, path, lies_on, float(greed))
        return None if node == ROOT else table.keys_along(self.moves_to(node))

    def moves_to(self, number: int) -> list[Move]:
        """From the root of the planner's last search to one of its nodes."""
        moves = []
        while number != ROOT:
            node = self.planner.search["nodes"][number]
            moves.append((int(node["source"]), int(node["target"]), int(node["count"])))
            number = node["parent"]
        return moves[::-1]

    @remembered
    def _tidy(self, table: KnownTable, nodes: int) -> tuple[KnownTable, list[int]]:
        keys = [table.key]
        while True:
            table, _ = table.in_order()
            self.planner.take(table.tables)
            moves = self.moves_to(_tidiest(self.planner.workspaces, nodes))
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
