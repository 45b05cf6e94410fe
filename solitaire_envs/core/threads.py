"""Shares a compiled call between threads. numba's own `parallel=True` does not survive a fork.

Each thread starts on a stretch of games of its own, which stays in its core's cache, and then
helps with the others' stretches, so a slow or busy core holds nobody up.
"""

import functools
import os
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_envs.compiled import fetch_add, kernel

Stretches = NDArray[np.int64]

GAMES_PER_CLAIM = 64
# A stretch's row holds its next free game and its end, padded so that rows share no cache line.
NEXT, STOP, ROW = 0, 1, 16


@kernel
def claim(stretches: Stretches, thread: int) -> tuple[int, int]:
    """The first and stop of some games that no thread has had; equal when none is left."""
    for offset in range(len(stretches)):
        stretch = stretches[(thread + offset) % len(stretches)]
        first = fetch_add(stretch, GAMES_PER_CLAIM)
        stop, end = first + GAMES_PER_CLAIM, stretch[STOP]
        if first < end:
            return first, stop if stop < end else end
    return 0, 0


def run_shared(call: Callable[..., int], size: int, threads: int, shared: tuple[Any, ...]) -> int:
    """Sum `call(stretches, thread, *shared)`, which works on all it can `claim`, over threads."""
    stretches = _stretches(size, threads).copy()
    if threads == 1:
        return call(stretches, 0, *shared)
    jobs = _workers(os.getpid(), threads - 1)
    results: SimpleQueue[int | Exception] = SimpleQueue()
    try:
        for thread in range(1, threads):
            jobs.put((call, (stretches, thread, *shared), results))
        total = call(stretches, 0, *shared)
    except BaseException:
        stretches[:, STOP] = 0  # After Ctrl-C, the workers finish their claims and make no more.
        raise
    for _ in range(1, threads):
        if isinstance(result := results.get(), Exception):
            raise result
        total += result
    return total


@functools.lru_cache
def _stretches(size: int, threads: int) -> Stretches:
    bounds = np.arange(threads + 1, dtype=np.int64) * size // threads
    stretches = np.zeros((threads, ROW), np.int64)
    stretches[:, NEXT], stretches[:, STOP] = bounds[:-1], bounds[1:]
    return stretches


@functools.cache
def _workers(process: int, count: int) -> SimpleQueue[Any]:
    """The job queue of one process's workers: a forked child has none of its parent's threads.

    A `ThreadPoolExecutor`'s futures would cost about 5% of a step of 8,192 games.
    """
    jobs: SimpleQueue[Any] = SimpleQueue()
    for _ in range(count):
        threading.Thread(target=_work, args=(jobs,), name="solitaire", daemon=True).start()
    return jobs


def _work(jobs: SimpleQueue[Any]) -> None:
    while True:
        _do(*jobs.get())  # In a call of its own, so that an idle worker keeps no array alive.


def _do(call: Callable[..., int], arguments: tuple[Any, ...], results: SimpleQueue[Any]) -> None:
    try:
        results.put(call(*arguments))
    except Exception as error:
        results.put(error)
