"""Going through a record's games with a `Reviewer`, here or in workers."""

import functools
from collections.abc import Callable, Sequence
from typing import TypeVar

from solitaire_agents.analysis.games import Reviewer
from solitaire_agents.evaluation.workers import in_workers, job_count
from solitaire_agents.records.lines import GameRecord, Header
from solitaire_agents.registry.analysts import scale_of

Done = TypeVar("Done")
Progress = Callable[[int, int], None]


def effort_for(env_id: str, effort: float | None) -> float:
    return scale_of(env_id).review_effort if effort is None else effort


def for_each_game(
    task: Callable[[Reviewer, GameRecord], Done],
    games: Sequence[tuple[Header, GameRecord]],
    effort: float,
    jobs: int,
    progress: Progress | None,
) -> list[Done]:
    """A game's review depends on that game alone, so `jobs` changes no result."""
    Reviewer(games[0][0], effort)  # Refuses a bad effort before any worker starts.
    run, done = functools.partial(_run, task, effort), list[Done]()
    report = progress or (lambda done, total: None)
    report(0, len(games))
    jobs = min(job_count(jobs, None), len(games))
    for result in in_workers(jobs, run, games) if jobs > 1 else map(run, games):
        done.append(result)
        report(len(done), len(games))
    return done


def _run(
    task: Callable[[Reviewer, GameRecord], Done], effort: float, game: tuple[Header, GameRecord]
) -> Done:
    return task(Reviewer(game[0], effort), game[1])
