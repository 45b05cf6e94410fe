"""The network's second opinion on the best ends that a search found."""

import numpy as np

from solitaire_agents.games.spider.planner.features import (
    FEATURE_LIST,
    add_foundation,
    describe_column,
    describe_table,
)
from solitaire_agents.games.spider.planner.network import (
    BEFORE_CARD,
    BEFORE_DEAL,
    POINTS_AN_OUTPUT,
    UNITS,
    Evaluator,
    Network,
    add_to,
    add_up,
    output_of,
    set_outputs,
)
from solitaire_agents.games.spider.planner.piles import MOST_PILES, Pile
from solitaire_agents.games.spider.planner.search import Node, Search, is_end
from solitaire_envs.compiled import kernel
from solitaire_envs.core.intrinsics import fill
from solitaire_envs.game import Record, record
from solitaire_envs.spider.rules import Table

BUFFERS = record(
    ("pile_units", np.float32, (MOST_PILES, UNITS)),
    ("pile_direct", np.float32, (MOST_PILES,)),
    ("known", np.int8, (MOST_PILES,)),
    ("table_units", np.float32, (UNITS,)),
    ("units", np.float32, (UNITS,)),
    ("outputs", np.float32, (UNITS,)),
    ("features", FEATURE_LIST),
)


@kernel
def describe_pile(features: Record, pile: Pile) -> None:
    describe_column(features, pile.column)
    for suit in range(4):
        for _ in range(pile.foundations[suit]):
            add_foundation(features, suit)


@kernel
def kind_of(node: Node) -> int:
    return BEFORE_CARD if node.turning > 0 else BEFORE_DEAL


@kernel
def gain_at(buffers: Record, search: Search, net: Network, node: Node) -> float:
    """The network's output, less a part that is the same for every node of the search."""
    features, gain = buffers.features, 0.0
    for unit in range(UNITS):
        buffers.units[unit] = buffers.table_units[unit]
    for pile in node.piles:
        units = buffers.pile_units[pile]
        if not buffers.known[pile]:
            buffers.known[pile] = True
            features.count = 0
            describe_pile(features, search.piles.all[pile])
            buffers.pile_direct[pile] = add_up(net, search.deals_left, features, units)
        gain += buffers.pile_direct[pile]
        add_to(buffers.units, units)
    return gain + output_of(buffers.units, buffers.outputs)


@kernel
def rerank(buffers: Record, search: Search, evaluator: Evaluator, table: Table) -> int:
    """The best end of the same kind as the formula's, and nearly as good by the formula."""
    best = search.best_end
    if evaluator.trust == 0:
        return best
    kind = kind_of(search.nodes[best])
    net = evaluator.nets[kind]
    buffers.features.count = 0
    describe_table(buffers.features, table, evaluator.suits)
    add_up(net, search.deals_left, buffers.features, buffers.table_units)
    set_outputs(net, search.deals_left, buffers.outputs)
    fill(buffers.known[: search.piles.count], 0)

    lowest, highest = search.nodes[best].value - evaluator.margin, -np.inf
    for number in range(search.count):
        node = search.nodes[number]
        if node.value >= lowest and kind_of(node) == kind and is_end(search, node):
            gain = POINTS_AN_OUTPUT * gain_at(buffers, search, net, node)
            if node.value + evaluator.trust * gain > highest:
                best, highest = number, node.value + evaluator.trust * gain
    return best
