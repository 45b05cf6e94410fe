"""Splits a compiled call over threads. numba's own `parallel=True` does not survive a fork."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any


def run_in_parts(call: Callable[..., int], size: int, threads: int, arrays: tuple[Any, ...]) -> int:
    """Sum `call(first, stop, *arrays)` over one stretch of `range(size)` a thread."""
    if threads == 1:
        return call(0, size, *arrays)
    pool = _pool(os.getpid(), threads - 1)
    bounds = [size * part // threads for part in range(threads + 1)]
    others = [pool.submit(call, *bounds[part : part + 2], *arrays) for part in range(1, threads)]
    return call(*bounds[:2], *arrays) + sum(other.result() for other in others)


@functools.cache
def _pool(process: int, workers: int) -> ThreadPoolExecutor:
    """One pool a process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(workers, f"solitaire-{process}")
