"""Statistics of results that have a row for each training seed and a column for each deal.

Both are random samples, and every run plays the same deals. So an interval joins two margins, one
for the seeds and one for the deals, as the root of their summed squares. Each keeps its own degrees
of freedom, which a bootstrap does not: over three seeds, that is far too narrow.
"""

import math
from collections import Counter

import numpy as np
import scipy
from numpy.typing import NDArray

from solitaire_agents.evaluation import intervals
from solitaire_agents.evaluation.intervals import CONFIDENCE, Interval

Results = NDArray[np.int64]
Bounds = tuple[int, int] | None


def seed_margin(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Half of Student's interval for the mean over the first axis, which has a row a seed."""
    return _t(len(values) - 1) * values.std(axis=0, ddof=1) / math.sqrt(len(values))


def mean_interval(results: Results, bounds: Bounds, reach: Bounds = None) -> Interval | None:
    """For the mean of a new seed on a new deal. One seed shows nothing of the luck of training."""
    if len(results) < 2:
        return None
    of_deals = intervals.mean_interval(Counter(results.mean(axis=0).tolist()), bounds, reach)
    if of_deals is None:
        return None
    mean, margin = float(results.mean()), float(seed_margin(results.mean(axis=1)))
    below, above = (math.hypot(end - mean, margin) for end in of_deals)
    lowest, highest = bounds or (-math.inf, math.inf)
    return float(max(mean - below, min(lowest, mean))), float(min(mean + above, max(highest, mean)))


def difference_interval(
    a: Results, b: Results, bounds: Bounds, reach: Bounds = None, confidence: float = CONFIDENCE
) -> Interval | None:
    """For the mean of `a` less that of `b`, from independent seeds on the same deals."""
    fewest, deals = min(len(a), len(b)), a.shape[1]
    if fewest < 2 or deals < 2:
        return None
    # Welch's. With unequal numbers of seeds it trusts the smaller side too much, hence the cap.
    variances = [each.mean(axis=1).var(ddof=1) / len(each) for each in (a, b)]
    squares = variances[0] ** 2 / (len(a) - 1) + variances[1] ** 2 / (len(b) - 1)
    freedom = min(sum(variances) ** 2 / squares, 2 * (fewest - 1)) if squares else 1
    of_seeds = _t(freedom, confidence) * math.sqrt(sum(variances))
    # Deals that suit one variant more than the other. The seeds' margin has the rest of the noise.
    gaps = a.mean(axis=0) - b.mean(axis=0)
    by_deal = gaps.var(ddof=1) - sum(_residual_variance(each) / len(each) for each in (a, b))
    of_deals = _t(deals - 1, confidence) * math.sqrt(max(by_deal, 0) / deals)
    if not math.isclose(margin := math.hypot(of_seeds, of_deals), 0, abs_tol=1e-9):
        return float(gaps.mean() - margin), float(gaps.mean() + margin)
    # Nothing varies, as when neither ever wins. That is no proof that nothing could.
    of_a, of_b = mean_interval(a, bounds, reach), mean_interval(b, bounds, reach)
    return (of_a[0] - of_b[1], of_a[1] - of_b[0]) if of_a and of_b else None


def differ(a: Results, b: Results, bounds: Bounds, reach: Bounds, pairs: int) -> bool:
    """Among `pairs` pairs of equal variants, it is true of any at most 5% of the time."""
    interval = difference_interval(a, b, bounds, reach, 1 - (1 - CONFIDENCE) / pairs)
    return interval is not None and not interval[0] <= 0 <= interval[1]


def interquartile_mean(results: Results) -> float:
    """Of the runs' means."""
    return float(scipy.stats.trim_mean(results.mean(axis=1), 0.25))


def probability_of_improvement(a: Results, b: Results) -> float:
    """The share of the pairs of runs in which that of `a` has the higher mean; a tie is half."""
    test = scipy.stats.mannwhitneyu(a.mean(axis=1), b.mean(axis=1), method="asymptotic")
    return float(test.statistic) / (len(a) * len(b))


def _t(freedom: float, confidence: float = CONFIDENCE) -> float:
    return float(scipy.special.stdtrit(freedom, (1 + confidence) / 2))


def _residual_variance(results: Results) -> float:
    """What is left of a game's result after its seed's mean and its deal's."""
    centred = results - results.mean(axis=0)
    residuals = centred - centred.mean(axis=1, keepdims=True)
    return float((residuals**2).sum()) / ((len(results) - 1) * (results.shape[1] - 1))
