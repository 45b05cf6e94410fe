"""The search tree, and its leaves: the nodes at which a line can stop for chance to act.

At a leaf, either a face-down card has been uncovered or the player can deal. The search goes on
past a leaf too, so a leaf can have children.
"""

import numpy as np

from solitaire_agents.games.spider.planner.position import Position
from solitaire_agents.games.spider.search.frontier import MAX_NODES, KeySet, Queue
from solitaire_agents.games.spider.search.piles import Pile, PileTable
from solitaire_envs.compiled import Record, Records, field, inlined_kernel
from solitaire_envs.game import Array
from solitaire_envs.spider.actions import COLUMNS
from solitaire_envs.spider.rules import columns_allow_deal

Moves = Array  # A row for each move: its source, target and count.

MAX_DEPTH = 200
EVERY_COLUMN = 2**COLUMNS - 1  # As a set of bits.
MOVE_COST = 0.05  # In the heuristic's points.
UNEVALUATED = -np.inf
BEFORE_DEAL, BEFORE_CARD = range(2)  # The two kinds of leaf.
NO_LEAF = -1


class Node(Record):
    value: float = field(np.float32)  # By the heuristic, less the cost of the moves.
    log_odds: float = field(np.float32)  # Of a win, by the network; or `UNEVALUATED`.
    # Its `disagreement` less the root's. Until it is expanded, it has its parent's.
    correction: float = field(np.float32)
    priority: float = field(np.float32)
    parent: int = field(np.int32)
    expanded: int = field(np.uint16)  # A bit for each column whose moves have been tried.
    piles: Array = field(np.uint16, COLUMNS)  # Numbers in the pile table.
    # The move that led here.
    source: int = field(np.uint8)
    target: int = field(np.uint8)
    count: int = field(np.uint8)
    depth: int = field(np.uint8)
    # Totals over the columns.
    reveals: int = field(np.int8)  # Unknown cards that have been uncovered.
    empty: int = field(np.int8)
    cards: int = field(np.int8)
    completed: int = field(np.int8)  # Foundations.


class Search(Record):
    root: Position = field(Position)
    root_value: float = field(np.float32)  # Of the root's foundations, which are in no pile.
    count: int = field(np.int64)  # Of nodes.
    pile_limit: int = field(np.int64)
    # Node numbers, or `NO_NODE`. "Best" is by the `estimate` that a node had when it was made.
    won: int = field(np.int64)
    best_leaves: Array = field(np.int64, 2)  # By kind.
    best_quiet: int = field(np.int64)  # The best node that reveals no card, leaf or not.
    # Set by `leaves.chance_to_win`.
    chosen: int = field(np.int64)  # The best node by the network; none if the game is decided.
    kind: int = field(np.int64)  # Of that node, or `NO_LEAF`.
    last_ranks: Array = field(np.int8, COLUMNS)  # Of the node that is being expanded.
    piles: PileTable = field(PileTable)
    nodes: Records[Node] = field(Node, MAX_NODES)
    queue: Queue = field(Queue)
    transpositions: KeySet = field(KeySet)


@inlined_kernel
def pile_at(search: Search, node: Node, index: int) -> Pile:
    return search.piles.all[node.piles[index]]


@inlined_kernel
def heuristic_value(node: Node) -> float:
    return node.value + MOVE_COST * node.depth


@inlined_kernel
def estimate(node: Node) -> float:
    return node.value + node.correction


@inlined_kernel
def kind_of(node: Node) -> int:
    return BEFORE_CARD if node.reveals > 0 else BEFORE_DEAL


@inlined_kernel
def is_leaf(search: Search, node: Node) -> bool:
    if node.reveals > 0:
        return True
    return search.root.deals_left > 0 and columns_allow_deal(node.empty > 0, node.cards)
