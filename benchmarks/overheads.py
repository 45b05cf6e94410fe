"""What the envs cost beside stepping: start-up, memory, cloning, and a large search tree."""

import os
import pickle
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from typing import Any

import gymnasium as gym
import numpy as np
import workloads
from rich.console import Console
from rich.table import Table

from solitaire_envs import Simulator, sample_actions

SETTINGS: dict[str, tuple[str, dict[str, Any]]] = {
    "Spider": ("Spider-4Suit-v0", {}),
    "Spider, no_repeats": ("Spider-4Suit-v0", {"no_repeats": True}),
    "Poker Slide": ("PokerSlide-v0", {}),
}
FIRST_STEPS = {
    "single env": "env = gym.make(name, **arguments); env.reset(); env.step(0)",
    "batch": "env = gym.make_vec(name, 1024, **arguments); env.reset(); env.step([0] * 1024)",
}


def seconds_to_first_step(env_id: str, arguments: dict[str, Any], first_step: str) -> list[str]:
    """In a new process: with an empty compile cache, then the median of five with a full one."""
    code = (
        f"import gymnasium as gym; name, arguments = 'solitaire_envs:{env_id}', {arguments!r};"
        f"{first_step}; import os; os._exit(0)"  # Shutting down is not counted.
    )
    seconds = []
    with tempfile.TemporaryDirectory() as cache:
        for _ in range(6):
            start = time.perf_counter()
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            subprocess.run(
                [sys.executable, "-c", code], env=environment, check=True, capture_output=True
            )
            seconds.append(time.perf_counter() - start)
    return [f"{seconds[0]:.1f}", f"{statistics.median(seconds[1:]):.2f}"]


def bytes_per_game(env_id: str, arguments: dict[str, Any], games: int, steps: int) -> str:
    """All that a batch holds after that many steps, Gymnasium's batched spaces included."""
    rng = np.random.default_rng(0)
    tracemalloc.start()
    envs = gym.make_vec(env_id, games, **arguments)
    envs.reset(seed=0)
    for _ in range(steps):
        envs.step(sample_actions(envs.unwrapped.action_masks(), rng))
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return f"{held / games:,.0f}"


def clone_costs(env_id: str, arguments: dict[str, Any], clones: int = 10_000) -> list[str]:
    """The bytes of a state, those in `States`, and a clone and restore in single steps."""
    env: Any = gym.make(env_id, **arguments).unwrapped
    env.reset(seed=0)

    def clone_and_restore() -> None:
        for _ in range(clones):
            env.restore_state(env.clone_state())

    cloning = workloads.timed(lambda: None, clone_and_restore, clones)
    stepping = workloads.single(env_id, **arguments, **workloads.INT8)
    steps = statistics.median(stepping() / cloning() for _ in range(7))
    nodes = Simulator(env_id, **arguments).deal(range(10_000))
    node = len(pickle.dumps(nodes)) // len(nodes)
    return [f"{len(env.clone_state().content):,}", f"{node:,}", f"{steps:.2f}"]


def grow_tree(env_id: str, nodes: int, width: int = 1000) -> list[str]:
    """Seconds and peak megabytes for a tree whose parents are drawn from all the nodes so far."""
    simulator, rng = Simulator(env_id), np.random.default_rng(0)
    roots = simulator.deal(range(width))
    simulator.step(roots, sample_actions(roots.masks, rng))  # So that compiling is not counted.
    tracemalloc.start()
    start = time.process_time()
    tree = roots[np.arange(nodes) % width]
    for size in range(width, nodes, width):
        parents = tree[rng.integers(size, size=width)]
        tree[size : size + width], _ = simulator.step(parents, sample_actions(parents.masks, rng))
    seconds = time.process_time() - start
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return [f"{seconds:.2f}", f"{seconds / nodes * 1e6:.2f}", f"{peak / 1e6:,.0f}"]


def trees() -> Table:
    table = Table("Tree", "Positions", "CPU seconds", "µs a position", "Peak MB", box=None)
    for name, (env_id, arguments) in SETTINGS.items():
        for nodes in () if arguments else (250_000, 500_000, 1_000_000):
            table.add_row(name, f"{nodes:,}", *grow_tree(env_id, nodes))
    return table


def main() -> None:
    sizes = ((1024, 10), (1024, 1000), (16_384, 10))
    labels = [
        *(
            f"Seconds to the first step of a {kind}, {when}"
            for kind in FIRST_STEPS
            for when in ("first time", "after that")
        ),
        "Bytes of state a game",
        "Bytes a position in States",
        "Clone and restore, in steps",
        *(f"Bytes held a game: {games:,} games, {steps:,} steps" for games, steps in sizes),
    ]
    columns = []
    for env_id, arguments in SETTINGS.values():
        workloads.batch(env_id, 1024, **arguments)  # So that the compiler's memory is not counted.
        columns.append(
            [
                seconds
                for first_step in FIRST_STEPS.values()
                for seconds in seconds_to_first_step(env_id, arguments, first_step)
            ]
            + clone_costs(env_id, arguments)
            + [bytes_per_game(env_id, arguments, games, steps) for games, steps in sizes]
        )
    table = Table("", *SETTINGS, box=None)
    for row in zip(labels, *columns, strict=True):
        table.add_row(*row)
    Console(width=120).print(table, "", trees())


if __name__ == "__main__":
    main()
