"""From the real position to the actions to play before the next new card."""

import functools

import numpy as np

from solitaire_agents.games.spider.planner.actions import write_plan
from solitaire_agents.games.spider.planner.budget import (
    SEVERAL_SUITS,
    Budget,
    Style,
    budget_of,
    scaled,
)
from solitaire_agents.games.spider.planner.candidates import CANDIDATE, gather_candidates
from solitaire_agents.games.spider.planner.evaluators import Evaluators
from solitaire_agents.games.spider.planner.expectation import (
    FOR_CARDS,
    FOR_DEALS,
    Chances,
    best_candidate,
    card_rounds,
    deal_rounds,
    random_draws,
)
from solitaire_agents.games.spider.planner.tree import BEFORE_CARD, BEFORE_DEAL, NO_END, NO_NODE
from solitaire_agents.games.spider.planner.workspace import WORKSPACE, read_observation, search_from
from solitaire_envs.cards import Cards
from solitaire_envs.game import Array, Fault, Record

NO_DRAW = np.empty((1, 0), np.int8)
ALL_BUT_WON = 0.98


class Planner:
    """Plans for one position at a time, in 140 MB of memory that is mostly untouched."""

    def __init__(
        self, evaluators: Evaluators, budget: Budget, style: Style = SEVERAL_SUITS
    ) -> None:
        self.evaluators, self.budget, self.style = evaluators, budget, style
        self._last_deal: Budget | None = None
        self.workspaces = np.zeros(1, WORKSPACE)
        workspace = self.workspaces[0]
        self.search, self.position = workspace["search"], workspace["position"]
        self._candidates = workspace["candidates"]["all"]
        self.fingerprint = self.seed = 0
        self.chance = 0.0  # Of a win, by the last search of the real position.

    def read(self, seen: Record) -> Fault:
        """Make a `"cards"` observation the real position, unless it has a fault."""
        fault, fingerprint = read_observation(self.workspaces, self.evaluators, seen)
        self.fingerprint = int(fingerprint)
        self.seed = self.fingerprint >> 2  # Draws depend on what the player sees, and no more.
        return fault

    def search_real(self, plan: Record, nodes: int, every_split: bool = False) -> int:
        """Search the real position, from the rest of the last line. Gives the best end's kind."""
        start = np.zeros(1, CANDIDATE)
        start["piles"], start["moves"] = self.position["piles"], plan["rest"]
        start["length"] = plan["rest_length"]
        chances = np.empty((1, 1))
        search_from(self.workspaces, self.evaluators, start, NO_DRAW, nodes, every_split, chances)
        self.chance = chances.item()
        return int(self.search["kind"])

    def search_after(self, candidates: Array, draws: Cards, nodes: int) -> Chances:
        """Each candidate's chance of a win after each draw."""
        chances = np.empty((len(candidates), len(draws)))
        search_from(self.workspaces, self.evaluators, candidates, draws, nodes, False, chances)
        return chances

    def set_budget(self, plan: Record, effort: float) -> None:
        """By the chance that a small search of the real position finds."""
        style = self.style
        self.search_real(plan, scaled(style.even, effort).after_card)
        # With no deal to fall back on, a low chance may only mean that the way out is hard to find.
        least = 0 if self.position["deals_left"] > 0 else 0.5
        self.budget = budget_of(effort, max(self.chance, least), style)
        self._last_deal = style.last_deal and scaled(style.last_deal, effort)

    def make_plan(self, plans: Array) -> int:
        """Plan as far as a new card, a deal or the end, so that play cannot loop.

        `plans` is an array of one, with the game's last plan. Returns the kind of its line's end.
        """
        kind = self._search_enough(plans[0])
        compare = self.style.settled < self.chance < 1 - self.style.settled
        best = self._best_of_kind(kind, compare)
        if self._last_deal and kind == BEFORE_DEAL and self._may_block(best, self._last_deal):
            self.budget = self._last_deal
            kind = self._search_enough(plans[0])
            best = self._best_of_kind(kind, compare=True)
        write_plan(self.workspaces, best, kind == BEFORE_DEAL, plans)
        return kind

    def _best_of_kind(self, kind: int, compare: bool) -> Array:
        """The best candidate from the last search of the real position, as an array of one."""
        budget, unseen = self.budget, self.position["unseen"]
        if kind == BEFORE_CARD:
            room, halving = budget.card_candidates, FOR_CARDS
            rounds = card_rounds(unseen, self.seed)
        else:
            room, halving = budget.deal_candidates if kind == BEFORE_DEAL else 1, FOR_DEALS
            rounds = deal_rounds(unseen, self.seed, budget.deals)
        count = gather_candidates(self.workspaces, kind, room if compare else 1)
        search = functools.partial(self.search_after, nodes=budget.after(kind))
        return best_candidate(self._candidates[:count], rounds, halving, search)

    def _may_block(self, candidate: Array, budget: Budget) -> bool:
        """Whether drawn last deals lose a game that the network takes for won.

        Ten cards with few neighbouring ranks can leave no move, however tidy the table.
        """
        if self.position["deals_left"] > 1 or self.chance < ALL_BUT_WON:
            return False
        draws = random_draws(self.position["unseen"], self.seed, budget.deals)
        return bool(self.search_after(candidate, draws, budget.after_deal).mean() < ALL_BUT_WON)

    def _search_enough(self, plan: Record) -> int:
        budget, search = self.budget, self.search
        stock_left = self.position["deals_left"] > 0
        kind = self.search_real(plan, budget.usual if stock_left else budget.thorough)
        if kind == NO_END and search["won"] == NO_NODE:
            return self.search_real(plan, budget.last_chance, every_split=True)
        if kind == BEFORE_DEAL and search["queued"] > 0:
            return self.search_real(plan, budget.thorough)
        return kind
