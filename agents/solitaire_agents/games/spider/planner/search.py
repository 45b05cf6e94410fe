"""Best-first search over the moves that need no new card.

It goes on past a card turned up, which blocks its column. A line may end where a card is about to
be seen, where the player can deal, or in a win.
"""

import numpy as np

from solitaire_agents.games.spider import best_first
from solitaire_agents.games.spider.planner.formula import Formula
from solitaire_agents.games.spider.planner.piles import (
    MOST_PILES,
    Pile,
    key_with,
    key_without,
    pile_with,
    pile_without,
    scrambled,
)
from solitaire_agents.games.spider.planner.tree import (
    COST_OF_A_MOVE,
    EVERY_COLUMN,
    LONGEST_LINE,
    MOST_NODES,
    NO_NODE,
    PRIORITY_STEPS,
    ROOT,
    Moves,
    Node,
    Search,
    dequeue,
    enqueue,
    is_end,
    kind_of,
    pile_at,
    takers,
)
from solitaire_envs.cards import rank_of
from solitaire_envs.compiled import as_index, as_int, inlined_kernel, kernel, lowest_bit
from solitaire_envs.spider.actions import COLUMNS, DEAL
from solitaire_envs.spider.column import TALLEST, cards_that_fit
from solitaire_envs.spider.rules import FOUNDATIONS

Flag = bool | np.bool_  # A constant goes as the second, or numba compiles the callee again for it.

ROOM_TO_FILL = 2048  # Nodes kept back for filling the empty columns before a deal.
# In formula points: how far down the queue a node goes before its other moves are tried.
DELAY_AFTER_GAIN, DELAY_AFTER_LOSS = 6, 20


@inlined_kernel
def is_better(search: Search, node: Node, best: int) -> bool:
    return best == NO_NODE or node.value > search.nodes[np.uint32(best)].value


@inlined_kernel
def is_novel(search: Search, formula: Formula, pile: Pile, value: float) -> bool:
    """Whether no position of this search that is as good has had the pile."""
    best = pile.best if pile.search == search.number else -np.inf
    pile.search, pile.best = search.number, max(best, value)
    return value - formula.novel_margin > best


@inlined_kernel
def priority_of(search: Search, formula: Formula, node: Node) -> float:
    """A node's value, and a bonus for novelty.

    Independent moves of equal worth combine into countless positions with nothing new in them,
    which would use the whole search up. So those that bring a column to a new best come first.
    """
    novel: int = is_novel(search, formula, pile_at(search, node, node.source), node.value)
    novel += is_novel(search, formula, pile_at(search, node, node.target), node.value)
    bonus = formula.one_novel * (novel > 0) + formula.two_novel * (novel > 1)
    return node.value + bonus + formula.held_empty * node.empty


@kernel
def add_node(search: Search, formula: Formula, value: float) -> None:
    """Finish the node that was just built in the next free place."""
    number = search.count
    search.count += 1
    node = search.nodes[np.uint32(number)]
    node.value = value + formula.taker * takers(search, node) - COST_OF_A_MOVE * node.depth
    if node.completed == FOUNDATIONS:
        search.won = number
    if is_end(search, node) and is_better(search, node, search.best_ends[kind_of(node)]):
        search.best_ends[kind_of(node)] = number
    if node.turning == 0 and is_better(search, node, search.best_blind):
        search.best_blind = number
    if node.depth < LONGEST_LINE:
        node.priority, node.expanded = priority_of(search, formula, node), 0
        enqueue(search, number, PRIORITY_STEPS * node.priority)


@inlined_kernel
def add_up_node(search: Search, node: Node) -> tuple[np.uint64, float]:
    """The node's key, and the sum of its columns' values."""
    key, value = np.uint64(0), search.table_value
    for index in range(COLUMNS):
        pile = pile_at(search, node, index)
        key += pile.scrambled
        value += pile.value
    return key, value


@kernel
def try_move(
    search: Search,
    formula: Formula,
    parent: int,
    move: tuple[int, int, int],
    sums: tuple[np.uint64, float],
) -> None:
    """Add the child of a node whose `add_up_node` gives `sums`, unless it has been met."""
    source, target, count = as_index(move[0]), as_index(move[1]), move[2]
    piles, before = search.piles, search.nodes[np.uint32(parent)]
    was_from, was_to = pile_at(search, before, source), pile_at(search, before, target)
    last = was_from.column.last
    key = sums[0] - was_from.scrambled - was_to.scrambled
    key += scrambled(key_without(was_from, count)) + scrambled(key_with(was_to, last, count))
    if was_to.column.height + count > TALLEST:
        return
    if not best_first.add_key(search.transpositions, search.slots, key):
        return

    node = search.nodes[np.uint32(search.count)]
    search.nodes[np.uint32(search.count)] = before
    node.piles[source] = pile_without(piles, formula, was_from, count)
    node.piles[target] = pile_with(piles, formula, was_to, last, count)
    now_from, now_to = pile_at(search, node, source), pile_at(search, node, target)
    node.parent, node.depth = parent, before.depth + 1
    node.source, node.target, node.count = source, target, count
    node.turning += now_from.turning + now_to.turning
    node.empty += (now_from.column.height == 0) + (now_to.column.height == 0)
    node.empty -= was_to.column.height == 0
    node.cards += now_to.column.height - was_to.column.height - count
    node.completed += now_to.completed - was_to.completed
    change = now_from.value + now_to.value - was_from.value - was_to.value
    add_node(search, formula, sums[1] + change)


