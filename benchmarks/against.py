"""This checkout's speed and first start against another's, in one run that takes turns.

    python benchmarks/against.py ../other-checkout

Each checkout plays in a process of its own, on the same core, through this folder's workloads.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated

import speed
import typer
from rich.console import Console
from rich.table import Table

HERE = Path(__file__).resolve().parent
# This checkout's workload and the other's.
HEADLINES = [
    ("batch 1024", "batch 1024"),
    ("batch 1024, float32", "batch 1024"),
    ("batch 1024, copy=False", "batch 1024"),
    ("batch 65536", "batch 65536"),
    ("simulator 1024", "simulator 1024"),
    ("single", "single"),
    ("SB3 VecEnv 256", "SB3 VecEnv 256"),
]
FIRST_STARTS = {
    "step": "import gymnasium; env = gymnasium.make('solitaire_envs:{}'); env.reset(); env.step(0)",
    "hint": "from solitaire_agents.cli import main; assert not main(['hint', '{}', '--deal', '5'])",
}
# Makes the workloads that it is asked for, and answers each name with a rate.
PLAYER = """
import functools, json, sys
import solitaire_envs, speed
print(json.dumps(solitaire_envs.__file__), flush=True)
makers = speed.env_workloads()
workload = functools.cache(lambda name: makers[name]())
for line in sys.stdin:
    print(json.dumps(workload(line.strip())()), flush=True)
"""


def variables_for(checkout: Path) -> dict[str, str]:
    packages = checkout.resolve(), checkout.resolve() / "agents"
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, packages))}


class Player:
    def __init__(self, checkout: Path) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-c", PLAYER],
            cwd=HERE,
            env=variables_for(checkout),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        assert self.process.stdout
        package = Path(json.loads(self.process.stdout.readline())).parent
        if package != checkout.resolve() / "solitaire_envs":
            raise typer.BadParameter(f"{checkout} is not a checkout: Python imported {package}")

    def rate(self, name: str) -> float | None:
        assert self.process.stdin and self.process.stdout
        print(name, file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


def speeds(checkouts: tuple[Path, Path], names: list[tuple[str, str]], repeats: int) -> Table:
    """The ratio is the median over pairs of runs, one straight after the other."""
    players = list(map(Player, checkouts))
    table = Table("Steps a second", "The other's workload", "This", "Other", "Ratio", box=None)
    for both in names:
        turns = list(zip(players, both, strict=True))
        # Each goes first in half of the pairs.
        orders = [(-1) ** repeat for repeat in range(repeats)]
        pairs = [[player.rate(name) for player, name in turns[::way]][::way] for way in orders]
        if None not in pairs[0]:
            rates = [f"{statistics.median(side):,.0f}" for side in zip(*pairs, strict=True)]
            ratio = statistics.median(this / that for this, that in pairs)
            table.add_row(*both, *rates, f"{ratio:.2f}")
    for player in players:
        player.process.communicate()
    return table


def seconds_with_empty_cache(checkout: Path, code: str) -> float:
    with tempfile.TemporaryDirectory() as cache:
        start, variables = time.perf_counter(), variables_for(checkout) | {"NUMBA_CACHE_DIR": cache}
        command = [sys.executable, "-c", f"{code}; import os; os._exit(0)"]
        subprocess.run(command, cwd=HERE, env=variables, check=True, capture_output=True)
        return time.perf_counter() - start


def first_starts(checkouts: tuple[Path, Path]) -> Table:
    """Each is the mean of two runs, in the order this, other, other, this."""
    table = Table("Seconds with an empty cache", "This", "Other", "Ratio", box=None)
    for game, env_id in speed.GAMES.items():
        for name, code in FIRST_STARTS.items():
            turns = (*checkouts, *checkouts[::-1])
            seconds = [seconds_with_empty_cache(each, code.format(env_id)) for each in turns]
            this, that = statistics.mean(seconds[::3]), statistics.mean(seconds[1:3])
            table.add_row(
                f"{game}, first {name}", f"{this:.1f}", f"{that:.1f}", f"{this / that:.2f}"
            )
    return table


def main(
    other: Path,
    repeats: int = 7,
    only: Annotated[
        list[str] | None, typer.Option(help="Just the workloads whose names end so, on both sides.")
    ] = None,
) -> None:
    speed.pin({max(speed.usable_cores())})  # The other processes inherit this.
    checkouts, console = (HERE.parent, other), Console(width=120)
    if only:
        names = [(name, name) for name in speed.env_workloads() if name.endswith(tuple(only))]
    else:
        names = [
            (f"{game}, {own}", f"{game}, {its}") for game in speed.GAMES for own, its in HEADLINES
        ]
    console.print(speeds(checkouts, names, repeats))
    if not only:
        console.print("", first_starts(checkouts))


if __name__ == "__main__":
    typer.run(main)
