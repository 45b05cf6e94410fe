"""Best-first search over the moves that need no new card.

It goes on past an uncovered card, which is unknown and so blocks its column. The heuristic values
every node, and the network corrects it at those that are expanded.
"""

import numpy as np

from solitaire_agents.games.spider.planner.tree import (
    BEFORE_CARD,
    EVERY_COLUMN,
    MAX_DEPTH,
    MOVE_COST,
    Moves,
    Node,
    Search,
    estimate,
    is_leaf,
    kind_of,
    pile_at,
)
from solitaire_agents.games.spider.planner.value.network import (
    Evaluator,
    begin_evaluating,
    evaluate,
)
from solitaire_agents.games.spider.search.frontier import (
    MAX_NODES,
    NO_NODE,
    ROOT,
    add_key,
    clear_keys,
    pop,
    push,
)
from solitaire_agents.games.spider.search.heuristic import novelty_bonus
from solitaire_agents.games.spider.search.piles import (
    MAX_PILES,
    hash_of,
    is_novel,
    key_with,
    key_without,
    pile_with,
    pile_without,
)
from solitaire_envs.cards import ACE, rank_of
from solitaire_envs.compiled import (
    as_index,
    as_int,
    count_bits,
    inlined_kernel,
    kernel,
    lowest_bit,
    merged_kernel,
    places_up_to,
)
from solitaire_envs.spider.actions import COLUMNS, DEAL
from solitaire_envs.spider.column import TALLEST, cards_that_fit
from solitaire_envs.spider.rules import FOUNDATIONS

Flag = bool | np.bool_  # Pass a constant as `np.bool_`, or numba compiles the callee again.

MAX_CHILDREN = DEAL  # The actions below it are the moves.
ROOM_TO_FILL = 2048  # Nodes kept back for filling the empty columns before a deal.
# In the heuristic's points: how far down the queue a node goes before its other moves are tried.
DELAY_AFTER_GAIN, DELAY_AFTER_LOSS = 10, 20


@inlined_kernel
def is_better(search: Search, node: Node, best: int) -> bool:
    return best == NO_NODE or estimate(node) > estimate(search.nodes[np.uint32(best)])


@inlined_kernel
def landing_ranks(search: Search, node: Node) -> int:
    """How many different ranks an uncovered card could move to."""
    if node.reveals == 0:
        return 0
    ranks = 0
    for index in range(COLUMNS):
        ranks |= pile_at(search, node, index).last_rank
    return count_bits(ranks >> ACE + 1)


@inlined_kernel
def priority_of(search: Search, node: Node) -> float:
    piles = search.piles
    novel: int = is_novel(piles, pile_at(search, node, node.source), node.value)
    novel += is_novel(piles, pile_at(search, node, node.target), node.value)
    heuristic = piles.heuristic
    priority = node.value + heuristic.trust * node.correction + novelty_bonus(heuristic, novel)
    return priority + heuristic.held_empty * node.empty + heuristic.per_move * node.depth


@kernel
def add_node(search: Search, value: float) -> None:
    """Finish the node that was just built in the next free place."""
    number = search.count
    search.count += 1
    node = search.nodes[np.uint32(number)]
    value += search.piles.heuristic.landing_rank * landing_ranks(search, node)
    node.value = value - MOVE_COST * node.depth
    if node.completed == FOUNDATIONS:
        search.won = number
    if is_leaf(search, node) and is_better(search, node, search.best_leaves[kind_of(node)]):
        search.best_leaves[kind_of(node)] = number
    if node.reveals == 0 and is_better(search, node, search.best_quiet):
        search.best_quiet = number
    if node.depth < MAX_DEPTH:
        node.priority, node.expanded = priority_of(search, node), 0
        push(search.queue, number, node.priority)


@inlined_kernel
def add_up_node(search: Search, node: Node) -> tuple[np.uint64, float]:
    """The node's hash, and the sum of its columns' values."""
    key, value = np.uint64(0), search.root_value
    for index in range(COLUMNS):
        pile = pile_at(search, node, index)
        key += pile.hash
        value += pile.value
    return key, value


