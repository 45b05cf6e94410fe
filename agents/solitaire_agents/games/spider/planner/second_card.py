"""A closer look at a few candidates: after each drawn card, the expectation over the next one."""

import numpy as np

from solitaire_agents.games.spider.planner.actions import PLAN
from solitaire_agents.games.spider.planner.expectation import Chances, card_rounds
from solitaire_agents.games.spider.planner.searcher import Searcher
from solitaire_agents.games.spider.planner.tree import BEFORE_CARD
from solitaire_envs.cards import Cards
from solitaire_envs.game import Array, Record


def search_two_cards(
    real: Searcher, deeper: Searcher, settled: float, candidates: Array, draws: Cards
) -> Chances:
    """Like `real.search_after`. `deeper` takes each position that follows for its real one."""
    chances, plan = np.empty((len(candidates), len(draws))), np.zeros(1, PLAN)[0]
    for row, candidate in enumerate(candidates):
        rest = candidate["moves"][candidate["first_moves"] : candidate["length"]]
        plan["rest"][: len(rest)], plan["rest_length"] = rest, len(rest)
        for column, draw in enumerate(draws):
            deeper.take(real.table_after(candidates[row:], draw))
            chances[row, column] = _chance_by_next_card(deeper, plan, real.seed, settled)
    return chances


def _chance_by_next_card(searcher: Searcher, plan: Record, seed: int, settled: float) -> float:
    budget = searcher.budget
    kind = searcher.search_real(plan, budget.usual)
    if kind != BEFORE_CARD or not settled < searcher.chance < 1 - settled:
        return searcher.chance
    candidates = searcher.candidates(kind, budget.card_candidates)
    if len(candidates) == 0:  # The drawn card completed a foundation, which turned up another.
        return searcher.chance
    draws, weights = next(card_rounds(searcher.position["unseen"], seed))
    return (searcher.search_after(candidates, draws, budget.after_card) * weights).sum(axis=1).max()
