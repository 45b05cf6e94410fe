"""What an evaluation comes to."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from solitaire_agents.evaluation import intervals
from solitaire_agents.evaluation.intervals import Interval
from solitaire_agents.records.lines import UNFINISHED, GameRecord, Header


@dataclass(frozen=True)
class Result:
    """An evaluation's settings and figures. Intervals are at 95%."""

    env_id: str
    env_kwargs: dict[str, Any]
    agent: str
    agent_kwargs: dict[str, Any]
    agent_note: str
    seed: int
    version: str
    first_deal: int | None  # None for a given deck.
    games: int
    wins: int
    win_rate: float
    win_rate_ci: Interval
    mean_score: float
    mean_score_ci: Interval | None  # None for a single game.
    truncated: int
    resumed: int  # Games that the record already held. They are not in `cpu_seconds`.
    cpu_seconds: float  # Of play, summed over the workers.


class Tally:
    """Counts of scores and endings."""

    def __init__(self) -> None:
        self.scores: Counter[int] = Counter()
        self.endings: Counter[str] = Counter()
        self.games = 0

    def add(self, game: GameRecord) -> None:
        self.scores[game.score] += 1
        self.endings[game.end] += 1
        self.games += 1

    def result(
        self, header: Header, first_deal: int | None, resumed: int, cpu_seconds: float
    ) -> Result:
        wins = self.endings["won"]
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
            mean_score_ci=intervals.mean_interval(self.scores),
            truncated=sum(self.endings[end] for end in UNFINISHED),
            resumed=resumed,
            cpu_seconds=cpu_seconds,
        )
