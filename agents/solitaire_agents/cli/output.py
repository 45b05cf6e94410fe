"""Writing to the terminal. Results go to standard output, and progress to standard error."""

import contextlib
import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import typer
from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Column, Table
from rich.text import Text

from solitaire_agents.console.printable import printable
from solitaire_agents.interface.agent import AGENT_ENV_KWARGS
from solitaire_agents.records import VerificationError

SECONDS_BETWEEN_LOG_LINES = 30
FALSE_CLAIM, INTERRUPTED = 1, 130  # Exit statuses.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|~&$@#]|(?<![^\W_])_|_(?![^\W_])")


def settings_text(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items())


def player_text(player: Any) -> str:
    """What an agent chose for itself, and its note, from a `Result` or a `Side`."""
    own = {name: value for name, value in player.env_kwargs.items() if name in AGENT_ENV_KWARGS}
    settings = settings_text({"seed": player.seed} | player.agent_kwargs | own)
    return f"{settings}; {player.agent_note}" if player.agent_note else settings


def title_text(env_id: str, open_cards: bool) -> str:
    return f"{env_id} with open cards" if open_cards else env_id


@contextlib.contextmanager
def exit_on_false_claim() -> Iterator[None]:
    """A result that does not follow from its actions has an exit status of its own."""
    try:
        yield
    except VerificationError as error:
        print(f"solitaire: {printable(error)}", file=sys.stderr)
        raise typer.Exit(FALSE_CLAIM) from None


def with_interval(value: float, interval: tuple[float, float] | None, number_format: str) -> str:
    ends = (
        ""
        if interval is None
        else f" [{interval[0]:{number_format}}, {interval[1]:{number_format}}]"
    )
    return f"{value:{number_format}}{ends}"


def print_table(title: str, rows: Sequence[Sequence[str]], notes: Sequence[str]) -> None:
    """The first row is the heading. No text is read as markup, and the first column folds."""
    heading, *body = rows
    columns = [
        Column(name, justify="right" if index else "left", overflow="fold", no_wrap=index > 0)
        for index, name in enumerate(heading)
    ]
    table = Table(
        *columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 0, 0, 1)
    )
    for row in body:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console()
    console.print(Text(printable(title), "bold"), end="\n\n", soft_wrap=True)
    console.print(table)
    console.print()
    for note in notes:
        console.print(Text(printable(note)), soft_wrap=True)


def print_markdown(title: str, rows: Sequence[Sequence[str]], notes: Sequence[str]) -> None:
    """As `print_table`. Only the first column may hold users' text."""
    heading, *body = ([_escape(first), *figures] for first, *figures in rows)
    print(f"{_escape(title)}\n")
    for row in [heading, ["---", *["---:"] * (len(heading) - 1)], *body]:
        print(f"| {' | '.join(row)} |")
    print("", *(f"- {_escape(note)}" for note in notes), sep="\n")


def _escape(text: str) -> str:
    """Users' words stay text. An underscore inside a word means nothing in Markdown."""
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", printable(text))


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """A function of `(done, total)` that draws a bar on a terminal, and a rare line in a log."""
    label = printable(label)
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    bar = Progress(
        *columns,
        TimeRemainingColumn(),
        console=console,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
    )
    task, logged = bar.add_task(label, total=None), time.monotonic()

    def report(done: int, total: int) -> None:
        nonlocal logged
        bar.update(task, completed=done, total=total)
        if not console.is_interactive and time.monotonic() - logged > SECONDS_BETWEEN_LOG_LINES:
            print(f"{label}: {done:,} of {total:,}", file=sys.stderr)
            logged = time.monotonic()

    with bar if console.is_interactive else contextlib.nullcontext():
        yield report
