"""The interval of a mean score: on the scale, monotone, and right 95 times in 100."""

from collections import Counter

import numpy as np
import pytest
import scipy
from hypothesis import assume, given
from hypothesis import strategies as st

from solitaire_agents import evaluate
from solitaire_agents.evaluation.intervals import mean_interval
from solitaire_agents.registry.descriptions import DESCRIPTIONS

POKER, SPIDER = "PokerSlide-v0", "Spider-1Suit-v0"
UNBOUNDED = "a game with no bounds"


def interval(scores, env_id):
    game = DESCRIPTIONS.get(env_id)
    scale = (game.scores, game.score_reach) if game else (None,)
    return mean_interval(Counter(np.asarray(scores).tolist()), *scale)


def test_an_evaluations_interval_stays_on_the_scale_and_leaves_room_below_equal_scores():
    three_wins = evaluate("greedy", SPIDER, 3, first_deal=1_000_001)
    # With a 0 added to them, 4 * w * (4 / 3 * (1 - w)) ** 3 is exp(-3.84 / 2) at a share w = 72.2%.
    assert three_wins.mean_score_ci == pytest.approx((8 * (1 - 0.722), 8), abs=0.01)
    and_a_loss = evaluate("greedy", SPIDER, 4, deals="validation")
    assert 0 < and_a_loss.mean_score_ci[0] < and_a_loss.mean_score == 7
    assert 7 < and_a_loss.mean_score_ci[1] < 8


def test_nineteen_wins_and_one_more_game():
    lows, highs = zip(*(interval([8] * 19 + [last], SPIDER) for last in range(9)), strict=True)
    assert np.all(np.diff(lows) > 0) and np.all(np.diff(highs) > 0)
    assert highs[-1] == 8


@pytest.mark.parametrize(("env_id", "top"), [(SPIDER, 8), (POKER, 1000), (UNBOUNDED, 1000)])
@given(data=st.data())
def test_a_better_score_lowers_neither_limit(env_id, top, data):
    scores = data.draw(st.lists(st.integers(0, top), min_size=10, max_size=30))
    better = [data.draw(st.integers(scores[0], top)), *scores[1:]]
    before, after = interval(scores, env_id), interval(better, env_id)
    if env_id == UNBOUNDED:
        assume(len(set(scores)) > 1 and len(set(better)) > 1)  # Or it has no interval.
    assert 0 <= before[0] <= np.mean(scores) <= before[1] <= top
    assert after[0] >= before[0] - 1e-9 and after[1] >= before[1] - 1e-9


@pytest.mark.parametrize("games", [5, 20, 100])
def test_it_covers_all_or_nothing_scores_at_every_win_rate(games):
    wins = np.arange(games + 1)
    low, high = np.array([interval([8] * n + [0] * (games - n), SPIDER) for n in wins]).T / 8
    rates = np.linspace(0, 1, 1001)[:, None]
    covered = scipy.stats.binom.pmf(wins, games, rates) * ((low <= rates) & (rates <= high))
    assert covered.sum(axis=1).min() > 0.945


def population(name):
    rng, size = np.random.default_rng(0), 10_000
    strong = rng.normal(400, 38, size).round()
    return {
        "mostly won": rng.choice([0, 1, 3, 5, 8], size, p=[0.02, 0.02, 0.02, 0.01, 0.93]),
        "mostly lost": rng.choice([0, 1, 2, 8], size, p=[0.8, 0.1, 0.05, 0.05]),
        "strong": strong,
        "skewed": rng.gamma(13, 8.3, size).round(),
        "often unfinished": strong * (rng.random(size) > 0.1),
    }[name]


@pytest.mark.parametrize("games", [10, 100])
@pytest.mark.parametrize(
    ("env_id", "name", "coverage"),
    [
        (SPIDER, "mostly won", 0.95),
        (SPIDER, "mostly lost", 0.95),
        (POKER, "strong", 0.95),
        (POKER, "skewed", 0.95),
        (POKER, "often unfinished", 0.93),
        (UNBOUNDED, "skewed", 0.92),
    ],
)
def test_its_coverage_by_simulation(env_id, name, coverage, games):
    scores = population(name)
    samples = np.random.default_rng(1).choice(scores, (300, games))
    low, high = np.array([interval(sample, env_id) for sample in samples]).T
    assert np.mean((low <= scores.mean()) & (scores.mean() <= high)) >= coverage


@pytest.mark.parametrize("name", ["strong", "skewed"])
@pytest.mark.parametrize(("games", "ratio"), [(100, 1.5), (1000, 1.15)])
def test_poker_slides_is_little_wider_than_students(name, games, ratio):
    scores = population(name)[:games]
    students = scipy.stats.ttest_1samp(scores, 0).confidence_interval()
    assert np.ptp(interval(scores, POKER)) < ratio * np.ptp(students)


def test_a_billion_games_give_the_usual_interval():
    low, high = mean_interval(Counter({0: 5 * 10**8, 8: 5 * 10**8}), (0, 8))
    assert (4 - low, high - 4) == pytest.approx([1.96 * 4 / 10**4.5] * 2, rel=1e-3)


def test_without_bounds_it_takes_ten_games_that_are_not_all_alike(monkeypatch):
    monkeypatch.delitem(DESCRIPTIONS, POKER)
    assert evaluate(lambda observation, mask: 79, POKER, 10).mean_score_ci is None
    assert evaluate("random", POKER, 9).mean_score_ci is None
    result = evaluate("random", POKER, 10)
    assert 0 < result.mean_score_ci[0] < result.mean_score < result.mean_score_ci[1]
