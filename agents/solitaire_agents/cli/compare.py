"""`solitaire compare`."""

import dataclasses
import json
from pathlib import Path
from typing import Annotated

import typer

from solitaire_agents.cli.output import (
    exit_on_false_claim,
    player_text,
    print_markdown,
    print_table,
    settings_text,
    title_text,
    with_interval,
)
from solitaire_agents.evaluation import comparison
from solitaire_agents.records.coverage import deals_text
from solitaire_agents.records.lines import strict_json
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


def compare(
    a: Annotated[Path, typer.Argument(metavar="A", help="A record from eval --out or play.")],
    b: Annotated[Path, typer.Argument(metavar="B", help="Another, or a baseline such as planner.")],
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Verify two records and compare them by deal: A minus B, its 95% interval, an exact test."""
    if markdown and as_json:
        raise InputError("give either --markdown or --json, not both")
    with exit_on_false_claim():
        found = comparison.compare(a, b)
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
    rows = [list(row) for row in zip(*columns, strict=True)]
    notes = [*_notes("A", found.a), *_notes("B", found.b)]
    verified = " of the record" if found.a.shipped or found.b.shipped else ""
    notes += [
        f"Paired on {deals_text(found.deals, found.decks)}. "
        f"Every result{verified} follows from its actions.",
        f"Rules: {settings_text(rules)}",
        *_warnings(found.a.coverage.warnings, found.b.coverage.warnings),
        *(f"Warning: {text}" for text in found.warnings),
    ]
    (print_markdown if markdown else print_table)(title, rows, notes)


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