@kernel
def try_move(
    search: Search,
    parent: int,
    move: tuple[int, int, int],
    sums: tuple[np.uint64, float],
) -> None:
    """Add the child of a node whose `add_up_node` gives `sums`, unless it has been met."""
    source, target, count = as_index(move[0]), as_index(move[1]), move[2]
    piles, before = search.piles, search.nodes[np.uint32(parent)]
    was_from, was_to = pile_at(search, before, source), pile_at(search, before, target)
    last = was_from.column.last
    key = sums[0] - was_from.hash - was_to.hash
    key += hash_of(key_without(was_from, count)) + hash_of(key_with(was_to, last, count))
    if was_to.column.height + count > TALLEST:
        return
    if not add_key(search.transpositions, key):
        return

    node = search.nodes[np.uint32(search.count)]
    search.nodes[np.uint32(search.count)] = before
    node.piles[source] = pile_without(piles, was_from, count)
    node.piles[target] = pile_with(piles, was_to, last, count)
    now_from, now_to = pile_at(search, node, source), pile_at(search, node, target)
    node.parent, node.depth = parent, before.depth + 1
    node.source, node.target, node.count = source, target, count
    node.reveals += now_from.reveals + now_to.reveals
    node.empty += (now_from.column.height == 0) + (now_to.column.height == 0)
    node.empty -= was_to.column.height == 0
    node.cards += now_to.column.height - was_to.column.height - count
    node.completed += now_to.completed - was_to.completed
    change = now_from.value + now_to.value - was_from.value - was_to.value
    add_node(search, sums[1] + change)


@kernel
def expand(search: Search, number: int, columns: int, every_split: Flag) -> None:
    """Try each move from or to a set of columns, unless it has been tried.

    A split is worth trying if another whole run fits the card it uncovers. Sets of columns and of
    ranks are the bits of an integer.
    """
    node, lasts = search.nodes[np.uint32(number)], search.last_ranks
    sums = add_up_node(search, node)
    empty = needed_ranks = last_ranks = 0
    for index in range(COLUMNS):
        column = pile_at(search, node, index).column
        empty |= (column.height == 0) << index
        lasts[index] = rank_of(column.last)
        last_ranks |= 1 << rank_of(column.last)
        needed_ranks |= 1 << rank_of(column.last) + column.run
    for source in range(COLUMNS):
        pile = pile_at(search, node, source)
        column, rank = pile.column, rank_of(pile.column.last)
        if column.height == 0 or pile.reveals:
            continue
        untried = 0 if node.expanded >> source & 1 else ~as_int(node.expanded)
        untried &= EVERY_COLUMN if columns >> source & 1 else columns
        ranks = last_ranks & ((1 << column.run) - 1) << rank + 1
        while ranks:
            lowest = lowest_bit(ranks)
            targets = places_up_to(lasts, lowest) & ~places_up_to(lasts, lowest - 1) & untried
            ranks &= ranks - 1
            while targets:
                target = lowest_bit(targets)
                targets &= targets - 1
                count = cards_that_fit(column, pile_at(search, node, target).column)
                try_move(search, number, (source, target, count), sums)
        if empty & untried:
            for count in range(1, min(column.run, column.height - 1) + 1):
                if every_split or count == column.run or needed_ranks >> rank + count & 1:
                    try_move(search, number, (source, lowest_bit(empty), count), sums)
    node.expanded = columns


