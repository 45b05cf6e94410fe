"""A search's nodes and queue, and what kind of line end a node is."""

import numpy as np

from solitaire_agents.games.spider import best_first
from solitaire_agents.games.spider.planner.piles import (
    PILES,
    Pile,
)
from solitaire_agents.games.spider.planner.positions import POSITION
from solitaire_envs.cards import ACE, KING
from solitaire_envs.compiled import count_bits, inlined_kernel, kernel
from solitaire_envs.game import Record, record
from solitaire_envs.spider.actions import COLUMNS
from solitaire_envs.spider.rules import columns_allow_deal

Node = Record
Search = Record
Moves = Record  # A row for each move: its source, target and count.

MOST_NODES = 2**20
LONGEST_LINE = 200
EVERY_COLUMN = 2**COLUMNS - 1  # As a set of bits.
NO_NODE, ROOT = -1, 0
COST_OF_A_MOVE = 0.05
LOG_ODDS_A_MOVE = 0.001  # So that a line is no longer than it need be.
UNEVALUATED = -np.inf
PRIORITY_STEPS = 2**10
BEFORE_DEAL, BEFORE_CARD = range(2)  # The two kinds of line end.
NO_END = -1

NODE = record(
    ("value", np.float32),  # By the formula, less the cost of the moves.
    ("log_odds", np.float32),  # Of a win, once the network has evaluated it.
    ("priority", np.float32),
    ("parent", np.int32),
    ("expanded", np.uint16),  # A bit for each column whose moves have been tried.
    ("piles", np.uint16, (COLUMNS,)),
    # The move that led here.
    ("source", np.uint8),
    ("target", np.uint8),
    ("count", np.uint8),
    ("depth", np.uint8),
    ("turning", np.int8),
    ("empty", np.int8),
    ("cards", np.int8),
    ("completed", np.int8),
)
SEARCH = record(
    ("root", POSITION),
    ("number", np.int32),  # Of searches so far.
    ("table_value", np.float32),  # Of the real position's foundations.
    ("count", np.int64),
    ("queued", np.int64),
    ("slots", np.int64),
    ("pile_limit", np.int64),
    ("won", np.int64),  # The node that wins, if any.
    ("best", np.int64),  # The node that the network likes best; none if the game is decided.
    ("kind", np.int64),  # Of that node, or `NO_END`.
    ("best_ends", np.int64, (2,)),  # By kind, and by the formula.
    ("best_blind", np.int64),  # The best node with no card about to be seen.
    ("ending_in", np.uint16, (KING + 2,)),  # By rank: a bit for each column with such a last card.
    ("piles", PILES),
    ("nodes", NODE, (MOST_NODES,)),
    ("queue", np.int64, (MOST_NODES,)),  # A heap of priority * MOST_NODES + node.
    ("transpositions", np.uint64, (2 * MOST_NODES,)),
)


@inlined_kernel
def enqueue(search: Search, number: int, priority: float) -> None:
    best_first.push(search.queue, search.queued, int(priority) * MOST_NODES + number)
    search.queued += 1


@kernel
def dequeue(search: Search) -> int:
    search.queued -= 1
    return best_first.pop(search.queue, search.queued + 1) & (MOST_NODES - 1)


@inlined_kernel
def pile_at(search: Search, node: Node, index: int) -> Pile:
    return search.piles.all[node.piles[index]]


@inlined_kernel
def takers(search: Search, node: Node) -> int:
    """How many different ranks a card about to be seen could move to."""
    if node.turning == 0:
        return 0
    ranks = 0
    for index in range(COLUMNS):
        ranks |= pile_at(search, node, index).last_rank
    return count_bits(ranks >> ACE + 1)


@inlined_kernel
def kind_of(node: Node) -> int:
    return BEFORE_CARD if node.turning > 0 else BEFORE_DEAL


@inlined_kernel
def is_end(search: Search, node: Node) -> bool:
    if node.turning > 0:
        return True
    return search.root.deals_left > 0 and columns_allow_deal(node.empty > 0, node.cards)
