"""`solitaire compare`."""

import dataclasses
import json
from pathlib import Path
from typing import Annotated

import typer

from solitaire_agents.analysis.comparison import compare_adjusted
from solitaire_agents.cli import options
from solitaire_agents.cli.output import (
    exit_on_false_claim,
    player_text,
    print_markdown,
    print_table,
    progress_bar,
    settings_text,
    title_text,
    with_interval,
)
from solitaire_agents.evaluation import comparison
from solitaire_agents.records.coverage import deals_text
from solitaire_agents.records.lines import strict_json
from solitaire_agents.registry.analysts import scale_of
from solitaire_envs.errors import InputError

ROW_NAMES = [
    "",
    "A",
    "B",
    "A - B [95% interval]",
    "A better in",
    "B better in",
    "p, exact sign test",
]
TWO_TESTS = "p is that of the exact sign test and, with the luck taken out, of the paired t-test."
NO_GAIN = "No luck could be taken out, so the last column is the plain one."


def compare(
    a: Annotated[Path, typer.Argument(metavar="A", help="A record from eval --out or play.")],
    b: Annotated[Path, typer.Argument(metavar="B", help="Another, or a baseline such as planner.")],
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    adjust_luck: Annotated[
        bool, typer.Option("--adjust-luck", help="Also compare with each game's luck taken out.")
    ] = False,
    effort: options.ReviewEffort = None,
    jobs: options.ReviewJobs = 1,
) -> None:
    """Verify two records and compare them by deal: A minus B, its 95% interval, an exact test."""
    if markdown and as_json:
        raise InputError("give either --markdown or --json, not both")
    if not adjust_luck and (effort is not None or jobs != 1):
        raise InputError("--effort and --jobs are for --adjust-luck; give that too")
    with exit_on_false_claim():
        found = _adjusted(a, b, effort, jobs) if adjust_luck else comparison.compare(a, b)
    if as_json:
        print(json.dumps(strict_json(dataclasses.asdict(found)), indent=2))
        return
    rules = dict(found.rules)
    game = title_text(rules.pop("env_id"), found.a.coverage.open_cards)
    title = f"{game}, games paired by deal: {found.games:,}"
    columns = [
        ROW_NAMES,
        _column("Win rate", found.win_rate, ".1%"),
        _column("Mean score", found.mean_score, ".2f"),
    ]
    notes = [*_notes("A", found.a), *_notes("B", found.b)]
    if found.adjusted is not None:
        of_wins = scale_of(found.rules["env_id"]).measure == "win"
        name, number_format = ("Wins", ".1%") if of_wins else ("Score", ".2f")
        columns[0] = [*ROW_NAMES[:-1], "p"]
        columns.append(_column(f"{name} less luck", found.adjusted, number_format))
        plain = found.adjusted is found.win_rate or found.adjusted is found.mean_score
        notes.append(NO_GAIN if plain else TWO_TESTS)
    rows = [list(row) for row in zip(*columns, strict=True)]
    verified = " of the record" if found.a.shipped or found.b.shipped else ""
    notes += [
        f"Paired on {deals_text(found.deals, found.decks)}. "
        f"Every result{verified} follows from its actions.",
        f"Rules: {settings_text(rules)}",
        *_warnings(found.a.coverage.warnings, found.b.coverage.warnings),
        *(f"Warning: {text}" for text in found.warnings),
    ]
    (print_markdown if markdown else print_table)(title, rows, notes)


def _adjusted(a: Path, b: Path, effort: float | None, jobs: int) -> comparison.Comparison:
    with progress_bar("luck") as progress:
        return compare_adjusted(a, b, effort=effort, jobs=jobs, progress=progress)


def _column(name: str, measure: comparison.Difference, number_format: str) -> list[str]:
    return [
        name,
        f"{measure.a:{number_format}}",
        f"{measure.b:{number_format}}",
        with_interval(measure.difference, measure.difference_ci, f"+{number_format}"),
        f"{measure.a_better:,}",
        f"{measure.b_better:,}",
        f"{measure.p_value:.2g}" if measure.p_value > 1e-300 else "< 1e-300",
    ]


def _notes(letter: str, side: comparison.Side) -> list[str]:
    source = ", from its shipped results" if side.shipped else ""
    notes = [f"{letter} is {side.agent} ({player_text(side)}){source}"]
    if side.unpaired:
        notes.append(f"Games left out because only {letter} has them: {side.unpaired:,}")
    if side.assisted:
        notes.append(f"Paired games in which {letter} was assisted: {side.assisted:,}")
    return notes


def _warnings(of_a: list[str], of_b: list[str]) -> list[str]:
    return [
        *(f"Warning, {'A and B' if text in of_b else 'A'}: {text}" for text in of_a),
        *(f"Warning, B: {text}" for text in of_b if text not in of_a),
    ]