@kernel
def start_search(search: Search, nodes: int) -> None:
    clear_keys(search.transpositions, nodes + 2 * MAX_CHILDREN)
    search.piles.epoch += 1
    search.count = search.queue.size = 0
    search.won = search.best_quiet = search.best_leaves[0] = search.best_leaves[1] = NO_NODE
    # Half of the room is left for the searches that follow this one.
    search.pile_limit = (search.piles.count + MAX_PILES) // 2

    root = search.nodes[ROOT]
    root.parent = NO_NODE
    root.source = root.target = root.depth = root.reveals = root.empty = root.cards = 0
    root.completed = root.correction = 0
    for suit in range(4):
        root.completed += search.root.foundations[suit]
    search.root_value = search.piles.heuristic.foundation * root.completed
    for index in range(COLUMNS):
        root.piles[index] = search.root.piles[index]
        pile = pile_at(search, root, index)
        root.reveals += pile.reveals
        root.empty += pile.column.height == 0
        root.cards += pile.column.height
        root.completed += pile.completed
    key, value = add_up_node(search, root)
    add_key(search.transpositions, key)
    add_node(search, value)


@merged_kernel
def fill_empty_columns(search: Search) -> None:
    """The heuristic resists filling empty columns, but a deal needs it: fill them one by one."""
    number = search.best_quiet
    while number != NO_NODE and not is_leaf(search, search.nodes[number]):
        if search.count + MAX_CHILDREN >= min(search.transpositions.slots, MAX_NODES):
            return
        if search.piles.count + 2 * MAX_CHILDREN >= MAX_PILES:
            return
        parent, number = number, NO_NODE
        search.nodes[parent].expanded = 0
        expand(search, parent, as_int(EVERY_COLUMN), np.bool_(True))
        for child in range(parent + 1, search.count):
            node = search.nodes[child]
            fills = node.parent == parent and node.empty < search.nodes[parent].empty
            if fills and is_better(search, node, number):
                number = child


@merged_kernel
def follow(search: Search, line: Moves) -> None:
    """Take up what is left of an earlier search's line, which may have been hard to find."""
    for step in range(min(len(line), MAX_DEPTH)):
        parent = search.count - 1
        node = search.nodes[parent]
        source, target, count = as_int(line[step, 0]), as_int(line[step, 1]), as_int(line[step, 2])
        pile, other = pile_at(search, node, source), pile_at(search, node, target).column
        fit = cards_that_fit(pile.column, other)
        if not pile.reveals and (count == fit or (count < fit and other.height == 0)):
            try_move(search, parent, (source, target, count), add_up_node(search, node))


@inlined_kernel
def columns_to_try(search: Search, number: int) -> int:
    """Partial expansion: first the columns of the last move; the node queues again for the rest.

    A move that gains nothing is made for the card that it uncovers, so only its source counts.
    """
    node = search.nodes[np.uint32(number)]
    if node.expanded or number == ROOT:
        return EVERY_COLUMN
    gains = node.value > search.nodes[np.uint32(node.parent)].value
    delay = DELAY_AFTER_GAIN if gains else DELAY_AFTER_LOSS
    push(search.queue, number, node.priority - delay)
    return 1 << node.source | gains << node.target


@inlined_kernel
def disagreement(evaluator: Evaluator, search: Search, node: Node) -> float:
    """The network's value less the heuristic's.

    Every node counts as one before a card, since a deal is never valued with an empty column.
    """
    log_odds = evaluate(evaluator, search.piles, node, as_int(BEFORE_CARD))
    return search.piles.heuristic.log_odds * log_odds - node.value


@merged_kernel
def explore(
    evaluator: Evaluator, search: Search, line: Moves, nodes: int, every_split: Flag
) -> None:
    """Look at about that many positions from `search.root`, those along the line first."""
    start_search(search, nodes)
    begin_evaluating(evaluator, search.root)
    at_root = disagreement(evaluator, search, search.nodes[ROOT])
    follow(search, line)
    limit = min(search.count + nodes, MAX_NODES - ROOM_TO_FILL)
    while search.queue.size > 0 and search.count < limit and search.piles.count < search.pile_limit:
        if search.won != NO_NODE:
            return
        number = pop(search.queue)
        node = search.nodes[np.uint32(number)]
        if not node.expanded:
            node.correction = disagreement(evaluator, search, node) - at_root
        expand(search, number, columns_to_try(search, number), every_split)
    if search.root.deals_left > 0:
        fill_empty_columns(search)
