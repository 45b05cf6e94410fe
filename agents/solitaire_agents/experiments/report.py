"""What a study comes to. It reads only the study's own files, so it needs no torch."""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from solitaire_agents.evaluation.intervals import Interval
from solitaire_agents.evaluation.outcomes import Outcomes
from solitaire_agents.experiments import statistics
from solitaire_agents.experiments.statistics import Results
from solitaire_agents.experiments.study import ITS_TRAINING_DEALS, Run, Study

WIN_BOUNDS = (0, 1)


class Games(NamedTuple):
    """A row for each run and a column for each deal."""

    scores: Results
    wins: Results


@dataclass(frozen=True)
class Figures:
    """Over a variant's finished runs. Without any, every figure is `None`."""

    games: int = 0  # Of each run.
    mean_score: float | None = None
    mean_score_ci: Interval | None = None
    mean_score_iqm: float | None = None
    win_rate: float | None = None
    win_rate_ci: Interval | None = None
    win_rate_iqm: float | None = None


@dataclass(frozen=True)
class RunResult:
    seed: int
    mean_score: float
    win_rate: float


@dataclass(frozen=True, kw_only=True)
class VariantResult(Figures):
    variant: str
    note: str = ""
    runs: list[RunResult]
    training_deals: Figures | None = None  # For a variant that trained on a limited set.


@dataclass(frozen=True)
class Pair:
    a: str
    b: str
    mean_score_difference: float  # A minus B.
    mean_score_difference_ci: Interval | None
    win_rate_difference: float
    win_rate_difference_ci: Interval | None
    probability_of_improvement: float  # That a run of A has a higher mean score than a run of B.
    different: bool  # In mean score, allowing for the number of pairs.


@dataclass(frozen=True)
class MissingRun:
    variant: str
    seed: int
    error: str | None  # `None` for a run that has not ended yet.


@dataclass(frozen=True)
class Report:
    env_id: str
    deals: str
    first_deal: int
    games: int
    variants: list[VariantResult]
    comparisons: list[Pair]
    missing: list[MissingRun]


def finished_runs(study: Study) -> dict[str, list[Run]]:
    """By variant, for those that have any."""
    finished = [run for run in study.runs() if study.is_finished(run)]
    runs = {name: [run for run in finished if run.variant == name] for name in study.variants}
    return {name: own for name, own in runs.items() if own}


def report_of(study: Study) -> Report:
    finished = finished_runs(study)
    games = {name: _games(runs, study.deals, study.games) for name, runs in finished.items()}
    variants = [
        _variant_result(study, finished[name], games[name])
        if name in finished
        else VariantResult(variant=name, runs=[])
        for name in study.variants
    ]
    pairs = [_pair(study, a, b, games) for a, b in itertools.combinations(games, 2)]
    missing = [
        MissingRun(run.variant, run.seed, run.error())
        for run in study.runs()
        if run not in finished.get(run.variant, [])
    ]
    return Report(
        study.env_id, study.deals, study.first_deal, study.games, variants, pairs, missing
    )


def _games(runs: list[Run], deals: str, count: int) -> Games:
    outcomes = [Outcomes.read(run.outcomes_file(deals)) for run in runs]
    scores = [each.scores[:count] for each in outcomes]
    return Games(np.array(scores), np.array([each.wins[:count] for each in outcomes], np.int64))


def _figures(study: Study, games: Games) -> Figures:
    return Figures(
        games=games.scores.shape[1],
        mean_score=float(games.scores.mean()),
        mean_score_ci=statistics.mean_interval(games.scores, study.scores, study.score_reach),
        mean_score_iqm=statistics.interquartile_mean(games.scores),
        win_rate=float(games.wins.mean()),
        win_rate_ci=statistics.mean_interval(games.wins, WIN_BOUNDS),
        win_rate_iqm=statistics.interquartile_mean(games.wins),
    )


def _variant_result(study: Study, runs: list[Run], games: Games) -> VariantResult:
    training, on_own_deals = runs[0].training(), None
    if training and (own := study.evaluations(training).get(ITS_TRAINING_DEALS)):
        on_own_deals = _figures(study, _games(runs, ITS_TRAINING_DEALS, own[1]))
    means = zip(runs, games.scores.mean(axis=1), games.wins.mean(axis=1), strict=True)
    return VariantResult(
        **vars(_figures(study, games)),
        variant=runs[0].variant,
        note=Outcomes.read(runs[0].outcomes_file(study.deals)).header_json["agent_note"],
        runs=[RunResult(run.seed, float(score), float(wins)) for run, score, wins in means],
        training_deals=on_own_deals,
    )


def _pair(study: Study, a: str, b: str, games: dict[str, Games]) -> Pair:
    scores, wins = zip(games[a], games[b], strict=True)
    bounds = study.scores, study.score_reach
    return Pair(
        a=a,
        b=b,
        mean_score_difference=float(scores[0].mean() - scores[1].mean()),
        mean_score_difference_ci=statistics.difference_interval(scores[0], scores[1], *bounds),
        win_rate_difference=float(wins[0].mean() - wins[1].mean()),
        win_rate_difference_ci=statistics.difference_interval(wins[0], wins[1], WIN_BOUNDS),
        probability_of_improvement=statistics.probability_of_improvement(*scores),
        different=statistics.differ(scores[0], scores[1], *bounds, math.comb(len(games), 2)),
    )
