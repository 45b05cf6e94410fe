"""Batches played on a Ray cluster, which schedules them and retries those of a lost worker."""

import collections
import contextlib
import importlib.util
import itertools
import logging
import pickle
import socket
import uuid
from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import Any
from urllib.parse import urlsplit

from solitaire_agents.evaluation.fingerprint import package_digest
from solitaire_agents.evaluation.player import Job, Played, player_for
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import MissingExtraError, needs_extra

with needs_extra("ray"):
    import ray
    from ray import cloudpickle

BATCHES_AHEAD = 4  # For each CPU: enough to keep it busy while results wait for an earlier batch.
CONNECT_SECONDS = 5
RECOUNT_SECONDS = 2  # How often to count the CPUs again while no batch ends.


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
    except (RuntimeError, ValueError, ray.exceptions.RayError) as error:  # Such as no token.
        raise ConnectionError(f"cannot join the Ray cluster at {address}: {error}") from error
    try:
        yield
    finally:
        ray.shutdown()


def cpus() -> int:
    return max(1, int(ray.cluster_resources().get("CPU", 0)))


def play_on_cluster(job: Job, batches: Iterable[Sequence[int]]) -> Generator[Played, None, None]:
    # As bytes, because Ray would share the agent's arrays between workers, read-only.
    play, pickled_job = ray.remote(_play), ray.put(cloudpickle.dumps((job, package_digest())))
    waiting = iter(batches)
    pending: collections.deque[Any] = collections.deque()
    try:
        while True:
            room = max(0, BATCHES_AHEAD * cpus() - len(pending))
            for deals in itertools.islice(waiting, room):
                pending.append(play.remote(job.key, pickled_job, deals))
            if not pending:
                return
            ready, _ = ray.wait([pending[0]], timeout=RECOUNT_SECONDS)
            if ready:
                yield ray.get(pending.popleft())
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error  # The same error as without Ray.
    finally:
        for task in pending:
            ray.cancel(task)


def _play(key: uuid.UUID, pickled_job: bytes, deals: Sequence[int]) -> Played:
    return player_for(key, lambda: _load_job(pickled_job)).play(deals)


def _load_job(pickled_job: bytes) -> Job:
    job, digest = pickle.loads(pickled_job)
    require_same_package(digest)
    return job


def require_same_package(digest: str) -> None:
    """On a worker, with the `package_digest` of the process that sent its task."""
    if digest != package_digest():
        raise InputError(
            f"solitaire-envs differs on {socket.gethostname()}; "
            "install the same version on every machine of the cluster"
        )


def _require_listener(address: str) -> None:
    """Ray itself would try a wrong address for minutes."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port
    except (TypeError, ValueError):
        host = port = None
    if host is None or port is None:
        raise InputError(f"a Ray address is HOST:PORT, ray://HOST:PORT or auto, not {address!r}")
    if parts.scheme == "ray" and importlib.util.find_spec("grpc") is None:
        raise MissingExtraError(
            'a ray:// address needs Ray\'s client: run pip install "ray[client]"', name="grpc"
        )
    try:
        socket.create_connection((host, port), CONNECT_SECONDS).close()
    except OSError as error:
        raise ConnectionError(
            f"no Ray cluster answers at {address} ({error}); start one with `ray start --head`"
        ) from None
