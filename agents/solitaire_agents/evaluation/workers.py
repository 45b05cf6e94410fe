"""Batches played by other processes. They come back in order, whoever played them."""

from collections.abc import Generator, Iterable

from solitaire_agents.evaluation.player import Job, Played, Player

_player: Player | None = None


def play_in_worker(job: Job, deals: range) -> Played:
    """A worker keeps its agent and env from one batch of a job to the next."""
    global _player
    if _player is None or _player.job.key != job.key:
        _player = Player(job)
    return _player.play(deals)


def play_with_joblib(
    job: Job, batches: Iterable[range], jobs: int
) -> Generator[Played, None, None]:
    import joblib

    # Without `max_nbytes=None`, an agent's large arrays would arrive read-only.
    parallel = joblib.Parallel(jobs, return_as="generator", batch_size=1, max_nbytes=None)
    yield from parallel(joblib.delayed(play_in_worker)(job, deals) for deals in batches)
