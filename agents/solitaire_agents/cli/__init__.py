"""The `solitaire` command. Each subcommand has a module, and in it a function, of its name."""

import contextlib
import importlib
import importlib.metadata
import io
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from solitaire_agents.console.printable import printable
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import ERROR_HANDLER, MissingExtraError

COMMANDS = (
    "train",
    "eval",
    "compare",
    "experiment",
    "report",
    "watch",
    "play",
    "replay",
    "review",
    "hint",
    "follow",
    "solve",
    "warm_up",
)
USER_MISTAKE = 2
MAX_MESSAGE_LENGTH = 1000

app = typer.Typer(
    help="Train, evaluate and watch agents at Spider and Poker Slide; play, or get a hint.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"solitaire {importlib.metadata.version('solitaire-envs')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")
    ] = False,
) -> None:
    """Only declares `--version`, which its callback handles."""


for _name in COMMANDS:
    _module = importlib.import_module(f"{__name__}.{_name}")
    app.command(_name.replace("_", "-"))(getattr(_module, _name))


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status. A user's mistake gives one line."""
    arguments = sys.argv[1:] if arguments is None else arguments
    _survive_any_encoding()
    try:
        return app(list(arguments) or ["--help"], prog_name="solitaire", standalone_mode=False) or 0
    except typer.Abort:
        return 1
    except Exception as error:
        if (message := _users_mistake(error)) is None:
            raise
        print(f"solitaire: {printable(message[:MAX_MESSAGE_LENGTH])}", file=sys.stderr)
        return USER_MISTAKE


def _survive_any_encoding() -> None:
    streams = {sys.stdin: "replace", sys.stdout: ERROR_HANDLER, sys.stderr: ERROR_HANDLER}
    for stream, errors in streams.items():
        if isinstance(stream, io.TextIOWrapper):
            with contextlib.suppress(io.UnsupportedOperation):  # Input that has been read from.
                stream.reconfigure(errors=errors)


def _users_mistake(error: Exception) -> str | None:
    """What to tell the user, or `None` for a fault, which gets a traceback."""
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, InputError | OSError | MissingExtraError):
        return str(error)
    # A mistake on the command line. Its base class is click's in older typers and typer's in newer.
    return error.format_message() if hasattr(error, "format_message") else None
