"""After a search: which leaves the value network evaluates, and which is best."""

from typing import Any

import numpy as np

from solitaire_agents.games.spider.planner.tree import (
    NO_LEAF,
    UNEVALUATED,
    Node,
    Search,
    estimate,
    is_leaf,
    kind_of,
)
from solitaire_agents.games.spider.planner.value.network import Evaluator, evaluate
from solitaire_agents.games.spider.search.frontier import NO_NODE, PRIORITY_STEPS, push
from solitaire_envs.compiled import as_int, inlined_kernel, kernel, merged_kernel

LOG_ODDS_PER_MOVE = 0.001  # So that a line is no longer than it need be.


@inlined_kernel
def chance_of(log_odds: Any) -> Any:
    return 1 / (1 + np.exp(-log_odds))


@merged_kernel
def evaluate_node(evaluator: Evaluator, search: Search, node: Node) -> None:
    node.log_odds = evaluate(evaluator, search.piles, node, as_int(kind_of(node)))
    node.log_odds -= LOG_ODDS_PER_MOVE * node.depth


@merged_kernel
def evaluate_leaves(evaluator: Evaluator, search: Search, margin: float) -> int:
    """Evaluate those whose `estimate` is within `margin` of the best of their kind.

    Returns the best. With no leaf, it evaluates and returns the best node.
    """
    best = NO_NODE
    for number in range(search.count):
        node = search.nodes[number]
        node.log_odds = UNEVALUATED
        if is_leaf(search, node):
            rival = search.nodes[search.best_leaves[kind_of(node)]]
            if estimate(node) >= estimate(rival) - margin:
                evaluate_node(evaluator, search, node)
                if best == NO_NODE or node.log_odds > search.nodes[best].log_odds:
                    best = number
    if best == NO_NODE:
        best = search.best_quiet
        evaluate_node(evaluator, search, search.nodes[best])
    return best


@merged_kernel
def chance_to_win(evaluator: Evaluator, search: Search, margin: float) -> float:
    """From the root of a finished search. It also sets `search.chosen` and `search.kind`."""
    search.chosen, search.kind = NO_NODE, NO_LEAF
    if search.won != NO_NODE:
        return 1.0
    best = evaluate_leaves(evaluator, search, margin)
    node = search.nodes[best]
    if is_leaf(search, node):
        search.kind = kind_of(node)
    elif search.queue.size == 0 and search.root.deals_left == 0:
        return 0.0
    search.chosen = best
    return chance_of(node.log_odds)


@kernel
def queue_leaves(search: Search, kind: int) -> None:
    """Fill the finished search's queue with its evaluated leaves of one kind, by log-odds."""
    search.queue.size = 0
    # Scaled up, so that the queue's rounding keeps close log-odds apart.
    for number in range(search.count):
        node = search.nodes[number]
        if kind_of(node) == kind and node.log_odds != UNEVALUATED:
            push(search.queue, number, PRIORITY_STEPS * node.log_odds)
