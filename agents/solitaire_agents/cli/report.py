"""`solitaire report`."""

import dataclasses
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from solitaire_agents.cli.output import print_markdown, print_table, with_interval
from solitaire_agents.experiments import exports
from solitaire_agents.experiments.report import Figures, Pair, Report, report_of
from solitaire_agents.experiments.study import Study
from solitaire_agents.storage.atomic import write_whole
from solitaire_envs.errors import InputError


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The --out of an experiment.")],
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the learning curves: png, pdf or svg.")
    ] = None,
    rliable: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the runs' scores as an npz file.")
    ] = None,
) -> None:
    """Print a study's results, with 95% intervals that cover seeds and deals together."""
    if markdown and as_json:
        raise InputError("give either --markdown or --json, not both")
    study = Study.read(folder)
    found = report_of(study)
    if rliable is not None and rliable.suffix != ".npz":
        raise InputError("the name of the file for rliable must end in .npz")
    if plot is not None:
        write_whole(plot, exports.curves_picture(study, plot.suffix))
    if rliable is not None:
        write_whole(rliable, exports.rliable_arrays(found))
    if as_json:
        print(json.dumps(dataclasses.asdict(found), indent=2))
    else:
        print_report(found, print_markdown if markdown else print_table)


def print_report(found: Report, printer: Callable[[str, list[list[str]], list[str]], None]) -> None:
    digits = ".2f" if all((each.mean_score or 0) < 10 for each in found.variants) else ".1f"
    rows = [["Variant", "Seeds", "Win rate", "Mean score", "IQM"]]
    for result in found.variants:
        seeds = str(len(result.runs))
        rows.append([result.variant, seeds, *_cells(result, digits)])
        if own := result.training_deals:
            rows.append([f"on {own.games:,} of its own deals", seeds, *_cells(own, digits)])
    last = found.first_deal + found.games - 1
    title = f"{found.env_id}, {found.games:,} {found.deals} deals ({found.first_deal} to {last})"
    printer(title, rows, list(_variant_notes(found)))
    if found.comparisons:
        rows = [["A - B", "Win rate", "Mean score", "A beats B"]]
        rows += [_pair_row(pair, digits) for pair in found.comparisons]
        print()
        printer("Differences", rows, list(_pair_notes(found.comparisons)))


def _cells(figures: Figures, digits: str) -> list[str]:
    if figures.win_rate is None or figures.mean_score is None:
        return ["-"] * 3
    return [
        with_interval(figures.win_rate, figures.win_rate_ci, ".1%"),
        with_interval(figures.mean_score, figures.mean_score_ci, digits),
        f"{figures.mean_score_iqm:{digits}}",
    ]


def _pair_row(pair: Pair, digits: str) -> list[str]:
    return [
        f"{pair.a} - {pair.b}",
        with_interval(pair.win_rate_difference, pair.win_rate_difference_ci, "+.1%"),
        with_interval(pair.mean_score_difference, pair.mean_score_difference_ci, f"+{digits}"),
        f"{pair.probability_of_improvement:.0%}",
    ]


def _variant_notes(found: Report) -> Iterator[str]:
    yield "Intervals are at 95%, and cover the luck of training and of the deals together."
    yield "IQM is the interquartile mean of the runs' mean scores."
    for result in found.variants:
        if result.note:
            yield f"{result.variant}: {result.note}"
        if len(result.runs) == 1:
            yield f"{result.variant} has no intervals: they need two seeds or more."
    for run in found.missing:
        ending = "has not finished" if run.error is None else f"failed: {run.error}"
        yield f"Left out: {run.variant}, seed {run.seed}, which {ending}"
    if any(run.error is not None for run in found.missing):
        yield "Warning: leaving out a run that failed can flatter its variant."


def _pair_notes(pairs: list[Pair]) -> Iterator[str]:
    yield "A beats B: the share of pairs of runs in which A's has the higher mean score."
    allowing = f", allowing for {len(pairs):,} comparisons" if len(pairs) > 1 else ""
    for pair in pairs:
        if pair.different:
            better, worse = (pair.a, pair.b)[:: 1 if pair.mean_score_difference > 0 else -1]
            yield f"{better} scores higher than {worse}, at the 5% level{allowing}."
    if not any(pair.different for pair in pairs):
        yield f"No variant is shown to score higher than another, at the 5% level{allowing}."
