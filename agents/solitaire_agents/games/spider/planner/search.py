"""Best-first search over the moves that need no new card.

It goes on past a card turned up, which blocks its column. A line may end where a card is about to
be seen, where the player can deal, or in a win.
"""

import numpy as np

from solitaire_agents.games.spider.planner.formula import Formula
from solitaire_agents.games.spider.planner.piles import (
    PILES,
    forget_piles,
    has_room,
    pile_after,
    pile_of,
)
from solitaire_agents.games.spider.planner.view import is_turning
from solitaire_envs.cards import ACE, rank_of
from solitaire_envs.compiled import as_int, kernel
from solitaire_envs.game import Record, record
from solitaire_envs.spider.actions import COLUMNS, DEAL
from solitaire_envs.spider.column import TALLEST, cards_that_fit
from solitaire_envs.spider.rules import FOUNDATIONS, Table, columns_allow_deal

Node = Record
Search = Record

MOST_NODES = 2**20
ROOM_TO_FILL = 2048  # Nodes kept back for filling the empty columns before a deal.
LONGEST_LINE = 200
NO_NODE, ROOT = -1, 0
COST_OF_A_MOVE = 0.05
WON = 10_000.0
PRIORITY_STEPS = 2**10

NODE = record(
    ("value", np.float32),
    ("parent", np.int32),
    ("piles", np.int16, (COLUMNS,)),
    # The move that led here.
    ("source", np.int8),
    ("target", np.int8),
    ("count", np.int8),
    ("played", np.bool_),  # It is part of the plan.
    ("depth", np.uint8),
    ("turning", np.int8),
    ("empty", np.int8),
    ("cards", np.int8),
    ("completed", np.int8),
)
SEARCH = record(
    ("piles", PILES),
    ("deals_left", np.int64),
    ("table_value", np.float32),  # Of the foundations completed before the search.
    ("count", np.int64),
    ("queued", np.int64),
    ("slots", np.int64),
    ("best_end", np.int64),  # The best node at which a line may end.
    ("best_blind", np.int64),  # The best node with no card about to be seen.
    ("nodes", NODE, (MOST_NODES,)),
    ("queue", np.int64, (MOST_NODES,)),  # A heap of priority * MOST_NODES + node.
    ("transpositions", np.uint64, (2 * MOST_NODES,)),
)


@kernel
def enqueue(search: Search, number: int, priority: float) -> None:
    item = int(priority * PRIORITY_STEPS) * MOST_NODES + number
    place = search.queued
    search.queued += 1
    while place > 0 and search.queue[(place - 1) >> 1] < item:
        search.queue[place] = search.queue[(place - 1) >> 1]
        place = (place - 1) >> 1
    search.queue[place] = item


@kernel
def dequeue(search: Search) -> int:
    queue = search.queue
    best = queue[0]
    search.queued -= 1
    size, place = search.queued, 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += queue[child + 1] > queue[child]
        if queue[child] <= queue[size]:
            break
        queue[place], place = queue[child], child
    queue[place] = queue[size]
    return best & (MOST_NODES - 1)


@kernel
def is_new(search: Search, key: np.uint64) -> bool:
    slot = as_int(key >> np.uint64(1)) & (search.slots - 1)
    while search.transpositions[slot] != 0:
        if search.transpositions[slot] == key:
            return False
        slot = (slot + 1) & (search.slots - 1)
    search.transpositions[slot] = key
    return True


@kernel
def takers(search: Search, node: Node) -> int:
    """How many different ranks a card about to be seen could move to."""
    if node.turning == 0:
        return 0
    ranks, count = (2 << ACE) - 1, 0
    for index in range(COLUMNS):
        rank = rank_of(search.piles.all[node.piles[index]].column.last)
        count += ~ranks >> rank & 1
        ranks |= 1 << rank
    return count


@kernel
def is_end(search: Search, node: Node) -> bool:
    if node.turning > 0 or node.completed == FOUNDATIONS:
        return True
    return search.deals_left > 0 and columns_allow_deal(node.empty > 0, node.cards)


