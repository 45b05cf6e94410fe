"""The positions that the network learns from, and how a search's nodes become them."""

import numpy as np

from solitaire_agents.games.spider.planner.leaves import queue_leaves
from solitaire_agents.games.spider.planner.tree import (
    NO_LEAF,
    Search,
    heuristic_value,
    kind_of,
    pile_at,
)
from solitaire_agents.games.spider.planner.value.network import head_of
from solitaire_agents.games.spider.planner.workspace import Workspace, search_root, set_root
from solitaire_agents.games.spider.search.frontier import NO_NODE, pop
from solitaire_envs.cards import Cards
from solitaire_envs.compiled import (
    Record,
    Records,
    copy,
    copy_part,
    draw_below,
    entry,
    field,
    kernel,
)
from solitaire_envs.game import Array
from solitaire_envs.spider.actions import COLUMNS
from solitaire_envs.spider.rules import CARDS

SIBLINGS = 7  # Leaves of one search that are compared.
# Leaves of different kinds share no luck, so the difference between them is far noisier.
OTHER_KIND_WEIGHT = 0.15
LOST, WON = -2, -1


class Sample(Record):
    """One node of a search. It is small, so that the trainer can remember millions."""

    heuristic: float = field(np.float32)
    weight: float = field(np.float32)  # Among its siblings.
    piles: Array = field(np.uint16, COLUMNS)
    head: int = field(np.int8)  # Or `LOST` or `WON`, and then the rest is empty.
    foundations: Array = field(np.int8, 4)
    heights: Array = field(np.int8, COLUMNS)
    cards: Cards = field(np.int8, CARDS)  # Column after column.


# Samples, with a row for the chosen leaf of one search and for some that it was preferred to.
# After each leaf come the chosen leaves of the searches that follow it, one for each sampled card.
Decision = Array


@kernel
def keep_node(sample: Sample, search: Search, number: int) -> None:
    node, kept = search.nodes[number], 0
    sample.head = head_of(search.root.deals_left, kind_of(node))
    sample.heuristic = heuristic_value(node)
    copy(search.root.foundations, sample.foundations)
    for index in range(COLUMNS):
        pile = pile_at(search, node, index)
        sample.piles[index], sample.heights[index] = node.piles[index], pile.column.height
        copy_part(pile.column.cards, 0, sample.cards, kept, pile.column.height)
        kept += pile.column.height
        for suit in range(4):
            sample.foundations[suit] += pile.foundations[suit]


@kernel
def pick_siblings(search: Search, seed: int, decision: Decision) -> int:
    """The best leaf, ever rarer ones below it, and the best of the other kind; and how many."""
    stream, count = np.uint64(seed), 0
    queue_leaves(search, search.kind)
    while search.queue.size > 0 and count < SIBLINGS - 1:
        stream, skipped = draw_below(stream, np.uint64(3**count))
        for _ in range(min(skipped, search.queue.size // 2)):
            pop(search.queue)
        keep_node(decision[count, 0], search, pop(search.queue))
        decision[count, 0].weight = 1
        count += 1
    queue_leaves(search, 1 - search.kind)
    if search.queue.size > 0:
        keep_node(decision[count, 0], search, pop(search.queue))
        decision[count, 0].weight = OTHER_KIND_WEIGHT
        count += 1
    return count


@entry
def fill_decision(
    workspaces: Records[Workspace], seed: int, cards: Cards, nodes: int, decision: Decision
) -> int:
    """Returns the number of rows. A single one has nothing to differ from, so no successors."""
    workspace = workspaces[0]
    search = workspace.search
    if search.kind == NO_LEAF:
        keep_node(decision[0, 0], search, search.best_quiet)
        return 1
    no_line = workspace.candidates.all[0].moves[:0]
    count = pick_siblings(search, seed, decision)
    for sample in range(len(cards) if count > 1 else 0):
        for row in range(count):
            set_root(workspace, decision[row, 0].piles, cards[sample])
            chance = search_root(workspace, no_line, nodes, np.bool_(False))
            if search.chosen == NO_NODE:
                decision[row, 1 + sample].head = WON if chance > 0 else LOST
            else:
                keep_node(decision[row, 1 + sample], search, search.chosen)
    return count
