import numpy as np
import pytest

from solitaire_agents.games.spider.planner.actions import PLAN, write_plan
from solitaire_agents.games.spider.planner.budget import ONE_SUIT, Budget
from solitaire_agents.games.spider.planner.evaluators import load_evaluator, shipped_path
from solitaire_agents.games.spider.planner.expectation import card_rounds
from solitaire_agents.games.spider.planner.plan import Planner
from solitaire_agents.games.spider.planner.searcher import Searcher
from solitaire_agents.games.spider.planner.second_card import search_two_cards
from solitaire_agents.games.spider.planner.tree import BEFORE_CARD
from solitaire_envs import Simulator
from solitaire_envs.cards import FIRST_CARD
from solitaire_envs.checks.arguments import DEAL_SETS
from solitaire_envs.spider import CARDS
from solitaire_envs.spider.actions import DEAL

pytestmark = pytest.mark.slow

BUDGET = Budget(2000, 2000, 2000, 100, 100, card_candidates=3)
NO_PLAN = np.zeros(1, PLAN)[0]


@pytest.fixture(scope="module")
def simulator():
    return Simulator("Spider-1Suit-v0", obs_type="cards")


@pytest.fixture(scope="module")
def evaluators():
    return load_evaluator(shipped_path(1), 1)


def in_doubt(simulator, count):
    """The observations of that many games after three deals and no move, and the games."""
    states = simulator.deal(DEAL_SETS["validation"][0] + np.arange(count))
    for _ in range(3):
        states = simulator.step(states, [DEAL] * count)[0]
    return CARDS.records(simulator.observe(states)), states


def test_it_is_the_expectation_at_the_position_that_the_env_reaches(simulator, evaluators):
    real, deeper, plain = (Searcher(evaluators, BUDGET, None) for _ in range(3))
    observations, games = in_doubt(simulator, 30)
    compared = 0
    for number, seen in enumerate(observations):
        real.read(seen)
        if real.search_real(NO_PLAN, BUDGET.usual) != BEFORE_CARD:
            continue
        candidates, plans = real.candidates(BEFORE_CARD, 1), np.zeros(1, PLAN)
        write_plan(real.workspaces, candidates, False, plans)
        states = games[[number]]
        for action in plans[0]["actions"][: plans[0]["length"]]:
            states = simulator.step(states, [action])[0]
        plain.read(CARDS.records(simulator.observe(states))[0])
        if plain.search_real(plans[0], BUDGET.usual) != BEFORE_CARD or plain.chance > 0.99:
            continue
        draws, odds = next(card_rounds(plain.position["unseen"], real.seed))
        after = plain.search_after(plain.candidates(BEFORE_CARD, 3), draws, BUDGET.after_card)

        shown = np.flatnonzero(real.position["unseen"] != plain.position["unseen"]) + FIRST_CARD
        draw = shown[None].astype(np.int8)
        found = search_two_cards(real, deeper, ONE_SUIT.settled, candidates, draw)
        assert found.item() == pytest.approx((after @ odds).max())
        compared += 1
    assert compared > 10


def test_it_changes_some_plans_and_most_stay(simulator, evaluators):
    def plans_with(finalists):
        planner = Planner(
            evaluators, BUDGET._replace(card_candidates=8, finalists=finalists), style
        )
        plans = np.zeros((len(observations), 1), PLAN)
        for seen, plan in zip(observations, plans, strict=True):
            planner.read(seen)
            planner.make_plan(plan)
        return plans[:, 0]["actions"]

    style, observations = ONE_SUIT._replace(second_card=BUDGET), in_doubt(simulator, 40)[0]
    assert 0 < (plans_with(1) != plans_with(3)).any(axis=1).mean() < 0.5
