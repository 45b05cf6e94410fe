"""The value network's compiled inference: the log-odds of a win from a leaf.

`training/model.py` defines the same network in torch, and a test holds the two to equal values.
Its one hidden layer adds up column by column, so each pile's share is worked out once.
"""

import numpy as np

from solitaire_agents.games.spider.planner.position import Position
from solitaire_agents.games.spider.planner.tree import Node, heuristic_value
from solitaire_agents.games.spider.planner.value.features import (
    CARD_SETS,
    FEATURES,
    GROUPS,
    STAGES,
    WHOLE,
    Features,
    clear_features,
    describe_card_sets,
    describe_pile,
    describe_root,
    feature_at,
)
from solitaire_agents.games.spider.search.piles import MAX_PILES, PileTable
from solitaire_envs.compiled import Record, add_floats, field, inlined_kernel, kernel, merged_kernel
from solitaire_envs.game import Array
from solitaire_envs.spider.actions import COLUMNS

HEADS = 2 * STAGES  # One output for each number of deals left and kind of leaf.
WHOLE_UNITS, GROUP_UNITS = 64, 8  # For the whole table, and for each rank and each suit.
UNITS = WHOLE_UNITS + (GROUPS - 1) * GROUP_UNITS
HALF, QUARTER, EIGHTH = UNITS // 2, UNITS // 4, UNITS // 8
assert UNITS % 8 == 0 and GROUP_UNITS <= WHOLE_UNITS  # `total_of` and `embeddings` rely on it.
SUMS = UNITS + HEADS  # The input of each hidden unit, then the linear term of each head.
HEURISTIC_SCALE = 25  # Its points to one unit of input.


class Network(Record):
    # A rank's or a suit's feature uses only the first `GROUP_UNITS` of its row.
    embeddings: Array = field(np.float32, FEATURES, WHOLE_UNITS)
    linear: Array = field(np.float32, FEATURES, HEADS)  # Straight from a feature to the output.
    outputs: Array = field(np.float32, HEADS, UNITS)
    heuristic_weights: Array = field(np.float32, HEADS)  # The heuristic's value is an input too.


class Evaluator(Record):
    """The network and its working memory."""

    pile_sums: Array = field(np.float32, MAX_PILES, SUMS)  # Of each pile that `is_cached`,
    pile_card_sets: Array = field(np.uint64, MAX_PILES, CARD_SETS)  # with its `card_sets`.
    root_sums: Array = field(np.float32, SUMS)
    sums: Array = field(np.float32, SUMS)  # Of the leaf in hand.
    network: Network = field(Network)
    features: Features = field(Features)
    suits: int = field(np.int64)
    deals_left: int = field(np.int64)  # At the root, and so at every leaf.


@inlined_kernel
def head_of(deals_left: int, kind: int) -> int:
    return 2 * deals_left + kind


@inlined_kernel
def add_embeddings(network: Network, features: Features, sums: Array) -> None:
    for index in range(features.count):
        group, feature = feature_at(features, index)
        if group == WHOLE:
            add_floats(sums, network.embeddings[feature], WHOLE_UNITS)
        else:
            first_unit = np.uint64(WHOLE_UNITS + (group - 1) * GROUP_UNITS)
            add_floats(sums[first_unit:], network.embeddings[feature], GROUP_UNITS)
        add_floats(sums[UNITS:], network.linear[feature], HEADS)


@kernel
def sum_embeddings(network: Network, features: Features, sums: Array) -> None:
    for unit in range(SUMS):
        sums[unit] = 0
    add_embeddings(network, features, sums)


@inlined_kernel
def total_of(terms: Array) -> float:
    """Folds `UNITS` terms in halves, which vectorises and adds in one order on every machine."""
    add_floats(terms, terms[HALF:], HALF)
    add_floats(terms, terms[QUARTER:], QUARTER)
    add_floats(terms, terms[EIGHTH:], EIGHTH)
    total = np.float32(0)
    for unit in range(EIGHTH):
        total += terms[unit]
    return float(total)


@merged_kernel
def begin_evaluating(evaluator: Evaluator, root: Position) -> None:
    """Call this once a search, before `evaluate`."""
    evaluator.deals_left = root.deals_left
    clear_features(evaluator.features)
    describe_root(evaluator.features, root, evaluator.suits)
    sum_embeddings(evaluator.network, evaluator.features, evaluator.root_sums)


@merged_kernel
def cache_pile(evaluator: Evaluator, piles: PileTable, number: int) -> None:
    piles.all[number].is_cached = True
    clear_features(evaluator.features)
    describe_pile(evaluator.features, piles.all[number])
    sum_embeddings(evaluator.network, evaluator.features, evaluator.pile_sums[number])
    for which in range(CARD_SETS):
        evaluator.pile_card_sets[number, which] = evaluator.features.card_sets[which]


@kernel
def evaluate(evaluator: Evaluator, piles: PileTable, leaf: Node, kind: int) -> float:
    """The log-odds of a win from the node, taken as a leaf of that kind."""
    network, features, sums = evaluator.network, evaluator.features, evaluator.sums
    for index in range(COLUMNS):
        if not piles.all[leaf.piles[index]].is_cached:
            cache_pile(evaluator, piles, leaf.piles[index])
    clear_features(features)
    for unit in range(SUMS):
        sums[unit] = evaluator.root_sums[unit]
    for index in range(COLUMNS):
        add_floats(sums, evaluator.pile_sums[leaf.piles[index]], SUMS)
        for which in range(CARD_SETS):
            features.card_sets[which] |= evaluator.pile_card_sets[leaf.piles[index], which]
    describe_card_sets(features, evaluator.suits)
    add_embeddings(network, features, sums)

    head = np.uint8(head_of(evaluator.deals_left, kind))
    for unit in range(UNITS):
        sums[unit] = network.outputs[head, unit] * max(sums[unit], np.float32(0))
    prior = network.heuristic_weights[head] * heuristic_value(leaf) / HEURISTIC_SCALE
    return prior + sums[UNITS + head] + total_of(sums)
