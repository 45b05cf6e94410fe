"""The planner's own games on training deals, with the luck of each card and deal."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from solitaire_agents.games.spider.planner.config import Config
from solitaire_agents.games.spider.planner.expectimax import sample_cards, unseen_cards
from solitaire_agents.games.spider.planner.plan import Plan
from solitaire_agents.games.spider.planner.planner import Planner
from solitaire_agents.games.spider.planner.training.samples import (
    SIBLINGS,
    Decision,
    Sample,
    fill_decision,
)
from solitaire_agents.games.spider.planner.tree import BEFORE_DEAL, NO_LEAF
from solitaire_agents.games.spider.search.frontier import NO_NODE
from solitaire_envs.cards import ONE_RANK
from solitaire_envs.compiled import shuffled
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.game import Array
from solitaire_envs.spider import CARDS
from solitaire_envs.spider.actions import COLUMNS, DEAL

CARDS_FOR_SIBLINGS, DEALS_FOR_SIBLINGS, DEALS_FOR_LUCK = 2, 4, 12


class Played(NamedTuple):
    decisions: list[Decision]
    lucks: list[float]  # What the cards after each decision added to the chance of a win.
    result: float  # 1, 0, or the chance at which the game was stopped.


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


def nodes_after(kind: int, budget: Config) -> int:
    return budget.nodes_after_deal if kind == BEFORE_DEAL else budget.nodes_after_card


def decision_of(planner: Planner, nodes: int) -> Decision:
    """From the last search of the real position, which it uses up."""
    count = DEALS_FOR_SIBLINGS if planner.search["kind"] == BEFORE_DEAL else CARDS_FOR_SIBLINGS
    cards = sample_cards(planner.position["unseen"], planner.seed, count)
    decision = np.zeros((SIBLINGS, 1 + len(cards)), Sample.dtype)
    rows = fill_decision(planner.workspaces, planner.seed, cards, nodes, decision)
    return decision[:rows] if rows > 1 else decision[:1, :1]


def expected_chance(planner: Planner, kind: int, nodes: int) -> float:
    """What a search will find on average, once the plan has shown its cards."""
    unseen = planner.position["unseen"]
    if kind == BEFORE_DEAL:
        deals = sample_cards(unseen, planner.seed + DEALS_FOR_SIBLINGS, DEALS_FOR_LUCK)
        return float(planner.search_after(planner.planned, deals, nodes).mean())
    # One card of each rank, with those that a foundation may turn up behind it.
    cards = shuffled(unseen_cards(unseen), planner.seed)
    _, firsts, counts = np.unique(cards // ONE_RANK, return_index=True, return_counts=True)
    samples = cards.take(firsts[:, None] + np.arange(COLUMNS), mode="wrap")
    return float(planner.search_after(planner.planned, samples, nodes)[0] @ counts / len(cards))


def play_for_samples(
    planner: Planner, game: SelfPlay, effort: float, decided: float, measures_luck: bool
) -> Played:
    """The game stops once its chance is within `decided` of 0 or 1."""
    decisions: list[Decision] = []
    lucks: list[float] = []
    plan, search, kind, nodes = game.plans[0], planner.search, NO_LEAF, 0
    for _ in game:
        if kind != NO_LEAF:
            kind = planner.search_real(plan, nodes)
            lucks[-1] += measures_luck * planner.chance
            # After the last deal a small search may reach no leaf, and needs a value there.
            is_open = search["won"] == NO_NODE and search["queue"]["size"] > 0
            if kind == NO_LEAF and is_open and planner.position["deals_left"] == 0:
                decisions.append(decision_of(planner, nodes))
                lucks.append(0)
        # One candidate, since expectimax would write over the search that gives the samples.
        budget = planner.budget_for(plan, effort)._replace(card_candidates=1, deal_candidates=1)
        if (kind := planner.make_plan(game.plans, budget)) != NO_LEAF:
            chance, nodes = planner.chance, nodes_after(kind, budget)
            if decisions and not decided <= chance <= 1 - decided:
                return Played(decisions, lucks, chance)
            decisions.append(decision_of(planner, nodes))
            lucks.append(-expected_chance(planner, kind, nodes) if measures_luck else 0)
    lucks[-1] += measures_luck * game.won * (kind != NO_LEAF)
    return Played(decisions, lucks, float(game.won))
