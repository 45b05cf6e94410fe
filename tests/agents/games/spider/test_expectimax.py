import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from solitaire_agents.games.spider.planner.candidates import Candidate
from solitaire_agents.games.spider.planner.expectimax import (
    Halving,
    card_rounds,
    deal_rounds,
    rank_candidates,
)
from solitaire_envs.cards import FIRST_CARD, rank_of

UNSEEN = st.lists(st.integers(0, 2), min_size=52, max_size=52).filter(any)


def copies_in(draw):
    return np.bincount(draw - FIRST_CARD, minlength=52)


@given(UNSEEN)
def test_each_round_has_the_true_odds_of_each_rank_and_the_last_those_of_each_card(unseen):
    unseen, cards = np.array(unseen, np.int8), []
    odds = unseen / unseen.sum()
    for draws, weights in card_rounds(unseen, seed=1):
        assert all((copies_in(draw) <= unseen).all() for draw in draws)
        cards += draws[:, 0].tolist()
        by_rank = np.bincount([rank_of(card) - 1 for card in cards], weights, 13)
        assert by_rank == pytest.approx(odds.reshape(13, 4).sum(axis=1))
    assert np.bincount(np.array(cards) - FIRST_CARD, weights, 52) == pytest.approx(odds)


def test_no_deal_is_drawn_twice_and_each_is_of_unseen_cards():
    unseen = np.ones(52, np.int8)
    rounds = deal_rounds(unseen, seed=1, count=4)
    draws = np.vstack([next(rounds)[0] for _ in range(3)])
    assert len(np.unique(draws, axis=0)) == 4 + 8 + 16
    assert all((copies_in(draw) <= unseen).all() for draw in draws)


def test_halving_finds_the_best_mean_and_spends_least_on_the_worst():
    candidates, searched = Candidate.zeros(8), np.zeros(8, int)
    candidates["key"], candidates["log_odds"] = range(8), np.linspace(0.1, 0, 8)
    means = np.array([0.3, 0.1, 0.2, 0.35, 0.15, 0.4, 0.25, 0.05])

    def search(some, draws):
        searched[some["key"]] += len(draws)
        return means[some["key"], None] + draws[:, 0] / 100  # The same luck for all.

    for clear_lead, draws in (1, [6, 2, 2, 14, 2, 14, 6, 2]), (0.02, [2] * 8):
        searched[:], rounds = 0, deal_rounds(np.ones(52, np.int8), 1, 2)
        ranked = rank_candidates(candidates, rounds, Halving(1, clear_lead), search)
        assert (ranked["key"].tolist(), searched.tolist()) == ([5, 3, 0, 6, 2, 4, 1, 7], draws)
