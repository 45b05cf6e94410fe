"""From the real position to the actions to play before the next new card."""

import functools

from solitaire_agents.games.spider.planner.actions import write_plan
from solitaire_agents.games.spider.planner.budget import (
    SEVERAL_SUITS,
    Budget,
    Style,
    budget_of,
    scaled,
)
from solitaire_agents.games.spider.planner.evaluators import Evaluators
from solitaire_agents.games.spider.planner.expectation import (
    best_candidates,
    card_rounds,
    deal_rounds,
    random_draws,
)
from solitaire_agents.games.spider.planner.searcher import Searcher
from solitaire_agents.games.spider.planner.second_card import search_two_cards
from solitaire_agents.games.spider.planner.tree import BEFORE_CARD, BEFORE_DEAL, NO_END, NO_NODE
from solitaire_envs.game import Array, Record

ALL_BUT_WON = 0.98


class Planner(Searcher):
    """Chooses among the candidates of the real position."""

    def __init__(
        self,
        evaluators: Evaluators,
        budget: Budget,
        style: Style = SEVERAL_SUITS,
        critics: Array | None = None,
    ) -> None:
        super().__init__(evaluators, budget, critics)
        self.style = style
        self._last_deal: Budget | None = None
        self._deeper = style.second_card and Searcher(evaluators, style.second_card, critics)

    def set_budget(self, plan: Record, effort: float) -> None:
        """By the chance that a small search of the real position finds."""
        style, even = self.style, scaled(self.style.even, effort)
        self.budget = even._replace(reviewed=even.reviewed_after)
        self.search_real(plan, even.after_card)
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
        budget, style, unseen = self.budget, self.style, self.position["unseen"]
        if kind == BEFORE_CARD:
            room, halving = budget.card_candidates, style.for_cards
            rounds = card_rounds(unseen, self.seed)
        else:
            room, halving = budget.deal_candidates if kind == BEFORE_DEAL else 1, style.for_deals
            rounds = deal_rounds(unseen, self.seed, budget.deals)
        search = functools.partial(self.search_after, nodes=budget.after(kind))
        candidates = self.candidates(kind, room if compare else 1)
        best = best_candidates(candidates, rounds, halving, search)
        if self._deeper and kind == BEFORE_CARD:
            search = functools.partial(search_two_cards, self, self._deeper, style.settled)
            rounds = card_rounds(unseen, self.seed)
            best = best_candidates(best[: budget.finalists], rounds, halving, search)
        return best[:1]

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
