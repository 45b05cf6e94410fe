"""The positions that a search has reached, each as ten piles, and the actions between them."""

import numpy as np

from solitaire_agents.games.spider.search.frontier import (
    MAX_NODES,
    NO_NODE,
    ROOT,
    KeySet,
    add_key,
    clear_keys,
)
from solitaire_agents.games.spider.search.piles import (
    MAX_PILES,
    PileTable,
    forget_piles,
    pile_of,
    pile_with,
    pile_without,
)
from solitaire_envs.cards import KING, ONE_RANK
from solitaire_envs.compiled import Record, Records, as_int, field, inlined_kernel, kernel
from solitaire_envs.game import Array
from solitaire_envs.spider.actions import (
    ACTIONS,
    COLUMNS,
    DEAL,
    FIRST_SPLIT,
    move_action,
    move_of,
    split_action,
    split_of,
)
from solitaire_envs.spider.column import Column, cards_that_fit, follows_in_suit
from solitaire_envs.spider.repeats import PLACE_KEYS
from solitaire_envs.spider.rules import CARDS, NO_COLUMN, STOCK, Table, columns_allow_deal


class Node(Record):
    piles: Array = field(np.uint16, COLUMNS)  # Numbers in the pile table.
    parent: int = field(np.int32)
    depth: int = field(np.int32)
    action: int = field(np.uint8)  # The one that led here.
    deals_left: int = field(np.int8)
    # `add_up` derives the rest.
    completed: int = field(np.int8)  # Foundations.
    leftmost_empty: int = field(np.int8)
    value: float = field(np.float32)  # By the heuristic.
    key: np.uint64 = field(np.uint64)


class Tree(Record):
    deal_on_empty: bool = field(np.bool_)
    # If not, moves that seldom help are left out and column order is ignored, which may lose a win.
    every_move: bool = field(np.bool_)
    count: int = field(np.int64)  # Of nodes.
    actions: Array = field(np.uint8, ACTIONS)  # What `list_actions` found.
    piles: PileTable = field(PileTable)
    nodes: Records[Node] = field(Node, MAX_NODES)
    transpositions: KeySet = field(KeySet)


@inlined_kernel
def column_of(tree: Tree, node: Node, index: int) -> Column:
    return tree.piles.all[node.piles[index]].column


@inlined_kernel
def order_counts(tree: Tree, node: Node) -> bool:
    """Only a deal tells one column from another."""
    return tree.every_move and node.deals_left > 0


@kernel
def add_up(tree: Tree, node: Node) -> None:
    key, value, cards, empty = np.uint64(0), 0.0, 0, NO_COLUMN
    in_order = order_counts(tree, node)
    for index in range(COLUMNS - 1, -1, -1):
        pile = tree.piles.all[node.piles[index]]
        key += pile.hash * PLACE_KEYS[index * in_order]
        value += pile.value
        cards += pile.column.height
        empty = index if pile.column.height == 0 else empty
    node.completed = (CARDS - node.deals_left * COLUMNS - cards) // KING
    node.value = value + tree.piles.heuristic.foundation * node.completed
    node.key, node.leftmost_empty = key, empty


@kernel
def keep(tree: Tree) -> bool:
    """Keep the node in the next free place, unless its position is in the tree already."""
    is_new = add_key(tree.transpositions, tree.nodes[tree.count].key)
    tree.count += is_new
    return is_new


@kernel
def cut_to_root(tree: Tree, nodes: int) -> None:
    """Forget all but the root, and make room for that many nodes and one more expansion."""
    tree.count = 0
    clear_keys(tree.transpositions, nodes + ACTIONS)
    add_up(tree, tree.nodes[ROOT])
    keep(tree)


@kernel
def set_root(tree: Tree, table: Table, nodes: int) -> None:
    forget_piles(tree.piles, as_int(0))
    root = tree.nodes[ROOT]
    root.parent, root.depth, root.deals_left = NO_NODE, 0, table.deals_left
    for index in range(COLUMNS):
        root.piles[index] = pile_of(tree.piles, table.columns[index])
    cut_to_root(tree, nodes)


@kernel
def has_room_for_piles(tree: Tree) -> bool:
    """For all that the actions of one node can make."""
    return tree.piles.count + 3 * ACTIONS + 2 * COLUMNS < MAX_PILES


@kernel
def has_room(tree: Tree) -> bool:
    """For all the children of one node."""
    return tree.count + ACTIONS < tree.transpositions.slots // 2 and has_room_for_piles(tree)


@inlined_kernel
def is_promising(source: Column, target: Column, count: int) -> bool:
    """A run is broken only to make a longer one."""
    head = source.last + (count - 1) * ONE_RANK
    longer = follows_in_suit(head, target.last) and target.run + count > source.run
    return count == source.run or longer


@kernel
def must_fill(tree: Tree, node: Node) -> bool:
    """Whether an empty column stands in the way of a deal."""
    cards = CARDS - node.deals_left * COLUMNS - node.completed * KING
    return not (tree.deal_on_empty or columns_allow_deal(node.leftmost_empty != NO_COLUMN, cards))


@kernel
def list_actions(tree: Tree, node: Node) -> int:
    """Put the actions to try into `tree.actions`, and return how many they are."""
    listed = 0
    for target in range(COLUMNS):
        onto = column_of(tree, node, target)
        if onto.height == 0 and target != node.leftmost_empty and not order_counts(tree, node):
            continue
        for source in range(COLUMNS):
            column = column_of(tree, node, source)
            count = cards_that_fit(column, onto)
            if count > 0 and (tree.every_move or is_promising(column, onto, count)):
                tree.actions[listed] = move_action(source, target)
                listed += 1
    if tree.every_move and node.leftmost_empty != NO_COLUMN:
        for source in range(COLUMNS):
            for count in range(1, column_of(tree, node, source).run):
                tree.actions[listed] = split_action(source, count)
                listed += 1
    if node.deals_left > 0 and not must_fill(tree, node):
        tree.actions[listed] = DEAL
        listed += 1
    return listed


@inlined_kernel
def lay_run(piles: PileTable, number: int, last: int, count: int) -> int:
    """Like `pile_with`, but a position is the same whichever column a foundation left."""
    new = pile_with(piles, piles.all[number], last, count)
    return pile_of(piles, piles.all[new].column) if piles.all[new].completed else new


@kernel
def build_child(tree: Tree, table: Table, parent: int, action: int) -> Node:
    """Where a legal action leads, in the next free place. The table gives the stock."""
    piles, old, new = tree.piles, tree.nodes[parent], tree.nodes[tree.count]
    new.parent, new.depth, new.action = parent, old.depth + 1, action
    new.deals_left = old.deals_left - (action == DEAL)
    if action == DEAL:
        for index in range(COLUMNS):
            card = table.stock[STOCK - old.deals_left * COLUMNS + index]
            new.piles[index] = lay_run(piles, old.piles[index], card, as_int(1))
    else:
        if action < FIRST_SPLIT:
            source, target = move_of(action)
            count = cards_that_fit(column_of(tree, old, source), column_of(tree, old, target))
        else:
            source, count = split_of(action)
            target = as_int(old.leftmost_empty)
        for index in range(COLUMNS):
            new.piles[index] = old.piles[index]
        last = column_of(tree, old, source).last
        new.piles[source] = pile_without(piles, piles.all[old.piles[source]], count)
        new.piles[target] = lay_run(piles, old.piles[target], last, count)
    add_up(tree, new)
    return new
