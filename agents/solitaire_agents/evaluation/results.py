"""What an evaluation comes to."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from solitaire_agents.evaluation import intervals
from solitaire_agents.evaluation.intervals import Interval
from solitaire_agents.records.lines import UNFINISHED, GameRecord, Header
from solitaire_agents.registry.descriptions import description_of


@dataclass(frozen=True)
class Result:
    """An evaluation's settings and figures. Intervals are at 95%.

    Attributes:
        env_id: the id, without a module.
        env_kwargs: the env's arguments, with defaults filled in.
        agent: the agent's name.
        agent_kwargs: its keywords.
        agent_note: what a reader of its results should know.
        seed: the agent's seed.
        version: of this package.
        first_deal: the first deal number, or `None` for a given deck.
        games: how many games count.
        wins: how many of them were won.
        win_rate: wins over games.
        win_rate_ci: Wilson's interval.
        mean_score: the mean of the scores as they count.
        mean_score_ci: an empirical likelihood interval; `None` for too few games.
        truncated: the games that met the step limit.
        resumed: the games that the record already held.
        cpu_seconds: of playing the other games, summed over the workers.
        open_cards: whether the observations held the hidden cards.
        resumed_on_trust: whether those games count on the word of an agent with `trust_digest`.
        calls: how often a language model was asked; 0 for any other agent.
        refused_rate: the share of its replies that had no legal move; `None` without calls.
        forfeited: the truncated games that it gave up by too many such replies in a row.
    """

    env_id: str
    env_kwargs: dict[str, Any]
    agent: str
    agent_kwargs: dict[str, Any]
    agent_note: str
    seed: int
    version: str
    first_deal: int | None
    games: int
    wins: int
    win_rate: float
    win_rate_ci: Interval
    mean_score: float
    mean_score_ci: Interval | None
    truncated: int
    resumed: int
    cpu_seconds: float
    open_cards: bool = False
    resumed_on_trust: bool = field(default=False, compare=False)
    calls: int = 0
    refused_rate: float | None = None
    forfeited: int = 0


class Tally:
    """Counts of scores and endings."""

    def __init__(self) -> None:
        self.scores: Counter[int] = Counter()
        self.endings: Counter[str] = Counter()
        self.games = self.calls = self.refused = self.forfeited = 0

    def add(self, game: GameRecord) -> None:
        self.scores[game.score] += 1
        self.endings[game.end] += 1
        self.games += 1
        if usage := game.model_usage:
            self.calls += usage.calls
            self.refused += usage.refused
            self.forfeited += usage.forfeited

    def result(
        self,
        header: Header,
        first_deal: int | None,
        resumed: int,
        cpu_seconds: float,
        on_trust: bool,
    ) -> Result:
        wins = self.endings["won"]
        game = description_of(header.env_id)
        return Result(
            env_id=header.env_id,
            env_kwargs=header.env_kwargs,
            agent=header.agent,
            agent_kwargs=header.agent_kwargs,
            agent_note=header.agent_note,
            seed=header.seed,
            version=header.version,
            first_deal=first_deal,
            games=self.games,
            wins=wins,
            win_rate=wins / self.games,
            win_rate_ci=intervals.rate_interval(wins, self.games),
            mean_score=intervals.mean(self.scores),
            mean_score_ci=intervals.mean_interval(self.scores, game.scores, game.score_reach),
            truncated=sum(self.endings[end] for end in UNFINISHED),
            resumed=resumed,
            cpu_seconds=cpu_seconds,
            open_cards=header.open_cards,
            resumed_on_trust=on_trust,
            calls=self.calls,
            refused_rate=self.refused / self.calls if self.calls else None,
            forfeited=self.forfeited,
        )
