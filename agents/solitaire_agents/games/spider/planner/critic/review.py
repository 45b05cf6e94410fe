"""The critic's review of a search. One end costs it as much as forty nodes, so it reads few."""

import numpy as np

from solitaire_agents.games.spider import best_first
from solitaire_agents.games.spider.planner.critic.network import ACTIVATIONS, CRITIC, correction_of
from solitaire_agents.games.spider.planner.critic.sketch import SKETCH, sketch_node
from solitaire_agents.games.spider.planner.tree import (
    MOST_NODES,
    NO_NODE,
    PRIORITY_STEPS,
    UNEVALUATED,
    Search,
    kind_of,
)
from solitaire_envs.compiled import kernel
from solitaire_envs.game import Record, record

Reviewer = Record

# The critic keeps out of a game that is this sure, and drops ends this far behind the best.
SURE_LOG_ODDS, WITHIN = 6.5, 0.5
NODES_A_REVIEW = 200  # A larger search has more of its ends reviewed.

REVIEWER = record(
    # These come first, so that their rows begin where cache lines do.
    ("critic", CRITIC),
    ("activations", ACTIVATIONS),
    ("reviewed", np.int64),  # Ends of each kind, at least. With none, there is no critic.
    ("sketch", SKETCH),
    ("ranking", np.int64, (MOST_NODES,)),  # A heap, like the search's queue.
)


@kernel
def review_kind(reviewer: Reviewer, search: Search, kind: int, lowest: float) -> int:
    """Correct the best ends of a kind, down to `lowest`, and return the best, if there is one.

    The next get the least of those corrections, so that they stay behind.
    """
    size, ranking, nodes = 0, reviewer.ranking, search.nodes
    for number in range(search.count):
        if kind_of(nodes[number]) != kind:
            continue
        if nodes[number].log_odds < lowest:
            nodes[number].log_odds = UNEVALUATED
        else:
            priority = int(PRIORITY_STEPS**2 * nodes[number].log_odds)
            best_first.push(ranking, size, priority * MOST_NODES + number)
            size += 1
    best, least = NO_NODE, np.inf
    for _ in range(min(size, reviewer.reviewed + search.count // NODES_A_REVIEW)):
        number = best_first.pop(ranking, size) & (MOST_NODES - 1)
        size -= 1
        sketch_node(reviewer.sketch, search, nodes[number])
        correction = correction_of(reviewer.critic, reviewer.sketch, reviewer.activations)
        nodes[number].log_odds += correction
        least = min(least, correction)
        if best == NO_NODE or nodes[number].log_odds > nodes[best].log_odds:
            best = number
    for item in ranking[:size]:
        nodes[item & (MOST_NODES - 1)].log_odds += least
    return best


@kernel
def review(reviewer: Reviewer, search: Search, best: int) -> int:
    """The best end after the review, given the best before it."""
    highest = float(search.nodes[best].log_odds)
    if reviewer.reviewed == 0 or highest >= SURE_LOG_ODDS:
        return best
    lowest, highest = highest - WITHIN, UNEVALUATED
    for kind in range(2):
        number = review_kind(reviewer, search, kind, lowest)
        if number != NO_NODE and search.nodes[number].log_odds > highest:
            best, highest = number, search.nodes[number].log_odds
    return best
