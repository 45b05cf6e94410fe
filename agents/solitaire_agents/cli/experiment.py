"""`solitaire experiment`."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated

import typer

from solitaire_agents.cli.output import INTERRUPTED, print_table, progress_bar
from solitaire_agents.cli.report import print_report
from solitaire_agents.console.printable import printable
from solitaire_agents.experiments.report import report_of
from solitaire_agents.experiments.study import ERROR, Run

FAILED_RUNS = 1  # The exit status.


def experiment(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The experiment, in TOML.")],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The study's folder, new or to be carried on.")
    ],
    jobs: Annotated[int, typer.Option(help="How many runs train at once; -1 for one a core.")] = 1,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Train on this Ray cluster.")
    ] = None,
) -> None:
    """Train and evaluate every variant on every seed. Run again, it does only what is left."""
    try:
        from solitaire_agents.experiments.running import run_experiment

        # What Ray or a user's module prints must not get into the results.
        with contextlib.redirect_stdout(sys.stderr), progress_bar("training") as progress:
            study = run_experiment(file, out, jobs, ray, progress, _print_ending)
    except KeyboardInterrupt:
        print("Stopped. To do what is left, give the same command again.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
    found = report_of(study)
    print_report(found, print_table)
    if found.missing:
        raise typer.Exit(FAILED_RUNS)


def _print_ending(run: Run, remaining: int) -> None:
    error = run.error()
    ending = "done" if error is None else f"failed: {error} (see {run.folder / ERROR})"
    print(printable(f"{run.label}: {ending}; {remaining:,} to go"), file=sys.stderr)
