"""Results less their luck, as a control variate: the mean stays, and the variance falls."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.analysis.games import result_of
from solitaire_agents.evaluation import intervals
from solitaire_agents.evaluation.intervals import Interval
from solitaire_agents.records.lines import GameRecord, Header
from solitaire_agents.registry.analysts import scale_of
from solitaire_agents.registry.descriptions import description_of

Values = NDArray[np.float64]
Bounds = tuple[int, int] | None
WARNING_CONFIDENCE = 0.999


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
    others = len(results) - 1
    if others == 0:
        return np.zeros(1)
    # Nothing but wins has no slope, and is the play of someone who makes the most of their luck.
    only_wins = (results != 1).sum() - (results != 1) == 0
    results, lucks = results - results.mean(), lucks - lucks.mean()
    own_share = (others + 1) / others
    covariances = (results @ lucks - own_share * results * lucks).round(9)
    variances = np.maximum(lucks @ lucks - own_share * lucks**2, 1e-9)
    return np.where(only_wins, 1, np.clip(covariances / variances, 0, 1))


def _why_not_luck(header: Header, games: list[GameRecord]) -> str | None:
    """A player who has seen a hidden card chooses their own luck, and so which games are left."""
    if header.open_cards:
        return "The cards were open, so no luck is taken out."
    if any(game.assisted for game in games):
        return "An assisted game may have had an undo after a card, so no luck is taken out."
    return None


def warnings_of(header: Header, games: list[GameRecord], lucks: Values) -> list[str]:
    if reason := _why_not_luck(header, games):
        return [reason]
    low, high = gap_interval(header.env_id, lucks, WARNING_CONFIDENCE) or (0, 0)
    if low <= 0 <= high:
        return []
    return [
        "The mean luck is far from zero, so the adjusted result is biased: the games may have been "
        "picked, or the player may have known hidden cards."
    ]


def mean_interval(env_id: str, values: Values) -> Interval | None:
    """For values on the scale of a result."""
    return intervals.mean_interval(Counter(values.tolist()), *_bounds_of(env_id))


def gap_interval(
    env_id: str, gaps: Values, confidence: float = intervals.CONFIDENCE
) -> Interval | None:
    """For differences on that scale. It needs bounds: a rare loss can hold most bad luck."""
    return intervals.gap_interval(Counter(gaps.tolist()), *_bounds_of(env_id), confidence)


def _bounds_of(env_id: str) -> tuple[Bounds, Bounds]:
    """Of a result; and the reach."""
    game = description_of(env_id)
    return ((0, 1), None) if scale_of(env_id).measure == "win" else (game.scores, game.score_reach)


def plain_estimate(env_id: str, results: Values) -> Estimate:
    """With the interval that `evaluate` gives."""
    if scale_of(env_id).measure == "win":
        interval: Interval | None = intervals.rate_interval(int(results.sum()), len(results))
    else:
        interval = mean_interval(env_id, results)
    return Estimate(float(results.mean()), interval, results, 0.0)


def adjusted_estimate(env_id: str, results: Values, lucks: Values) -> Estimate:
    """Only the interval may fall back on the plain one: a mean chosen by its interval is biased."""
    plain, shares = plain_estimate(env_id, results), coefficients(results, lucks)
    if not (shares * lucks).any():
        return plain
    values = results - shares * lucks
    interval = narrower(mean_interval(env_id, values), plain.interval)
    if interval is None:
        return Estimate(float(values.mean()), None, values, float(shares.mean()))
    low, high = np.clip(interval, *_bounds_of(env_id)[0] or interval).tolist()
    mean = float(np.clip(values.mean(), low, high))
    return Estimate(mean, (low, high), values, float(shares.mean()))


def estimate_of(header: Header, games: list[GameRecord], lucks: Values) -> Estimate:
    """The adjusted estimate for these games, or the plain one if their luck does not count."""
    results = np.array([result_of(scale_of(header.env_id), game) for game in games])
    if _why_not_luck(header, games):
        return plain_estimate(header.env_id, results)
    return adjusted_estimate(header.env_id, results, lucks)


def narrower(adjusted: Interval | None, plain: Interval | None) -> Interval | None:
    if adjusted is None or plain is None:
        return plain
    return min(plain, adjusted, key=lambda interval: interval[1] - interval[0])
