"""`review`: where a record's player lost value, and its result with the luck taken out."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from solitaire_agents.analysis import luck
from solitaire_agents.analysis.games import GameReview, Reviewer
from solitaire_agents.analysis.work import Progress, effort_for, for_each_game
from solitaire_agents.evaluation.intervals import Interval, mean_interval
from solitaire_agents.records.files import FilePath, read_header
from solitaire_agents.records.lines import GameRecord, Header
from solitaire_agents.records.referee import verified_games
from solitaire_agents.registry.analysts import scale_of
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import whole_number

MAX_GAMES = 100_000


@dataclass(frozen=True)
class Stage:
    """One part of the game. Each figure is a mean over all games, those that ended before too.

    Attributes:
        name: such as `"After deal 2"`.
        decisions: how many a game had there.
        mistakes: how many of them lost at least `Scale.mistake`.
        loss: the sum of their losses.
        luck: the sum of the luck of their cards.
    """

    name: str
    decisions: float
    mistakes: float
    loss: float
    luck: float


@dataclass(frozen=True)
class Review:
    """Values are chances of a win in Spider and points in Poker Slide. Intervals are at 95%.

    Attributes:
        header: the record's.
        effort: the analyst's.
        result: the win rate or the mean score.
        result_ci: its interval, as `evaluate` gives it.
        adjusted: the same with the luck taken out.
        adjusted_ci: its interval, which is never the wider one.
        coefficient: the share of the luck that is taken out.
        luck_per_game: the mean luck, which for a fair player is 0 within chance.
        luck_per_game_ci: its interval; `None` for one game.
        loss_per_game: the mean of all that a game's decisions lost, or that it forfeited.
        loss_per_game_ci: its interval; `None` for one game.
        loss_per_decision: the mean over the games of that loss divided by their decisions.
        loss_per_decision_ci: its interval; `None` for under ten games.
        stages: a `Stage` for each part of the game.
        warnings: a sentence for each reason to read the figures with care.
        games: a `GameReview` for each game.
        first_game: the number of the first of them in the record, from 1.
    """

    header: Header
    effort: float
    result: float
    result_ci: Interval | None
    adjusted: float
    adjusted_ci: Interval | None
    coefficient: float
    luck_per_game: float
    luck_per_game_ci: Interval | None
    loss_per_game: float
    loss_per_game_ci: Interval | None
    loss_per_decision: float
    loss_per_decision_ci: Interval | None
    stages: list[Stage]
    warnings: list[str]
    games: list[GameReview] = field(repr=False)
    first_game: int = 1

    def page(self, index: int = 0) -> str:
        """A self-contained HTML page of `games[index]`, which a notebook shows as a page."""
        from solitaire_agents.analysis.page import page_of  # Loads numba.

        return page_of(self.header, self.games[index], self.effort)


def review(
    path: FilePath,
    deal: int | None = None,
    *,
    game: int | None = None,
    effort: float | None = None,
    jobs: int = 1,
    progress: Progress | None = None,
) -> Review:
    """Verify a record, and value every decision and every new card of its games.

    Args:
        path: a record of at most 100,000 games.
        deal: review only the first game of this deal.
        game: review only the record's game of this number, from 1.
        effort: as for `analyse`; 0.1 in Spider and 8 in Poker Slide unless given.
        jobs: how many processes work; -1 for one a core.
        progress: called with the games done and their total.
    """
    header = read_header(path)
    effort = effort_for(header.env_id, effort)
    chosen = chosen_games(path, deal, game)
    games = [(header, one) for one in chosen.values()]
    reviews = for_each_game(Reviewer.review, games, effort, jobs, progress)
    return replace(summary_of(header, reviews, effort), first_game=min(chosen))


def chosen_games(path: FilePath, deal: int | None, number: int | None) -> dict[int, GameRecord]:
    """The verified games, by their numbers from 1."""
    if deal is not None and number is not None:
        raise InputError("give either a deal or the number of a game, not both")
    deal = None if deal is None else whole_number("deal", deal, 0)
    number = None if number is None else whole_number("game", number, 1)
    games: dict[int, GameRecord] = {}
    for _, game in verified_games(path):
        games[len(games) + 1] = game
        if len(games) == number or (deal is not None and game.deal == deal):
            return {len(games): game}
        if len(games) > MAX_GAMES:
            raise InputError(f"{path} has over {MAX_GAMES:,} games, the limit for a review")
    if deal is not None:
        raise InputError(f"{path} has no game of deal {deal}")
    if number is not None or not games:
        raise InputError(f"{path} has no game {number or 1}: it holds {len(games)}")
    return games


def summary_of(header: Header, games: list[GameReview], effort: float) -> Review:
    results, lucks, losses = np.array([(one.result, one.luck, one.loss) for one in games]).T
    played, rates = [one.game for one in games], [one.loss_per_decision for one in games]
    plain = luck.plain_estimate(header.env_id, results)
    adjusted = luck.estimate_of(header, played, lucks)
    return Review(
        header=header,
        effort=effort,
        result=plain.mean,
        result_ci=plain.interval,
        adjusted=adjusted.mean,
        adjusted_ci=adjusted.interval,
        coefficient=adjusted.coefficient,
        luck_per_game=float(lucks.mean()),
        luck_per_game_ci=luck.gap_interval(header.env_id, lucks),
        loss_per_game=float(losses.mean()),
        loss_per_game_ci=luck.mean_interval(header.env_id, losses),
        loss_per_decision=float(np.mean(rates)),
        loss_per_decision_ci=mean_interval(Counter(rates), None),
        stages=_stages(header.env_id, games),
        warnings=luck.warnings_of(header, played, lucks),
        games=games,
    )


def _stages(env_id: str, games: list[GameReview]) -> list[Stage]:
    names = scale_of(env_id).stages
    totals = np.zeros((len(names), 4))
    for decision in (decision for game in games for decision in game.decisions):
        totals[decision.stage] += 1, decision.better is not None, decision.loss, decision.luck or 0
    return [
        Stage(name, *row) for name, row in zip(names, (totals / len(games)).tolist(), strict=True)
    ]
