"""Results less their luck, as a control variate: the mean stays, and the variance falls."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from solitaire_agents.evaluation import intervals
from solitaire_agents.evaluation.intervals import Interval
from solitaire_agents.records.lines import GameRecord, Header
from solitaire_agents.registry.analysts import scale_of
from solitaire_agents.registry.descriptions import description_of

Values = NDArray[np.float64]
MIN_GAMES_TO_FIT = 10
SUSPICIOUS = 0.001  # A p-value of the mean luck.


class Estimate(NamedTuple):
    """Of the mean result."""

    mean: float
    interval: Interval | None
    values: Values  # One a game.
    coefficient: float  # The mean share of the luck that is taken out.


def coefficients(results: Values, lucks: Values) -> Values:
    """For each game, the slope of the result on the luck in all the other games, from 0 to 1.

    The values are the planner's, and a weaker player makes less of the same luck. A slope that a
    game had a part in would bias its result.
    """
    games = len(results)
    if games < MIN_GAMES_TO_FIT:
        return np.ones(games)
    results, lucks = results - results.mean(), lucks - lucks.mean()
    own_share = games / (games - 1)
    covariances = results @ lucks - own_share * results * lucks
    variances = lucks @ lucks - own_share * lucks**2
    return np.clip(covariances / np.maximum(variances, 1e-12), 0, 1).round(9)


def counts_as_luck(header: Header, game: GameRecord) -> bool:
    """A player who has seen a hidden card, or taken a move back, chooses their own luck."""
    return not (header.open_cards or game.assisted)


def warnings_of(header: Header, games: list[GameRecord], lucks: Values) -> list[str]:
    counted = lucks[[counts_as_luck(header, game) for game in games]]
    warnings = []
    if header.open_cards:
        warnings.append("The cards were open, so no luck is taken out.")
    elif len(counted) < len(games):
        warnings.append(f"No luck is taken out of assisted games: {len(games) - len(counted):,}.")
    if len(counted) >= MIN_GAMES_TO_FIT and p_of_zero_mean(counted) < SUSPICIOUS:
        warnings.append(
            "The mean luck is far from zero, so the adjusted result is biased: the games may have "
            "been picked, or the player may have known hidden cards."
        )
    return warnings


def p_of_zero_mean(values: Values) -> float:
    """By Student's two-sided test. Values that do not vary are no evidence."""
    return float(scipy.stats.ttest_1samp(values, 0).pvalue) if np.ptp(values) > 1e-12 else 1.0


def bounds_of(env_id: str) -> tuple[tuple[int, int] | None, tuple[int, int] | None]:
    """Of a result, and the reach, as `intervals.mean_interval` takes them."""
    game = description_of(env_id)
    return ((0, 1), None) if scale_of(env_id).measure == "win" else (game.scores, game.score_reach)


def plain_estimate(env_id: str, results: Values) -> Estimate:
    """With the interval that `evaluate` gives."""
    if scale_of(env_id).measure == "win":
        interval: Interval | None = intervals.rate_interval(int(results.sum()), len(results))
    else:
        interval = intervals.mean_interval(Counter(results.tolist()), *bounds_of(env_id))
    return Estimate(float(results.mean()), interval, results, 0.0)


def adjusted_estimate(env_id: str, results: Values, lucks: Values) -> Estimate:
    """The plain estimate, where taking the luck out would not narrow the interval."""
    plain, shares = plain_estimate(env_id, results), coefficients(results, lucks)
    if not (shares * lucks).any():
        return plain
    values, (bounds, reach) = results - shares * lucks, bounds_of(env_id)
    interval = intervals.mean_interval(Counter(values.tolist()), bounds, reach)
    if len(values) == 1:  # One game's adjusted result is worth knowing, and may be off the scale.
        return Estimate(float(values[0]), None, values, 1.0)
    if not is_narrower(interval, plain.interval):
        return plain
    assert interval is not None
    mean, low, high = np.clip([values.mean(), *interval], *bounds or (-np.inf, np.inf)).tolist()
    return Estimate(mean, (low, high), values, float(shares.mean()))


def is_narrower(interval: Interval | None, other: Interval | None) -> bool:
    if interval is None or other is None:
        return False
    return interval[1] - interval[0] < other[1] - other[0]
