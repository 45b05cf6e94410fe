"""Two records side by side, deal by deal."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

from solitaire_agents.evaluation import intervals
from solitaire_agents.evaluation.intervals import Interval
from solitaire_agents.records.files import FilePath, placed_games, read_header
from solitaire_agents.records.lines import Header, differences
from solitaire_envs.errors import InputError


@dataclass(frozen=True)
class Side:
    """One record's player, and those of its games that a reader should know about."""

    agent: str
    agent_kwargs: dict[str, Any]
    agent_note: str
    env_kwargs: dict[str, Any]
    seed: int
    unpaired: int  # Games that the other record lacks; they are left out.
    assisted: int  # Among the paired games.


@dataclass(frozen=True)
class Difference:
    """One measure over the paired games."""

    a: float
    b: float
    difference: float  # A minus B.
    difference_ci: Interval | None  # At 95%.
    a_better: int
    b_better: int
    p_value: float  # Exact and two-sided, of `a_better` against `b_better`.


@dataclass(frozen=True)
class Comparison:
    rules: dict[str, Any]
    games: int
    a: Side
    b: Side
    win_rate: Difference
    mean_score: Difference


class _Outcome(NamedTuple):
    won: bool
    score: int
    assisted: bool


def compare(a: FilePath, b: FilePath) -> Comparison:
    """Compare two records on the deals that both hold. They must have the same rules."""
    header_a, header_b = read_header(a), read_header(b)
    if changed := differences(header_a.rules, header_b.rules):
        raise InputError(f"{a} and {b} were made under different rules: {changed}")
    all_a, all_b = _outcomes(a), _outcomes(b)
    shared = all_a.keys() & all_b.keys()
    if not shared:
        raise InputError(f"{a} and {b} have no deal in common")
    of_a, of_b = [all_a[deal] for deal in shared], [all_b[deal] for deal in shared]
    return Comparison(
        rules=header_a.rules,
        games=len(shared),
        a=_side(header_a, of_a, len(all_a)),
        b=_side(header_b, of_b, len(all_b)),
        win_rate=_difference([x.won for x in of_a], [x.won for x in of_b], is_rate=True),
        mean_score=_difference([x.score for x in of_a], [x.score for x in of_b], is_rate=False),
    )


def _outcomes(path: FilePath) -> dict[object, _Outcome]:
    outcomes: dict[object, _Outcome] = {}
    for place, game in placed_games(path):
        start = game.deal if game.deck is None else game.deck
        if start in outcomes:
            raise InputError(f"{place} repeats {game.label}, so the games cannot be paired")
        outcomes[start] = _Outcome(game.won, game.score, game.assisted)
    return outcomes


def _side(header: Header, paired: list[_Outcome], games: int) -> Side:
    unpaired, assisted = games - len(paired), sum(outcome.assisted for outcome in paired)
    return Side(
        header.agent,
        header.agent_kwargs,
        header.agent_note,
        header.env_kwargs,
        header.seed,
        unpaired,
        assisted,
    )


def _difference(a: list[int], b: list[int], is_rate: bool) -> Difference:
    gaps = Counter(one - other for one, other in zip(a, b, strict=True))
    a_better = sum(count for gap, count in gaps.items() if gap > 0)
    b_better = sum(count for gap, count in gaps.items() if gap < 0)
    interval = (
        intervals.rate_difference_interval(a_better, b_better, len(a))
        if is_rate
        else intervals.mean_interval(gaps)
    )
    p_value = intervals.sign_test(a_better, b_better)
    return Difference(
        sum(a) / len(a),
        sum(b) / len(b),
        intervals.mean(gaps),
        interval,
        a_better,
        b_better,
        p_value,
    )
