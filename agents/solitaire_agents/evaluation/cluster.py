"""Batches played on a Ray cluster, which schedules them and retries those of a lost worker."""

import collections
import contextlib
import logging
import socket
from collections.abc import Generator, Iterable, Iterator
from typing import Any
from urllib.parse import urlsplit

from solitaire_agents.evaluation.player import Job, Played, play_in_worker
from solitaire_envs.core.extras import needs_extra
from solitaire_envs.errors import InputError

with needs_extra("ray"):
    import ray

BATCHES_AHEAD = 4  # For each CPU: enough to keep it busy while an earlier batch holds the line.
CONNECT_SECONDS = 5


@contextlib.contextmanager
def connection(address: str) -> Iterator[None]:
    """Join the cluster, and leave it running. `"auto"` keeps a connection that the caller made."""
    if ray.is_initialized():
        if address != "auto":
            raise InputError(
                "this process is connected to Ray already; pass ray='auto' to use that"
            )
        yield
        return
    if address != "auto":
        _require_listener(address)
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (RuntimeError, ray.exceptions.RayError) as error:  # Another version, or no token.
        raise ConnectionError(f"cannot join the Ray cluster at {address}: {error}") from error
    try:
        yield
    finally:
        ray.shutdown()


def cpus() -> int:
    return max(1, int(ray.cluster_resources().get("CPU", 0)))


def play_on_cluster(job: Job, batches: Iterable[range]) -> Generator[Played, None, None]:
    play, shared_job, ahead = ray.remote(play_in_worker), ray.put(job), BATCHES_AHEAD * cpus()
    pending: collections.deque[Any] = collections.deque()
    try:
        for deals in batches:
            pending.append(play.remote(shared_job, deals))
            if len(pending) > ahead:
                yield ray.get(pending.popleft())
        while pending:
            yield ray.get(pending.popleft())
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error  # The same error as without Ray.
    finally:
        for task in pending:
            ray.cancel(task)


def _require_listener(address: str) -> None:
    """Ray itself would try a wrong address for minutes."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port
    except (TypeError, ValueError):
        host = port = None
    if host is None or port is None:
        raise InputError(f"a Ray address is HOST:PORT, ray://HOST:PORT or auto, not {address!r}")
    try:
        socket.create_connection((host, port), CONNECT_SECONDS).close()
    except OSError as error:
        raise ConnectionError(
            f"no Ray cluster answers at {address} ({error}); start one with `ray start --head`"
        ) from None