@kernel
def is_better(search: Search, number: int, best: int) -> bool:
    return best == NO_NODE or search.nodes[number].value > search.nodes[best].value


@kernel
def promise(search: Search, formula: Formula, node: Node) -> float:
    """What moves a node up the queue, beyond its value.

    Independent moves of equal worth combine into countless positions with nothing new in them,
    which would use the whole search up. So those that bring a column to a new best come first.
    """
    source = search.piles.all[node.piles[node.source]]
    target = search.piles.all[node.piles[node.target]]
    to_beat = node.value - formula.novel_margin
    novel = (to_beat > source.best) + (to_beat > target.best)
    source.best, target.best = max(source.best, node.value), max(target.best, node.value)
    bonus = formula.one_novel * (novel > 0) + formula.two_novel * (novel > 1)
    return bonus + formula.held_empty * node.empty


@kernel
def admit(search: Search, formula: Formula, value: float) -> None:
    """Finish the node that was just built in the next free place."""
    number = search.count
    search.count += 1
    node = search.nodes[number]
    node.played = False
    value += formula.taker * takers(search, node)
    node.value = WON if node.completed == FOUNDATIONS else value - COST_OF_A_MOVE * node.depth
    if is_better(search, number, search.best_end) and is_end(search, node):
        search.best_end = number
    if is_better(search, number, search.best_blind) and node.turning == 0:
        search.best_blind = number
    if node.depth < LONGEST_LINE:
        enqueue(search, number, node.value + promise(search, formula, node))


@kernel
def add_up_node(search: Search, node: Node) -> tuple[np.uint64, float]:
    """The node's key, and the sum of its columns' values."""
    key, value = np.uint64(0), search.table_value
    for index in range(COLUMNS):
        pile = search.piles.all[node.piles[index]]
        key += pile.scrambled
        value += pile.value
    return key, value


@kernel
def try_move(
    search: Search,
    formula: Formula,
    parent: int,
    move: tuple[int, int, int],
    parent_key: np.uint64,
    parent_value: float,
) -> None:
    source, target, count = move
    piles, before = search.piles, search.nodes[parent]
    old_from, old_to = before.piles[source], before.piles[target]
    was_from, was_to = piles.all[old_from], piles.all[old_to]
    if was_to.column.height + count > TALLEST:
        return
    new_from = pile_after(piles, formula, old_from, was_from.column.last, -count)
    new_to = pile_after(piles, formula, old_to, was_from.column.last, count)
    now_from, now_to = piles.all[new_from], piles.all[new_to]
    change = now_from.scrambled + now_to.scrambled - was_from.scrambled - was_to.scrambled
    if not is_new(search, parent_key + change):
        return

    node = search.nodes[search.count]
    for index in range(COLUMNS):
        node.piles[index] = before.piles[index]
    node.piles[source], node.piles[target] = new_from, new_to
    node.parent, node.depth = parent, before.depth + 1
    node.source, node.target, node.count = move
    node.turning = before.turning + is_turning(now_from.column) + is_turning(now_to.column)
    emptied = (now_from.column.height == 0) + (now_to.column.height == 0)
    node.empty = before.empty + emptied - (was_to.column.height == 0)
    node.cards = before.cards + now_to.column.height - was_to.column.height - count
    node.completed = before.completed + now_to.completed - was_to.completed

    value = parent_value + now_from.value + now_to.value - was_from.value - was_to.value
    admit(search, formula, value)


