"""The planner's own games on training deals, and the samples that the network learns from."""

from collections.abc import Iterator

import numpy as np

from solitaire_agents.games.spider.planner.expectimax import sample_cards
from solitaire_agents.games.spider.planner.leaves import chance_to_win, queue_leaves
from solitaire_agents.games.spider.planner.plan import Plan
from solitaire_agents.games.spider.planner.planner import Planner
from solitaire_agents.games.spider.planner.search import explore
from solitaire_agents.games.spider.planner.tree import BEFORE_DEAL, NO_LEAF, Search, heuristic_value
from solitaire_agents.games.spider.planner.value.features import (
    Features,
    describe_card_sets,
    describe_pile,
    describe_root,
)
from solitaire_agents.games.spider.planner.value.network import head_of
from solitaire_agents.games.spider.planner.workspace import Workspace, set_root
from solitaire_agents.games.spider.search.frontier import NO_NODE, pop
from solitaire_envs.cards import Cards
from solitaire_envs.compiled import Record, Records, draw_below, entry, field, kernel
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.game import Array
from solitaire_envs.spider import CARDS
from solitaire_envs.spider.actions import COLUMNS, DEAL

SIBLINGS = 7  # Leaves of one search that are compared.
SAMPLED_CARDS, SAMPLED_DEALS = 2, 4
# Leaves of different kinds share no luck, so the difference between them is far noisier.
OTHER_KIND_WEIGHT = 0.15
LOST, WON = -2, -1


class Sample(Record):
    """One node, as the network sees it."""

    head: int = field(np.int16)  # Or `LOST` or `WON`, and then the rest is empty.
    heuristic: float = field(np.float32)
    weight: float = field(np.float32)  # Among its siblings.
    piles: Array = field(np.uint16, COLUMNS)
    features: Features = field(Features)


# Samples, with a row for the chosen leaf of one search and for some that it was preferred to.
# After each leaf come the chosen leaves of the searches that follow it, one for each sampled card.
Decision = Array


@kernel
def describe_node(sample: Sample, search: Search, suits: int, number: int) -> None:
    node = search.nodes[number]
    sample.head, sample.heuristic = head_of(search.root.deals_left, node), heuristic_value(node)
    describe_root(sample.features, search.root, suits)
    for index in range(COLUMNS):
        sample.piles[index] = node.piles[index]
        describe_pile(sample.features, search.piles.all[node.piles[index]])
    describe_card_sets(sample.features, suits)


@kernel
def pick_siblings(search: Search, suits: int, seed: int, decision: Decision) -> int:
    """The best leaf, ever rarer ones below it, and the best of the other kind; and how many."""
    stream, count = np.uint64(seed), 0
    queue_leaves(search, search.kind)
    while search.queue.size > 0 and count < SIBLINGS - 1:
        stream, skipped = draw_below(stream, np.uint64(3**count))
        for _ in range(min(skipped, search.queue.size // 2)):
            pop(search.queue)
        describe_node(decision[count, 0], search, suits, pop(search.queue))
        decision[count, 0].weight = 1
        count += 1
    queue_leaves(search, 1 - search.kind)
    if search.queue.size > 0:
        describe_node(decision[count, 0], search, suits, pop(search.queue))
        decision[count, 0].weight = OTHER_KIND_WEIGHT
        count += 1
    return count


@entry
def _fill_decision(
    workspaces: Records[Workspace], seed: int, cards: Cards, nodes: int, decision: Decision
) -> int:
    """Returns the number of rows. A single one has nothing to differ from, so no successors."""
    workspace = workspaces[0]
    search, suits = workspace.search, workspace.evaluator.suits
    if search.kind == NO_LEAF:
        describe_node(decision[0, 0], search, suits, search.best_quiet)
        return 1
    no_line = workspace.candidates.all[0].moves[:0]
    count = pick_siblings(search, suits, seed, decision)
    for sample in range(len(cards) if count > 1 else 0):
        for row in range(count):
            set_root(workspace, decision[row, 0].piles, cards[sample])
            explore(search, no_line, nodes, np.bool_(False))
            chance = chance_to_win(workspace.evaluator, search, workspace.leaf_margin)
            if search.chosen == NO_NODE:
                decision[row, 1 + sample].head = WON if chance > 0 else LOST
            else:
                describe_node(decision[row, 1 + sample], search, suits, search.chosen)
    return count


def decision_of(planner: Planner) -> Decision:
    """From the last search of the real position, which it uses up."""
    if planner.search["kind"] == BEFORE_DEAL:
        count, nodes = SAMPLED_DEALS, planner.config.nodes_after_deal
    else:
        count, nodes = SAMPLED_CARDS, planner.config.nodes_after_card
    cards = sample_cards(planner.position["unseen"], planner.seed, count)
    decision = np.zeros((SIBLINGS, 1 + count), Sample.dtype)
    rows = _fill_decision(planner.workspaces, planner.seed, cards, nodes, decision)
    return decision[:rows] if rows > 1 else decision[:1, :1]


class SelfPlay:
    """One game, which starts after `handicap` deals.

    Iterating reads each position into the planner and gives its `"cards"` record. The caller then
    makes `plans`, which are played.
    """

    def __init__(self, planner: Planner, env: SolitaireEnv, deal: int, handicap: int = 0) -> None:
        self._planner, self._env = planner, env
        self._observation, _ = env.reset(options={"deal": deal})
        for _ in range(handicap):
            self._observation, *_ = env.step(DEAL)
        self.plans, self.won = Plan.zeros(), False

    def __iter__(self) -> Iterator[Array]:
        while True:
            seen = self._observation.view(CARDS.dtype)
            self._planner.read(seen)
            yield seen
            for action in self.plans["actions"][0, : self.plans["length"][0]].tolist():
                self._observation, _, over, _, info = self._env.step(action)
                if over:
                    self.won = info["is_success"]
                    return


def play_for_samples(
    planner: Planner, game: SelfPlay, stop_at: float
) -> tuple[list[Decision], float]:
    """The game's decisions, and its result: 1, 0, or the chance if that passed `stop_at`.

    The planner's configuration must have one candidate, so that no expectimax spoils its search.
    """
    decisions, search = [], planner.search
    for _ in game:
        if planner.position["deals_left"] == 0:
            # After the last deal a small search may reach no leaf, and needs a value there.
            kind = planner.search_real(game.plans[0], planner.config.nodes_after_card)
            if kind == NO_LEAF and search["won"] == NO_NODE and search["queue"]["size"] > 0:
                decisions.append(decision_of(planner))
        if planner.make_plan(game.plans, planner.config) != NO_LEAF:
            decisions.append(decision_of(planner))
            if planner.chance > stop_at:
                return decisions, planner.chance
    return decisions, float(game.won)
