"""`solitaire review`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from solitaire_agents.analysis.review import review as review_record
from solitaire_agents.cli import options, showing
from solitaire_agents.cli.output import (
    exit_on_false_claim,
    print_table,
    progress_bar,
    title_text,
    with_interval,
)
from solitaire_agents.console.printable import printable
from solitaire_agents.storage.atomic import write_whole
from solitaire_envs.errors import InputError

if TYPE_CHECKING:
    from solitaire_agents.analysis.report import Fields

MAX_MOVES_SHOWN = 4


def review(
    file: Annotated[Path, typer.Argument(help="A record from eval or play.", show_default=False)],
    deal: Annotated[int | None, typer.Option(help="Review only the game of this deal.")] = None,
    game: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Review only the record's Nth game, from 1."),
    ] = None,
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a page of one game: the first unless chosen."),
    ] = None,
    effort: options.ReviewEffort = None,
    jobs: options.ReviewJobs = 1,
    as_json: showing.Json = False,
) -> None:
    """Show what each decision lost and each card brought, and the result without the luck."""
    from solitaire_agents.analysis.report import report_of

    if html is not None and (html.suffix.lower() not in (".html", ".htm") or html.is_dir()):
        raise InputError(f"--html needs the name of a file that ends in .html, not {html}")
    if html is not None and deal is None:
        game = game or 1
    with exit_on_false_claim(), progress_bar("review") as progress:
        found = review_record(file, deal, game=game, effort=effort, jobs=jobs, progress=progress)
    report = report_of(found)
    if html is not None:
        write_whole(html, found.page().encode())
        print(f"Wrote {printable(html)}.", file=sys.stderr)
    if as_json:
        print(json.dumps(report))
    else:
        _print(report, title_text(found.header.env_id, found.header.open_cards))


def _print(report: "Fields", title: str) -> None:
    from solitaire_agents.analysis.words import number_format
    from solitaire_agents.registry.analysts import scale_of
    from solitaire_envs.for_agents import words

    scale, games = scale_of(report["env_id"]), report["by_game"]
    shown = number_format(scale)
    result = "Win rate" if scale.measure == "win" else "Mean score"
    figures = {
        result: ("result", shown),
        f"{result} less luck": ("adjusted", shown),
        "Luck a game": ("luck_per_game", f"+{shown}"),
        "Loss a game": ("loss_per_game", shown),
        "Loss a decision": ("loss_per_decision", shown.replace("1", "2")),
    }
    print_table(
        f"{title}: {words.plural(len(games), 'game')} of {report['agent']}, "
        f"reviewed at effort {report['effort']:g}",
        [
            ["", "Mean [95% interval]"],
            *(
                [name, with_interval(report[key], report[f"{key}_ci"], style)]
                for name, (key, style) in figures.items()
            ),
        ],
        [
            f"{report['coefficient']:.0%} of the luck is taken out.",
            *(f"Warning: {text}" for text in report["warnings"]),
            "",
        ],
    )
    print_table("By stage, for each game", _stage_rows(report, shown), [])
    if len(games) == 1:
        rows = [_decision_row("", each, shown)[1:] for each in games[0]["decisions"]]
        print_table("Each move that could not be taken back", [_DECISION[1:], *rows], [])
    if report["worst"]:
        rows = [_decision_row(_place_of(each), each, shown) for each in report["worst"]]
        print_table("The worst decisions", [_DECISION, *rows], [])
    else:
        print(f"No decision lost {scale.mistake:{shown}} or more.")


def _stage_rows(report: "Fields", shown: str) -> list[list[str]]:
    def mean(key: str) -> float:
        return sum(game[key] for game in report["by_game"]) / report["games"]

    rows = [
        ["", "Decisions", "Mistakes", "Loss", "Luck"],
        ["The opening cards", "", "", "", f"{mean('opening_luck'):+{shown}}"],
    ]
    for stage in report["stages"]:
        counts = f"{stage['decisions']:.1f}", f"{stage['mistakes']:.1f}"
        values = f"{stage['loss']:{shown}}", f"{stage['luck']:+{shown}}"
        rows.append([stage["name"], *counts, *values])
    if mean("forfeited"):
        rows.append(["Left unfinished", "", "", f"{mean('forfeited'):{shown}}", ""])
    return rows


_DECISION = ["Game", "Move", "Played", "Value", "Loss", "Luck", "Better"]


def _place_of(decision: "Fields") -> str:
    return f"game {decision['game']}" if decision["deal"] is None else f"deal {decision['deal']}"


def _decision_row(place: str, decision: "Fields", shown: str) -> list[str]:
    from solitaire_agents.analysis.words import moves_text

    better, luck = decision["better"], decision["luck"]
    return [
        place,
        str(decision["move"]),
        decision["played"],
        f"{decision['value']:{shown}}",
        f"{decision['loss']:{shown}}",
        "" if luck is None else f"{luck:+{shown}}",
        moves_text(better["moves"], MAX_MOVES_SHOWN) if better else "",
    ]
