"""95% confidence intervals and exact tests. They take counts, which stay small as games grow."""

import math
from collections import Counter
from typing import Any

import numpy as np
import scipy  # Loads `scipy.stats` on first use, which takes a second.
from numpy.typing import NDArray

CONFIDENCE = 0.95
# Without bounds, an interval lies inside the sample, and a smaller one too often misses the mean.
MIN_UNBOUNDED_SIZE = 10

Interval = tuple[float, float]


def mean(values: Counter[Any]) -> float:
    return sum(value * count for value, count in values.items()) / values.total()


def mean_interval(
    values: Counter[Any],
    bounds: tuple[int, int] | None,
    reach: tuple[int, int] | None = None,
    confidence: float = CONFIDENCE,
) -> Interval | None:
    """Owen's empirical likelihood interval, with one value added to stand for those not seen.

    For the lower limit that value is the lower of the `bounds`, but at most `reach[0]` below the
    sample; likewise above. Without bounds it is the sample's own extreme. Each limit is a weighted
    mean, so it stays on the scale and never falls when a value rises.
    """
    lowest, highest = min(values), max(values)
    if values.total() < (MIN_UNBOUNDED_SIZE if bounds is None else 2):
        return None
    if bounds is None and lowest == highest:
        return None
    floor, ceiling = bounds or (lowest, highest)
    if reach is not None:
        floor, ceiling = max(floor, lowest - reach[0]), min(ceiling, highest + reach[1])
    floor, ceiling = min(floor, lowest), max(ceiling, highest)  # A game may misstate its bounds.
    seen, counts = np.array(sorted(values.items()), np.float64).T
    low = floor + _lower_limit(seen - floor, counts, confidence)
    return low, ceiling - _lower_limit(ceiling - seen, counts, confidence)


def gap_interval(
    gaps: Counter[Any],
    bounds: tuple[int, int] | None,
    reach: tuple[int, int] | None = None,
    confidence: float = CONFIDENCE,
) -> Interval | None:
    """`mean_interval` for the differences between two values that each have those bounds."""
    span = bounds and (bounds[0] - bounds[1], bounds[1] - bounds[0])
    return mean_interval(gaps, span, reach and (max(reach), max(reach)), confidence)


def _lower_limit(
    values: NDArray[np.float64], counts: NDArray[np.float64], confidence: float
) -> float:
    """The least mean of these values, none negative, and one 0, under weights that stay likely."""
    if not values.any():
        return 0.0
    values, counts = np.append(values, 0), np.append(counts, 1)
    max_deviance = scipy.stats.chi2.ppf(confidence, 1)

    def weights(log_offset: float) -> NDArray[np.float64]:
        """The likeliest weights for any one mean have this form; a small offset gives a low one."""
        unscaled = counts / (values + math.exp(log_offset))
        return unscaled / unscaled.sum()

    def excess_deviance(log_offset: float) -> float:
        return -2 * counts @ np.log(weights(log_offset) * counts.sum() / counts) - max_deviance

    return float(weights(scipy.optimize.brentq(excess_deviance, -50, 50)) @ values)


def rate_interval(wins: int, games: int) -> Interval:
    """Wilson's interval."""
    low, high = scipy.stats.binomtest(wins, games).proportion_ci(CONFIDENCE, method="wilson")
    return float(low), float(high)


def rate_difference_interval(only_a: int, only_b: int, games: int) -> Interval:
    """Bonett and Price's interval for paired rates, which holds when few games differ, or none."""
    a, b = (only_a + 1) / (games + 2), (only_b + 1) / (games + 2)
    error = math.sqrt((a + b - (a - b) ** 2) / (games + 2))
    low, high = scipy.stats.norm.interval(CONFIDENCE, a - b, error)
    return max(float(low), -1.0), min(float(high), 1.0)


def sign_test(for_a: int, for_b: int) -> float:
    """The exact two-sided p-value of a split of the games that differ. On wins it is McNemar's."""
    return float(scipy.stats.binomtest(for_a, for_a + for_b).pvalue) if for_a + for_b else 1.0
