"""This checkout's steps a second over another's, in one run that takes turns between the two.

    python benchmarks/against.py ../other-checkout

Each checkout plays in a process of its own, on the same core, through this folder's workloads.
"""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import speed
import typer
from rich.console import Console
from rich.table import Table

HERE = Path(__file__).resolve().parent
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


class Player:
    def __init__(self, checkout: Path) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-c", PLAYER],
            cwd=HERE,
            env=os.environ | {"PYTHONPATH": str(checkout.resolve())},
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


def main(
    other: Path,
    repeats: int = 7,
    only: Annotated[list[str] | None, typer.Option(help="The end of a workload's name.")] = None,
) -> None:
    """The ratio is the median over pairs of runs, one straight after the other."""
    speed.pin({max(speed.usable_cores())})  # The players inherit this.
    players = Player(HERE.parent), Player(other)
    table = Table("Workload", "This", "Other", "Ratio", box=None)
    for name in speed.env_workloads():
        if only and not name.endswith(tuple(only)):
            continue
        # Each goes first in half of the pairs.
        orders = [(-1) ** repeat for repeat in range(repeats)]
        pairs = [[player.rate(name) for player in players[::way]][::way] for way in orders]
        if None not in pairs[0]:
            rates = [f"{statistics.median(side):,.0f}" for side in zip(*pairs, strict=True)]
            ratio = statistics.median(this / that for this, that in pairs)
            table.add_row(name, *rates, f"{ratio:.2f}")
    for player in players:
        player.process.communicate()
    Console(width=120).print(table)


if __name__ == "__main__":
    typer.run(main)
