"""Who does a study's tasks: this process, several of its own, or a Ray cluster.

A task returns its error as text, or `None`. One whose process dies gets an error too.
"""

import collections
import contextlib
import functools
import multiprocessing
import os
import signal
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent import futures
from pathlib import Path
from typing import Any

from solitaire_agents.evaluation.fingerprint import package_digest
from solitaire_agents.evaluation.workers import exit_with_parent, job_count

SECONDS_BETWEEN_POLLS = 1
DIED = "its process died, as when the machine runs out of memory"

Endings = Generator[tuple[Any, str | None], None, None]
# Takes the tasks and a function to call now and then, and gives each task as it ends.
Scheduler = Callable[[Sequence[Any], Callable[[], None]], Endings]


@contextlib.contextmanager
def make_scheduler(jobs: int, ray_address: str | None) -> Iterator[Scheduler]:
    processes = job_count(jobs, ray_address)
    if ray_address is not None:
        from solitaire_agents.evaluation import cluster

        with cluster.connection(ray_address):
            yield _on_cluster
    else:
        yield _here if processes == 1 else functools.partial(_in_processes, processes)


def _here(tasks: Sequence[Any], poll: Callable[[], None]) -> Endings:
    for task in tasks:
        poll()
        yield task, task(poll)


def _in_processes(processes: int, tasks: Sequence[Any], poll: Callable[[], None]) -> Endings:
    # A pool for each process, because the death of one process ends all the tasks of its pool.
    context = multiprocessing.get_context("spawn")
    reading_end, writing_end = context.Pipe(duplex=False)
    new_pool = functools.partial(futures.ProcessPoolExecutor, 1, context, _start, (reading_end,))
    waiting = collections.deque(tasks)
    idle: list[futures.Executor] = []
    running: dict[futures.Future[str | None], tuple[Any, futures.Executor]] = {}
    with writing_end:  # Closing it ends the processes that are still at work.
        while waiting or running:
            while waiting and len(running) < processes:
                task, pool = waiting.popleft(), idle.pop() if idle else new_pool()
                running[pool.submit(task)] = task, pool
            done, _ = futures.wait(running, SECONDS_BETWEEN_POLLS, futures.FIRST_COMPLETED)
            poll()
            for future in done:
                task, pool = running.pop(future)
                if isinstance(future.exception(), futures.BrokenExecutor):
                    yield task, DIED
                    continue
                if waiting:
                    idle.append(pool)
                else:
                    pool.shutdown()
                yield task, future.result()


def _start(reading_end: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to answer.
    exit_with_parent(reading_end)


def _on_cluster(tasks: Sequence[Any], poll: Callable[[], None]) -> Endings:
    import ray

    remote, here, digest = ray.remote(_on_worker), Path.cwd(), package_digest()
    running = {remote.remote(task, here, digest): task for task in tasks}
    try:
        while running:
            done, _ = ray.wait(list(running), timeout=SECONDS_BETWEEN_POLLS)
            poll()
            for reference in done:
                try:
                    error = ray.get(reference)
                except ray.exceptions.RayTaskError as failure:
                    error = f"{failure.cause}\n\n{failure}"
                except ray.exceptions.RayError as failure:
                    error = f"{DIED}\n\n{failure}"
                yield running.pop(reference), error
    finally:
        for reference in running:
            ray.cancel(reference, force=True)


def _on_worker(task: Any, folder: Path, digest: str) -> str | None:
    from solitaire_agents.evaluation.cluster import require_same_package

    require_same_package(digest)
    os.chdir(folder)  # The experiment's paths and modules are relative to it.
    return task()
