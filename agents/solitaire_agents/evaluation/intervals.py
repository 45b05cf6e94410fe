"""95% confidence intervals and exact tests. They take counts, which stay small as games grow."""

import math
from collections import Counter

import scipy  # Loads `scipy.stats` on first use, which takes a second.

CONFIDENCE = 0.95

Interval = tuple[float, float]


def mean(values: Counter[int]) -> float:
    return sum(value * count for value, count in values.items()) / values.total()


def mean_interval(values: Counter[int], bounds: tuple[int, int] | None) -> Interval | None:
    """Student's t interval; one value has none.

    Equal values say nothing of the spread. Their interval is where the mean would lie if as many
    values as could have gone unseen were at one of the `bounds`; without bounds they have none.
    """
    size, centre = values.total(), mean(values)
    if size < 2:
        return None
    if len(values) == 1:
        if bounds is None:
            return None
        unseen = 1 - ((1 - CONFIDENCE) / 2) ** (1 / size)  # Clopper and Pearson's, for 0 of size.
        return centre - unseen * (centre - bounds[0]), centre + unseen * (bounds[1] - centre)
    squares = math.fsum(count * (value - centre) ** 2 for value, count in values.items())
    error = math.sqrt(squares / (size - 1) / size)
    low, high = scipy.stats.t.interval(CONFIDENCE, size - 1)
    return centre + float(low) * error, centre + float(high) * error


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
