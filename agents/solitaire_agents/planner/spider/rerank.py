"""The network's second opinion on the best ends that a search found."""

import numpy as np

from solitaire_agents.planner.spider.features import (
    FACT_LIST,
    describe_column,
    describe_table,
    tell_foundation,
)
from solitaire_agents.planner.spider.network import (
    BEFORE_CARD,
    BEFORE_DEAL,
    POINTS_AN_OUTPUT,
    UNITS,
    Judge,
    Network,
    add_to,
    add_up,
    output_of,
    set_outputs,
)
from solitaire_agents.planner.spider.piles import MOST_PILES, Pile
from solitaire_agents.planner.spider.search import Node, Search, is_end
from solitaire_envs.compiled import kernel
from solitaire_envs.game import Record, record
from solitaire_envs.memory import fill
from solitaire_envs.spider.rules import Table

OPINIONS = record(
    ("pile_units", np.float32, (MOST_PILES, UNITS)),
    ("pile_direct", np.float32, (MOST_PILES,)),
    ("known", np.int8, (MOST_PILES,)),
    ("table_units", np.float32, (UNITS,)),
    ("units", np.float32, (UNITS,)),
    ("outputs", np.float32, (UNITS,)),
    ("facts", FACT_LIST),
)


@kernel
def describe_pile(facts: Record, pile: Pile) -> None:
    describe_column(facts, pile.column)
    for suit in range(4):
        for _ in range(pile.foundations[suit]):
            tell_foundation(facts, suit)


@kernel
def kind_of(node: Node) -> int:
    return BEFORE_CARD if node.turning > 0 else BEFORE_DEAL


@kernel
def gain_at(opinions: Record, search: Search, net: Network, node: Node) -> float:
    """The network's output, less a part that is the same for every node of the search."""
    facts, gain = opinions.facts, 0.0
    for unit in range(UNITS):
        opinions.units[unit] = opinions.table_units[unit]
    for pile in node.piles:
        units = opinions.pile_units[pile]
        if not opinions.known[pile]:
            opinions.known[pile] = True
            facts.count = 0
            describe_pile(facts, search.piles.all[pile])
            opinions.pile_direct[pile] = add_up(net, search.deals_left, facts, units)
        gain += opinions.pile_direct[pile]
        add_to(opinions.units, units)
    return gain + output_of(opinions.units, opinions.outputs)


@kernel
def rerank(opinions: Record, search: Search, judge: Judge, table: Table) -> int:
    """The best end of the same kind as the formula's, and nearly as good by the formula."""
    best = search.best_end
    if judge.trust == 0:
        return best
    kind = kind_of(search.nodes[best])
    net = judge.nets[kind]
    opinions.facts.count = 0
    describe_table(opinions.facts, table, judge.suits)
    add_up(net, search.deals_left, opinions.facts, opinions.table_units)
    set_outputs(net, search.deals_left, opinions.outputs)
    fill(opinions.known[: search.piles.count], 0)

    lowest, highest = search.nodes[best].value - judge.margin, -np.inf
    for number in range(search.count):
        node = search.nodes[number]
        if node.value >= lowest and kind_of(node) == kind and is_end(search, node):
            gain = POINTS_AN_OUTPUT * gain_at(opinions, search, net, node)
            if node.value + judge.trust * gain > highest:
                best, highest = number, node.value + judge.trust * gain
    return best
