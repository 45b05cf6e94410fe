"""One decision: from the real position to the actions to play before the next new card.

1. Search the moves that need no new card (`search.py`).
2. Let the value network evaluate the best leaves (`leaves.py`).
3. Cut the best lines down to candidates, each of which shows one card or deals (`candidates.py`).
4. Choose among those by one ply of expectimax (`expectimax.py`).
5. Turn the choice into the env's actions (`plan.py`).
"""

import functools

import numpy as np

from solitaire_agents.games.spider.planner.candidates import Candidate
from solitaire_agents.games.spider.planner.config import Config
from solitaire_agents.games.spider.planner.expectimax import (
    Chances,
    card_rounds,
    deal_rounds,
    rank_candidates,
)
from solitaire_agents.games.spider.planner.plan import Plan
from solitaire_agents.games.spider.planner.tree import BEFORE_CARD, BEFORE_DEAL, NO_LEAF
from solitaire_agents.games.spider.planner.value.weights import Weights
from solitaire_agents.games.spider.planner.workspace import (
    Workspace,
    gather_candidates,
    plan_candidate,
    read_observation,
    search_from,
    take_table,
)
from solitaire_agents.games.spider.search.frontier import NO_NODE
from solitaire_envs.cards import Cards
from solitaire_envs.game import POSSIBLE, Array, Fault

NO_SAMPLE = np.empty((1, 0), np.int8)


class Planner:
    """Holds one real position at a time: `read` it, and then `make_plan`."""

    def __init__(self, suits: int, weights: Weights, config: Config) -> None:
        self.config = config
        self.workspaces = Workspace.zeros()
        self._workspace = workspace = self.workspaces[0]
        workspace["evaluator"]["suits"], workspace["leaf_margin"] = suits, config.leaf_margin
        self.search, self.position = workspace["search"], workspace["position"]
        self.tables = self.workspaces["table"]  # The real position's, as an array of one.
        self.use(weights)
        self.fingerprint = self.seed = 0
        self.chance = 0.0  # Of a win, by the last search of the real position.
        self.planned = Candidate.zeros(0)  # The one that the last plan plays.

    def use(self, weights: Weights) -> None:
        """Play with these from the next `read` on."""
        self.search["piles"]["heuristic"] = weights["heuristic"]
        self._workspace["evaluator"]["network"] = weights["network"]

    def read(self, seen: Array) -> Fault:
        """Make an array of one `"cards"` record the real position, unless it has a fault."""
        fault = read_observation(self.workspaces, seen)
        if fault[0] == POSSIBLE:
            self.take(self.tables)
        return fault

    def take(self, tables: Array) -> None:
        """Make an array of one possible table the real position."""
        self.tables[:] = tables
        self.fingerprint = int(take_table(self.workspaces))
        self.seed = self.fingerprint >> 2  # Samples depend on what the player sees, and no more.

    def budget_for(self, plan: Plan, effort: float) -> Config:
        """The configuration, scaled by the chance that a small search finds."""
        deals_left = int(self.position["deals_left"])
        self.search_real(plan, self.config.scaled(effort, deals_left).nodes_after_card)
        # With no deal to fall back on, a low chance may only mean that the way out is hard to find.
        floor = 0 if deals_left > 0 else 0.5
        return self.config.scaled(effort, deals_left, max(self.chance, floor))

    def make_plan(self, plans: Array, budget: Config) -> int:
        """Plan as far as a new card, a deal, a foundation, a filled column or the end.

        `plans` is an array of one, with the game's last plan. Returns the kind of the line's leaf.
        """
        kind, candidates = self.decide(plans[0], budget)
        self.planned = candidates[:1]
        plan_candidate(self.workspaces, self.planned, kind == BEFORE_DEAL, plans)
        return kind

    def decide(self, plan: Plan, budget: Config) -> tuple[int, Array]:
        """The kind of the best leaf, and the candidates that lead to such leaves, best first."""
        kind = self._search_enough(plan, budget)
        return kind, self._rank(kind, budget)

    def search_real(self, plan: Plan, nodes: int, every_split: bool = False) -> int:
        """Search the real position, from the rest of the last line. Gives the best leaf's kind."""
        start, chances = Candidate.zeros(), np.empty((1, 1))
        start["piles"], start["moves"] = self.position["piles"], plan["rest"]
        start["length"] = plan["rest_length"]
        search_from(self.workspaces, start, NO_SAMPLE, nodes, every_split, chances)
        self.chance = chances.item()
        return int(self.search["kind"])

    def search_after(self, candidates: Array, samples: Cards, nodes: int) -> Chances:
        """Each candidate's chance of a win after each sample."""
        chances = np.empty((len(candidates), len(samples)))
        search_from(self.workspaces, candidates, samples, nodes, False, chances)
        return chances

    def _search_enough(self, plan: Plan, budget: Config) -> int:
        kind = self.search_real(plan, budget.nodes)
        if kind == NO_LEAF and self.search["won"] == NO_NODE:
            return self.search_real(plan, budget.last_chance_nodes, every_split=True)
        if kind == BEFORE_DEAL and self.search["queue"]["size"] > 0:
            return self.search_real(plan, budget.nodes_before_deal)
        return kind

    def _rank(self, kind: int, budget: Config) -> Array:
        """The candidates from the last search of the real position."""
        unseen = self.position["unseen"]
        if kind == BEFORE_CARD:
            room, nodes = budget.card_candidates, budget.nodes_after_card
            rounds, halving = card_rounds(unseen, self.seed), budget.card_halving
        else:
            room, nodes = budget.deal_candidates, budget.nodes_after_deal
            rounds = deal_rounds(unseen, self.seed, budget.sampled_deals)
            halving = budget.deal_halving
        if kind == NO_LEAF or not budget.decided < self.chance < 1 - budget.decided:
            room = 1
        count = gather_candidates(self.workspaces, kind, room)
        candidates = self._workspace["candidates"]["all"][:count]
        search = functools.partial(self.search_after, nodes=nodes)
        return rank_candidates(candidates, rounds, halving, search)
