"""Who plays the batches: this process, joblib's or Ray's. They come back in order in any case."""

import contextlib
import dataclasses
import functools
import multiprocessing
import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from solitaire_agents.evaluation.agent_spec import AgentSpec
from solitaire_agents.evaluation.player import Job, Played, Player, play_in_worker
from solitaire_agents.interface.agent import Agent
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import whole_number

MAX_JOBS = 1024

Task = TypeVar("Task")
Done = TypeVar("Done")


class Workers(NamedTuple):
    size: int
    play: Callable[[Job, Iterable[Sequence[int]]], Generator[Played, None, None]]


def job_count(jobs: int, ray_address: str | None) -> int:
    """How many processes of this machine the options ask for."""
    if ray_address is not None and jobs != 1:
        raise InputError("give either a number of jobs or a Ray address, not both")
    if jobs != -1:
        return whole_number("jobs", jobs, 1, MAX_JOBS)
    import joblib

    return joblib.cpu_count()


@contextlib.contextmanager
def make_workers(jobs: int, ray_address: str | None, spec: AgentSpec) -> Iterator[Workers]:
    processes = job_count(jobs, ray_address)
    if ray_address is not None:
        from solitaire_agents.evaluation import cluster

        with cluster.connection(ray_address):
            yield Workers(cluster.cpus(), cluster.play_on_cluster)
    elif processes > 1:
        yield Workers(processes, functools.partial(_play_with_joblib, processes, spec.shipped))
    else:
        yield Workers(1, functools.partial(_play_here, spec.agent))


def _play_here(
    agent: Agent, job: Job, batches: Iterable[Sequence[int]]
) -> Generator[Played, None, None]:
    yield from map(Player(dataclasses.replace(job, agent=agent)).play, batches)


def _play_with_joblib(
    jobs: int, reuse_workers: bool, job: Job, batches: Iterable[Sequence[int]]
) -> Generator[Played, None, None]:
    key = None if reuse_workers else job.key
    yield from in_workers(jobs, functools.partial(play_in_worker, job), batches, key)


def in_workers(
    jobs: int, function: Callable[[Task], Done], tasks: Iterable[Task], key: object = None
) -> Generator[Done, None, None]:
    """`map` in processes that end with this one. They are kept for the next call with that key."""
    import joblib

    parallel = joblib.Parallel(
        jobs,
        return_as="generator",
        batch_size=1,
        max_nbytes=None,  # Or an agent's large arrays would arrive read-only.
        initializer=exit_with_parent,
        # joblib keeps its workers until these change, and with them a user's module as it was.
        initargs=(_parent_pipe(os.getpid())[0], key),
    )
    yield from parallel(map(joblib.delayed(function), tasks))


@functools.cache
def _parent_pipe(process: int) -> tuple[Any, Any]:
    """A pipe that stays open, and empty, until the system closes it when `process` ends."""
    return multiprocessing.Pipe(duplex=False)


def exit_with_parent(reading_end: Any, *_: object) -> None:
    """Run in each worker, since a parent that is killed has no chance to stop them."""

    def wait_and_exit() -> None:
        with contextlib.suppress(EOFError, OSError):
            reading_end.recv_bytes()
        os._exit(1)

    threading.Thread(target=wait_and_exit, daemon=True).start()
