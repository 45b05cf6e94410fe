"""The report's statistics on simulated studies, whose truth is known."""

import itertools

import numpy as np
import pytest
import scipy

from solitaire_agents.evaluation.intervals import rate_interval
from solitaire_agents.experiments import statistics

DEALS = 200
WINS, POINTS = ((0, 1), None), ((0, 1000), (100, 50))
# A game is won if these add up to more than 0: a level, and the luck of its seed, of its deal and
# of its own. Each luck is normal, with this standard deviation, and the game's own has 1.
WORLDS = {
    "seeds decide": (0.3, 0.6, 0.1),
    "deals decide": (0.5, 0.0, 3.0),
    "both": (1.0, 0.15, 1.5),
    "neither": (0.0, 0.0, 0.0),
    "rare wins": (-4.5, 0.2, 1.5),
}


def latent(rng, world, seeds=3, variants=1):
    level, of_seed, of_deal = WORLDS[world]
    luck = of_seed * rng.normal(size=(variants, seeds, 1)) + of_deal * rng.normal(size=DEALS)
    return level + luck + rng.normal(size=luck.shape)


def wins(rng, world, **shape):
    return (latent(rng, world, **shape) > 0).astype(np.int64)


def points(rng, world, **shape):
    return np.rint(200 + 20 * latent(rng, world, **shape)).astype(np.int64)


def win_rate(world):
    level, *luck = WORLDS[world]
    return scipy.stats.norm.cdf(level / np.linalg.norm([1, *luck]))


def coverage(intervals, truth):
    return np.mean([low <= truth <= high for low, high in intervals])


@pytest.mark.parametrize("world", WORLDS)
def test_the_intervals_of_three_seeds_hold_the_truth(world):
    rng = np.random.default_rng(0)
    of_wins = [statistics.mean_interval(wins(rng, world)[0], *WINS) for _ in range(1000)]
    of_points = [statistics.mean_interval(points(rng, world)[0], *POINTS) for _ in range(500)]
    # 95%, less the simulation's own error.
    assert coverage(of_wins, win_rate(world)) >= 0.93
    assert coverage(of_points, 200 + 20 * WORLDS[world][0]) >= 0.93


@pytest.mark.parametrize("world", ["seeds decide", "deals decide"])
def test_an_interval_that_forgets_either_luck_fails_there_and_ours_is_not_much_too_wide(world):
    rng = np.random.default_rng(0)
    studies = [wins(rng, world)[0] for _ in range(200)]
    if world == "seeds decide":
        forgetful = [rate_interval(int(games.sum()), games.size) for games in studies]
    else:
        margins = [statistics.seed_margin(games.mean(axis=1)) for games in studies]
        forgetful = [(g.mean() - m, g.mean() + m) for g, m in zip(studies, margins, strict=True)]
    assert coverage(forgetful, win_rate(world)) < 0.8
    # With its spread known, the interval would be 3.92 of these wide; from three seeds, 7.6.
    error = np.std([games.mean() for games in studies])
    assert np.mean([np.ptp(statistics.mean_interval(g, *WINS)) for g in studies]) < 8.5 * error


@pytest.mark.parametrize("world", ["seeds decide", "deals decide", "both", "neither"])
@pytest.mark.parametrize(("games", "scale"), [(wins, WINS), (points, POINTS)])
def test_equal_variants_are_called_different_about_one_time_in_twenty_and_no_more(
    world, games, scale
):
    rng = np.random.default_rng(0)
    called = [statistics.differ(*games(rng, world, variants=2), *scale, 1) for _ in range(1500)]
    assert 0.02 < np.mean(called) <= 0.05


def test_nor_more_often_among_many_variants_or_with_unequal_numbers_of_seeds():
    rng, among_five, unequal = np.random.default_rng(0), [], []
    for _ in range(400):
        variants = points(rng, "seeds decide", seeds=5, variants=5)
        pairs = itertools.combinations(variants[:, :3], 2)
        among_five.append(any(statistics.differ(a, b, *POINTS, 10) for a, b in pairs))
        unequal.append(statistics.differ(variants[0, :2], variants[1], *POINTS, 1))
    assert np.mean(among_five) <= 0.05 and np.mean(unequal) <= 0.05


@pytest.mark.parametrize("by_deal", [0, 60])
def test_a_real_difference_is_found_and_held_even_if_it_depends_on_the_deal(by_deal):
    rng, found = np.random.default_rng(0), []
    for _ in range(500):
        a, b = points(rng, "both", variants=2)
        gain = np.rint(rng.normal(25, by_deal, DEALS)).astype(np.int64)
        found.append(statistics.difference_interval(a + gain, b, *POINTS))
    assert coverage(found, 25) >= 0.93
    assert np.mean([low > 0 for low, _ in found]) > 0.9


def test_results_that_never_vary_leave_room_for_doubt_and_one_seed_has_no_interval():
    lost, won = np.zeros((3, 100), np.int64), np.ones((3, 100), np.int64)
    assert statistics.mean_interval(lost, *WINS) == pytest.approx((0, 0.045), abs=0.005)
    assert statistics.difference_interval(lost, lost, *WINS) == pytest.approx(
        (-0.045, 0.045), abs=0.005
    )
    assert statistics.differ(won, lost, *WINS, 1)
    assert statistics.mean_interval(won[:1], *WINS) is None
    assert not statistics.differ(won[:1], lost, *WINS, 1)


def test_the_interquartile_mean_and_the_chance_of_improvement_are_of_the_runs_means():
    a = np.array([[0, 0], [1, 3], [4, 4], [90, 110]])
    assert statistics.interquartile_mean(a) == 3
    # Of the eight pairs, a wins five and ties one.
    assert statistics.probability_of_improvement(a, np.array([[1, 1], [2, 2]])) == 5.5 / 8
