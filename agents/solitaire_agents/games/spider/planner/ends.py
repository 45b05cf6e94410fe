"""The network's evaluation of the line ends that a search found."""

import numpy as np

from solitaire_agents.games.spider.planner.critic.review import REVIEWER, review
from solitaire_agents.games.spider.planner.features import (
    CARD_SETS,
    FEATURE_LIST,
    Features,
    add_foundation,
    clear_features,
    describe_card_sets,
    describe_column,
    describe_table,
)
from solitaire_agents.games.spider.planner.network import (
    SUMS,
    UNITS,
    Evaluator,
    add_to_sums,
    add_up,
    chance_of,
    head_of,
    log_odds_of,
    set_outputs,
)
from solitaire_agents.games.spider.planner.piles import MOST_PILES, Pile
from solitaire_agents.games.spider.planner.tree import (
    COST_OF_A_MOVE,
    LOG_ODDS_A_MOVE,
    NO_END,
    NO_NODE,
    UNEVALUATED,
    Node,
    Search,
    is_end,
    kind_of,
)
from solitaire_envs.compiled import add_floats, inlined_kernel, kernel
from solitaire_envs.game import Record, record
from solitaire_envs.spider.actions import COLUMNS

Buffers = Record

BUFFERS = record(
    ("reviewer", REVIEWER),  # First, to begin a cache line.
    ("pile_sums", np.float32, (MOST_PILES, SUMS)),
    ("pile_card_sets", np.uint64, (MOST_PILES, CARD_SETS)),
    ("table_sums", np.float32, (SUMS,)),
    ("sums", np.float32, (SUMS,)),
    ("terms", np.float32, (UNITS,)),
    ("outputs", np.float32, (2, UNITS)),  # By kind of end.
    ("features", FEATURE_LIST),
)


@kernel
def describe_pile(features: Features, pile: Pile) -> None:
    describe_column(features, pile.column)
    for suit in range(4):
        for _ in range(pile.foundations[suit]):
            add_foundation(features, suit)


@inlined_kernel
def formula_of(node: Node) -> float:
    return node.value + COST_OF_A_MOVE * node.depth


@kernel
def evaluate_node(buffers: Buffers, search: Search, evaluator: Evaluator, node: Node) -> None:
    features = buffers.features
    for index in range(COLUMNS):
        number = node.piles[index]
        pile = search.piles.all[number]
        if not pile.encoded:
            pile.encoded = True
            clear_features(features)
            describe_pile(features, pile)
            add_up(evaluator.network, features, buffers.pile_sums[number])
            for which in range(CARD_SETS):
                buffers.pile_card_sets[number, which] = features.card_sets[which]
    clear_features(features)
    for unit in range(SUMS):
        buffers.sums[unit] = buffers.table_sums[unit]
    for index in range(COLUMNS):
        add_floats(buffers.sums, buffers.pile_sums[node.piles[index]], SUMS)
        for which in range(CARD_SETS):
            features.card_sets[which] |= buffers.pile_card_sets[node.piles[index], which]
    describe_card_sets(features, evaluator.suits)
    add_to_sums(evaluator.network, features, buffers.sums)
    kind = kind_of(node)
    head, outputs = head_of(search.root.deals_left, kind), buffers.outputs[kind]
    network, formula = evaluator.network, formula_of(node)
    node.log_odds = log_odds_of(network, head, formula, buffers.sums, outputs, buffers.terms)
    node.log_odds -= LOG_ODDS_A_MOVE * node.depth


@kernel
def evaluate_ends(buffers: Buffers, search: Search, evaluator: Evaluator) -> int:
    """Evaluate the ends that the formula puts near the best of their kind, and return the best.

    With no end, evaluate and return the best node.
    """
    clear_features(buffers.features)
    describe_table(buffers.features, search.root, evaluator.suits)
    add_up(evaluator.network, buffers.features, buffers.table_sums)
    for kind in range(2):
        head = head_of(search.root.deals_left, kind)
        set_outputs(evaluator.network, head, buffers.outputs[kind])

    best, highest = NO_NODE, UNEVALUATED
    for number in range(search.count):
        node = search.nodes[number]
        node.log_odds = UNEVALUATED
        if is_end(search, node):
            rival = search.nodes[search.best_ends[kind_of(node)]]
            if node.value >= rival.value - evaluator.margin:
                evaluate_node(buffers, search, evaluator, node)
                if node.log_odds > highest:
                    best, highest = number, node.log_odds
    if best != NO_NODE:
        return review(buffers.reviewer, search, best)
    evaluate_node(buffers, search, evaluator, search.nodes[search.best_blind])
    return search.best_blind


@kernel
def chance_to_win(buffers: Buffers, search: Search, evaluator: Evaluator) -> float:
    """From the root of a finished search."""
    search.best, search.kind = NO_NODE, NO_END
    if search.won != NO_NODE:
        return 1.0
    best = evaluate_ends(buffers, search, evaluator)
    node = search.nodes[best]
    if is_end(search, node):
        search.kind = kind_of(node)
    elif search.queued == 0 and search.root.deals_left == 0:
        return 0.0
    search.best = best
    return chance_of(node.log_odds)
