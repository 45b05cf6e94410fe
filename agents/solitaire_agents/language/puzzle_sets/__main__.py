"""Makes a test set: `python -m solitaire_agents.language.puzzle_sets ID --out FOLDER`."""

import itertools
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import track

from solitaire_agents.console.script import run_script
from solitaire_agents.language.puzzle_sets import frozen
from solitaire_agents.language.puzzle_sets.selection import select
from solitaire_envs.for_agents import DEAL_SETS, bare_id


def make_test_set(
    env_id: str,
    out: Annotated[Path, typer.Option(help="The folder to write to.")],
    count: Annotated[int, typer.Option(min=1)] = frozen.SIZE,
) -> None:
    """Choose puzzles from the test deals, in order."""
    env_id, (first, deals) = bare_id(env_id), DEAL_SETS["test"]
    out.mkdir(parents=True, exist_ok=True)
    found = itertools.islice(select(env_id, range(first, first + deals)), count)
    shown = track(found, env_id, count, console=Console(stderr=True), refresh_per_second=1)
    frozen.save(out / frozen.file_name(env_id), shown)


if __name__ == "__main__":
    run_script(make_test_set)