@kernel
def expand(search: Search, formula: Formula, number: int, columns: int, every_split: Flag) -> None:
    """Try each move from or to a set of columns, unless it has been tried.

    A split is worth trying if another whole run fits the card it uncovers.
    """
    node, ending_in = search.nodes[np.uint32(number)], search.ending_in
    sums = add_up_node(search, node)
    for rank in range(len(ending_in)):
        ending_in[rank] = 0
    empty = head_ranks = last_ranks = 0
    for index in range(COLUMNS):
        column = pile_at(search, node, index).column
        empty |= (column.height == 0) << index
        ending_in[as_index(rank_of(column.last))] |= 1 << index
        last_ranks |= 1 << rank_of(column.last)
        head_ranks |= 1 << rank_of(column.last) + column.run
    for source in range(COLUMNS):
        pile = pile_at(search, node, source)
        column, rank = pile.column, rank_of(pile.column.last)
        if column.height == 0 or pile.turning:
            continue
        wanted = 0 if node.expanded >> source & 1 else ~as_int(node.expanded)
        wanted &= EVERY_COLUMN if columns >> source & 1 else columns
        ranks = last_ranks & ((1 << column.run) - 1) << rank + 1
        while ranks:
            targets = ending_in[as_index(lowest_bit(ranks))] & wanted
            ranks &= ranks - 1
            while targets:
                target = lowest_bit(targets)
                targets &= targets - 1
                count = cards_that_fit(column, pile_at(search, node, target).column)
                try_move(search, formula, number, (source, target, count), sums)
        if empty & wanted:
            for count in range(1, min(column.run, column.height - 1) + 1):
                if every_split or count == column.run or head_ranks >> rank + count & 1:
                    try_move(search, formula, number, (source, lowest_bit(empty), count), sums)
    node.expanded = columns


@kernel
def start_search(search: Search, formula: Formula, nodes: int) -> None:
    search.slots = 1
    while search.slots < min(2 * (nodes + 2 * DEAL), len(search.transpositions)):
        search.slots *= 2
    best_first.clear(search.transpositions, search.slots)
    search.number += 1
    search.count = search.queued = 0
    search.won = search.best_blind = search.best_ends[0] = search.best_ends[1] = NO_NODE
    # Half of the room is left for the searches that follow this one.
    search.pile_limit = (search.piles.count + MOST_PILES) // 2

    root = search.nodes[ROOT]
    root.parent = NO_NODE
    root.source = root.target = root.depth = root.turning = root.empty = root.cards = 0
    root.completed = 0
    for suit in range(4):
        root.completed += search.root.foundations[suit]
    search.table_value = formula.foundation * root.completed
    for index in range(COLUMNS):
        root.piles[index] = search.root.piles[index]
        pile = pile_at(search, root, index)
        root.turning += pile.turning
        root.empty += pile.column.height == 0
        root.cards += pile.column.height
        root.completed += pile.completed
    key, value = add_up_node(search, root)
    best_first.add_key(search.transpositions, search.slots, key)
    add_node(search, formula, value)


@kernel
def fill_empty_columns(search: Search, formula: Formula) -> None:
    """The search shuns filling an empty column, but a deal needs it: fill them one by one."""
    number = search.best_blind
    while number != NO_NODE and not is_end(search, search.nodes[number]):
        if search.count + DEAL >= min(search.slots, MOST_NODES):
            return
        if search.piles.count + 2 * DEAL >= MOST_PILES:
            return
        parent, number = number, NO_NODE
        search.nodes[parent].expanded = 0
        expand(search, formula, parent, as_int(EVERY_COLUMN), np.bool_(True))
        for child in range(parent + 1, search.count):
            node = search.nodes[child]
            fills = node.parent == parent and node.empty < search.nodes[parent].empty
            if fills and is_better(search, node, number):
                number = child


@kernel
def follow(search: Search, formula: Formula, line: Moves) -> None:
    """Take up what is left of an earlier search's line, which may have been hard to find."""
    for step in range(min(len(line), LONGEST_LINE)):
        parent = search.count - 1
        node = search.nodes[parent]
        source, target, count = as_int(line[step, 0]), as_int(line[step, 1]), as_int(line[step, 2])
        pile, other = pile_at(search, node, source), pile_at(search, node, target).column
        fit = cards_that_fit(pile.column, other)
        if not pile.turning and (count == fit or (count < fit and other.height == 0)):
            try_move(search, formula, parent, (source, target, count), add_up_node(search, node))


@inlined_kernel
def columns_to_try(search: Search, number: int) -> int:
    """At first only the moves that follow the last one up; the node queues again for the others.

    A move that gains nothing is made for the card that it uncovers, so only that is followed up.
    """
    node = search.nodes[np.uint32(number)]
    if node.expanded or number == ROOT:
        return EVERY_COLUMN
    gains = node.value > search.nodes[np.uint32(node.parent)].value
    delay = DELAY_AFTER_GAIN if gains else DELAY_AFTER_LOSS
    enqueue(search, number, PRIORITY_STEPS * (node.priority - delay))
    return 1 << node.source | gains << node.target


@kernel
def explore(search: Search, formula: Formula, line: Moves, nodes: int, every_split: Flag) -> None:
    """Look at about that many positions from `search.root`, those along the line first."""
    start_search(search, formula, nodes)
    follow(search, formula, line)
    limit = min(search.count + nodes, MOST_NODES - ROOM_TO_FILL)
    while search.queued > 0 and search.count < limit and search.piles.count < search.pile_limit:
        if search.won != NO_NODE:
            return
        number = dequeue(search)
        expand(search, formula, number, columns_to_try(search, number), every_split)
    if search.root.deals_left > 0:
        fill_empty_columns(search, formula)