@kernel
def expand(search: Search, formula: Formula, number: int, every_split: bool) -> None:
    """Try each move. A split is worth trying if another whole run fits the card it uncovers."""
    piles, node = search.piles, search.nodes[number]
    key, value = add_up_node(search, node)
    first_empty, head_ranks, last_ranks = COLUMNS, 0, 0
    for index in range(COLUMNS - 1, -1, -1):
        column = piles.all[node.piles[index]].column
        first_empty = index if column.height == 0 else first_empty
        last_ranks |= 1 << rank_of(column.last)
        head_ranks |= 1 << rank_of(column.last) + column.run
    for source in range(COLUMNS):
        column = piles.all[node.piles[source]].column
        if column.height == 0 or is_turning(column):
            continue
        rank = rank_of(column.last)
        if last_ranks >> rank + 1 & (1 << column.run) - 1:
            for target in range(COLUMNS):
                other = piles.all[node.piles[target]].column
                count = cards_that_fit(column, other)
                if count > 0 and other.height > 0:
                    try_move(search, formula, number, (source, target, count), key, value)
        if first_empty < COLUMNS:
            for count in range(1, min(column.run, column.height - 1) + 1):
                if every_split or count == column.run or head_ranks >> rank + count & 1:
                    try_move(search, formula, number, (source, first_empty, count), key, value)


@kernel
def plant(search: Search, formula: Formula, table: Table, positions: int) -> None:
    """Start a search from the table."""
    piles = search.piles
    search.slots = 1
    while search.slots < min(2 * positions + ROOM_TO_FILL, len(search.transpositions)):
        search.slots *= 2
    for slot in range(search.slots):
        search.transpositions[slot] = 0
    forget_piles(piles, 2 * search.slots)
    search.count = search.queued = 0
    search.best_end = search.best_blind = NO_NODE

    search.deals_left = table.deals_left
    search.table_value = formula.foundation * table.completed

    root = search.nodes[ROOT]
    root.parent, root.completed = NO_NODE, table.completed
    root.source = root.target = root.depth = root.turning = root.empty = root.cards = 0
    for index in range(COLUMNS):
        column = table.columns[index]
        root.piles[index] = pile_of(piles, formula, column)
        root.turning += is_turning(column)
        root.empty += column.height == 0
        root.cards += column.height
    key, value = add_up_node(search, root)
    is_new(search, key)
    admit(search, formula, value)


@kernel
def can_expand(search: Search, nodes: int) -> bool:
    return search.count + DEAL < min(nodes, search.slots) and has_room(search.piles, 2 * DEAL)


@kernel
def fill_empty_columns(search: Search, formula: Formula) -> None:
    """The search shuns filling an empty column, but a deal needs it: fill them one by one."""
    number = search.best_blind
    while number != NO_NODE and not is_end(search, search.nodes[number]):
        if not can_expand(search, as_int(MOST_NODES)):
            return
        parent, number = number, NO_NODE
        expand(search, formula, parent, every_split=True)
        for child in range(parent + 1, search.count):
            node = search.nodes[child]
            fills = node.parent == parent and node.empty < search.nodes[parent].empty
            if fills and is_better(search, child, number):
                number = child


@kernel
def follow(search: Search, formula: Formula, line: Record) -> None:
    """Take up what is left of the last search's line, which may have been hard to find."""
    for step in range(min(len(line), LONGEST_LINE)):
        parent = search.count - 1
        node = search.nodes[parent]
        source, target, count = as_int(line[step, 0]), as_int(line[step, 1]), as_int(line[step, 2])
        column = search.piles.all[node.piles[source]].column
        other = search.piles.all[node.piles[target]].column
        fit = cards_that_fit(column, other)
        if not is_turning(column) and (count == fit or (count < fit and other.height == 0)):
            key, value = add_up_node(search, node)
            try_move(search, formula, parent, (source, target, count), key, value)


@kernel
def explore(
    search: Search, formula: Formula, table: Table, rest: Record, positions: int, every_split: bool
) -> None:
    """Look at about that many positions; `best_end` is then where the best line leads."""
    plant(search, formula, table, positions)
    follow(search, formula, rest)
    limit = min(search.count + positions + DEAL, MOST_NODES - ROOM_TO_FILL)
    while search.queued > 0 and can_expand(search, limit):
        number = dequeue(search)
        if search.nodes[number].completed == FOUNDATIONS:
            return
        expand(search, formula, number, every_split)
    if table.deals_left > 0:
        fill_empty_columns(search, formula)
