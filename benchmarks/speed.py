"""Steps a second beside the peers, through the public API, as medians of interleaved repeats."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import typer
import workloads
from rich.console import Console
from rich.table import Table
from workloads import FLOAT32, INT8, Workload

GAMES = {"Spider": "Spider-4Suit-v0", "Poker Slide": "PokerSlide-v0"}
BATCHES = (1, 16, 256, 1024, 8192, 65_536)
# A workload of each game, what it is held against ({} is the same game), and the floor.
RATIOS = (
    ("batch 1024", "CartPole, batch 1024", 0.3),
    ("batch 1024", "pgx 2048, batch 1024", 2),
    ("single", "CartPole, single", 0.8),
    ("single", "OpenSpiel Klondike, single", 1),
    ("batch 1024, no_repeats and shaped", "{}, batch 1024", 0.5),
    ("simulator 1024", "{}, batch 1024", 0.35),
    ("simulator 1024, no observe", "{}, batch 1024", 0.6),
    ("SB3 VecEnv 256", "{}, DummyVecEnv 256", 8),
    ("batch 8192, 2 threads, wall time", "{}, batch 8192, 1 thread, wall time", 1.6),
    ("two separate batches of 4096", "{}, batch 8192, 1 thread, wall time", None),
    ("batch 1024, float32", "{}, batch 1024", None),
    ("batch 1024, copy=False", "CartPole, batch 1024", None),
    ("batch 65536", "{}, batch 1024", None),
    ("batch 65536, float32", "{}, batch 1024, float32", None),
    ("batch 65536, copy=False", "{}, batch 1024, copy=False", None),
    ("batch 1024", "{}, writing the bytes of batch 1024", None),
)

Rates = dict[str, list[float]]


def env_workloads() -> dict[str, Callable[[], Workload]]:
    """What makes each workload of the envs on one core. `against.py` runs these too."""
    makers: dict[str, Callable[[], Workload]] = {
        "Spider, batch 1024, no_repeats and shaped": partial(
            workloads.batch, GAMES["Spider"], 1024, no_repeats=True, reward="shaped", **INT8
        ),
    }
    for game, env_id in GAMES.items():
        batch = partial(workloads.batch, env_id, **INT8)
        single = partial(workloads.single, env_id, **INT8)
        sb3 = partial(workloads.sb3, env_id, 256, **INT8)
        makers |= {f"{game}, batch {n}": partial(batch, n) for n in BATCHES}
        makers |= {
            f"{game}, batch 1024, cards": partial(batch, 1024, obs_type="cards"),
            f"{game}, batch 1024, float32": partial(batch, 1024, **FLOAT32),
            f"{game}, batch 1024, copy=False": partial(batch, 1024, copy=False),
            f"{game}, batch 1024, float32, copy=False": partial(batch, 1024, copy=False, **FLOAT32),
            f"{game}, batch 65536, float32": partial(batch, 65_536, **FLOAT32),
            f"{game}, batch 65536, copy=False": partial(batch, 65_536, copy=False),
            f"{game}, simulator 1024": partial(workloads.simulator, env_id, 1024, observe=True),
            f"{game}, simulator 1024, no observe": partial(
                workloads.simulator, env_id, 1024, False
            ),
            f"{game}, single": single,
            f"{game}, single, cards": partial(single, obs_type="cards"),
            f"{game}, single, float32": partial(single, **FLOAT32),
            f"{game}, SB3 VecEnv 256": partial(sb3, native=True),
            f"{game}, SB3 VecEnv 256, float32": partial(sb3, native=True, **FLOAT32),
            f"{game}, DummyVecEnv 256": partial(sb3, native=False),
        }
    return makers


def one_core_workloads(peers: subprocess.Popen[str]) -> dict[str, Workload]:
    def peer(name: str) -> float | None:
        assert peers.stdin and peers.stdout
        print(name, file=peers.stdin, flush=True)
        return json.loads(peers.stdout.readline())

    chosen: dict[str, Workload] = {
        "CartPole, single": workloads.single("CartPole-v1"),
        "OpenSpiel Klondike, single": lambda: peer("openspiel"),
        "pgx 2048, batch 1024": lambda: peer("pgx"),
        "CartPole, batch 1024": workloads.batch("CartPole-v1", 1024),
    }
    chosen |= {name: make() for name, make in env_workloads().items()}
    for game, env_id in GAMES.items():
        chosen[f"{game}, writing the bytes of batch 1024"] = workloads.bytes_alone(env_id, 1024)
    return chosen


def threaded_workloads() -> dict[str, Workload]:
    chosen = {}
    for game, env_id in GAMES.items():
        for threads, label in ((1, "1 thread"), (2, "2 threads")):
            chosen[f"{game}, batch 8192, {label}, wall time"] = workloads.batch(
                env_id, 8192, time.perf_counter, num_threads=threads, **INT8
            )
        chosen[f"{game}, two separate batches of 4096"] = workloads.side_by_side(env_id, 8192)
    return chosen


def interleave(chosen: dict[str, Workload], repeats: int) -> Rates:
    rates: Rates = {name: [] for name in chosen}
    for _ in range(repeats):
        for name, workload in chosen.items():
            if (rate := workload()) is not None:
                rates[name].append(rate)
    return rates


def usable_cores() -> set[int]:
    return os.sched_getaffinity(0) if sys.platform == "linux" else {0}


def pin(cores: set[int]) -> None:
    if sys.platform == "linux":
        os.sched_setaffinity(0, cores)


def measure(peers_python: str, repeats: int) -> dict[str, float | None]:
    cores = usable_cores()
    pin({max(cores)})  # The peers' process inherits this.
    command = [peers_python, str(Path(__file__).with_name("peers.py"))]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as peers:
        rates = interleave(one_core_workloads(peers), repeats)
    pin(cores)
    rates |= interleave(threaded_workloads(), 7 * repeats)  # Wall time is far less steady.
    return {name: statistics.median(found) if found else None for name, found in rates.items()}


def ratios_of(rates: dict[str, float | None]) -> list[dict[str, str | float | None]]:
    rows: list[dict[str, str | float | None]] = []
    for game in GAMES:
        for own, other, floor in RATIOS:
            name, against = f"{game}, {own}", other.format(game)
            if name in rates:
                top, bottom = rates[name], rates[against]
                ratio = top / bottom if top and bottom else None
                rows.append({"workload": name, "against": against, "ratio": ratio, "floor": floor})
    return rows


def show(rates: dict[str, float | None]) -> None:
    speeds = Table("Workload", "Steps a second", box=None)
    for name, rate in rates.items():
        speeds.add_row(name, "skipped: not installed" if rate is None else f"{rate:,.0f}")
    ratios = Table("Workload", "Against", "Ratio", "Floor", box=None)
    for row in ratios_of(rates):
        ratio = "skipped" if row["ratio"] is None else f"{row['ratio']:.2f}"
        ratios.add_row(str(row["workload"]), str(row["against"]), ratio, str(row["floor"] or ""))
    Console(width=120).print(speeds, "", ratios)


def draw(rates: dict[str, float | None], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    for game in GAMES:
        axes.loglog(BATCHES, [rates[f"{game}, batch {n}"] for n in BATCHES], "o-", label=game)
    for name, marker in zip([other for _, other, _ in RATIOS[:4]], "sD^v", strict=True):
        if rates[name]:
            axes.plot(1 if name.endswith("single") else 1024, rates[name], f"k{marker}", label=name)
    axes.set(xlabel="Games in the native vector env", ylabel="Steps a CPU-second")
    axes.legend()
    figure.savefig(path, dpi=110)


def main(
    peers: str = sys.executable,
    repeats: int = 7,
    json_file: Path | None = typer.Option(None, "--json"),  # noqa: B008
    plot: Path | None = None,
) -> None:
    """PEERS is the Python of an environment with pgx and OpenSpiel."""
    rates = measure(peers, repeats)
    show(rates)
    if json_file:
        json_file.write_text(json.dumps({"rates": rates, "ratios": ratios_of(rates)}, indent=1))
    if plot:
        draw(rates, plot)


if __name__ == "__main__":
    typer.run(main)
