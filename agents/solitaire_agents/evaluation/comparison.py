"""Two records side by side, deal by deal."""

import dataclasses
import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from solitaire_agents.evaluation import intervals
from solitaire_agents.evaluation.intervals import Interval
from solitaire_agents.evaluation.outcomes import Outcomes, names_a_baseline, shipped_outcomes
from solitaire_agents.records.coverage import Coverage, DealSpan, GameCounter
from solitaire_agents.records.files import FilePath, read_header
from solitaire_agents.records.lines import GameRecord, Header, differences
from solitaire_agents.records.referee import verified_games
from solitaire_agents.registry.descriptions import GameDescription, description_of
from solitaire_envs.errors import InputError

TWO_NETWORKS = (
    "This compares these two networks, not the methods that trained them: another seed of either "
    "could reverse it. To compare methods, train several seeds of each with solitaire experiment."
)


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
    coverage: Coverage  # Of the whole record.
    shipped: bool = False  # A built-in agent's shipped results, which have no actions to verify.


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
    """Two records on the deals that both hold.

    Attributes:
        rules: the env id and the arguments that the records share.
        games: how many games are paired.
        a: the first record's player, its `unpaired` and `assisted` games, its `coverage`, and
            whether it stands for `shipped` results.
        b: the second's.
        win_rate: `a`, `b`, their `difference` with its `difference_ci`, the games in which each
            was better (`a_better`, `b_better`), and the `p_value` of that split.
        mean_score: the same for the scores.
        deals: the paired games on each set of deals.
        decks: the paired games on given decks.
        warnings: a sentence for each conclusion that the figures do not support.
        adjusted: from `compare_adjusted`, the same as `win_rate` for results less their luck.
    """

    rules: dict[str, Any]
    games: int
    a: Side
    b: Side
    win_rate: Difference
    mean_score: Difference
    deals: dict[str, DealSpan] = dataclasses.field(default_factory=dict)
    decks: int = 0
    warnings: list[str] = dataclasses.field(default_factory=list)
    adjusted: Difference | None = None


def compare(a: FilePath, b: FilePath) -> Comparison:
    """Verify two records, and compare them on the deals that both hold.

    They must have the same rules. A result that does not follow from its actions raises
    `records.VerificationError`. One of the two may be the name of a built-in agent, which stands
    for its shipped results on the first 1,000 test deals.
    """
    shipped_a, shipped_b = _shipped(a, b), _shipped(b, a)
    header_a = shipped_a.header if shipped_a else _header_of(a)
    header_b = shipped_b.header if shipped_b else _header_of(b)
    if header_a.open_cards != header_b.open_cards:
        opened, fair = (a, b) if header_a.open_cards else (b, a)
        raise InputError(
            f"{opened} was made with open cards and {fair} without, and the two are never mixed; "
            "evaluate both with --open-cards, under which a fair agent plays as usual"
        )
    if changed := differences(header_a.rules, header_b.rules):
        raise InputError(f"{a} and {b} were made under different rules: {changed}")
    all_a, all_b = _games_by_start(a, shipped_a), _games_by_start(b, shipped_b)
    shared = [start for start in all_a if start in all_b]
    if not shared:
        why = (
            ": shipped results are of the first 1,000 test deals" if shipped_a or shipped_b else ""
        )
        raise InputError(f"{a} and {b} have no deal in common{why}")
    of_a, of_b = [all_a[start] for start in shared], [all_b[start] for start in shared]
    paired = _coverage(header_a, of_a)
    game = description_of(header_a.env_id)
    return Comparison(
        rules=header_a.rules,
        games=len(shared),
        a=_side(header_a, of_a, list(all_a.values()), shipped_a is not None),
        b=_side(header_b, of_b, list(all_b.values()), shipped_b is not None),
        win_rate=_win_difference([x.won for x in of_a], [x.won for x in of_b]),
        mean_score=_score_difference([x.score for x in of_a], [x.score for x in of_b], game),
        deals=paired.deals,
        decks=paired.decks,
        warnings=[TWO_NETWORKS] if _is_trained(header_a) and _is_trained(header_b) else [],
    )


def _shipped(given: FilePath, other: FilePath) -> Outcomes | None:
    """The results that `given` stands for in the other record's game, or `None` for a record."""
    if not names_a_baseline(given):
        return None
    if names_a_baseline(other):
        raise InputError(
            f"{given} and {other} are both agents: give a record, which names the game"
        )
    return shipped_outcomes(os.fspath(given), _header_of(other).env_id)


def _header_of(path: FilePath) -> Header:
    if Path(path).is_dir():
        raise InputError(
            f"{path} is a folder, not a record. To compare two trained networks, record each with "
            "solitaire eval --out; to compare their methods, use solitaire experiment"
        )
    return read_header(path)


def _is_trained(header: Header) -> bool:
    """Whether the player has the digest of a weights file. A planner's is part of the planner."""
    has_weights = re.fullmatch("[0-9a-f]{16}", header.agent_digest or "") is not None
    return has_weights and header.agent not in description_of(header.env_id).agents


def _games_by_start(path: FilePath, shipped: Outcomes | None) -> dict[object, GameRecord]:
    """The verified games, by deal or deck, without their actions."""
    if shipped:
        return {game.deal: game for game in shipped.games()}
    games: dict[object, GameRecord] = {}
    for place, game in verified_games(path):
        start = game.deal if game.deck is None else game.deck
        if start in games:
            raise InputError(f"{place} repeats {game.label}, so the games cannot be paired")
        games[start] = dataclasses.replace(game, actions=[])
    if not games:
        raise InputError(f"{path} has no games, so there is nothing to compare")
    return games


def _coverage(header: Header, games: list[GameRecord]) -> Coverage:
    counter = GameCounter(header)
    for game in games:
        counter.add(game)
    return counter.coverage()


def _side(header: Header, paired: list[GameRecord], games: list[GameRecord], shipped: bool) -> Side:
    return Side(
        agent=header.agent,
        agent_kwargs=header.agent_kwargs,
        agent_note=header.agent_note,
        env_kwargs=header.env_kwargs,
        seed=header.seed,
        unpaired=len(games) - len(paired),
        assisted=sum(game.assisted for game in paired),
        coverage=_coverage(header, games),
        shipped=shipped,
    )


def _win_difference(a: list[int], b: list[int]) -> Difference:
    gaps = _gaps(a, b)
    return _difference(a, b, intervals.rate_difference_interval(gaps[1], gaps[-1], len(a)))


def _score_difference(a: list[int], b: list[int], game: GameDescription) -> Difference:
    return _difference(a, b, intervals.gap_interval(_gaps(a, b), game.scores, game.score_reach))


def _gaps(a: list[int], b: list[int]) -> Counter[int]:
    return Counter(one - other for one, other in zip(a, b, strict=True))


def _difference(a: list[int], b: list[int], interval: Interval | None) -> Difference:
    gaps = _gaps(a, b)
    a_better = sum(count for gap, count in gaps.items() if gap > 0)
    b_better = sum(count for gap, count in gaps.items() if gap < 0)
    return Difference(
        a=sum(a) / len(a),
        b=sum(b) / len(b),
        difference=intervals.mean(gaps),
        difference_ci=interval,
        a_better=a_better,
        b_better=b_better,
        p_value=intervals.sign_test(a_better, b_better),
    )
