"""A function as a command of its own."""

import sys
from collections.abc import Callable

import typer

from solitaire_agents.console.printable import printable
from solitaire_envs.errors import InputError


def run_script(function: Callable[..., object]) -> None:
    """A user's mistake gives one line and exit status 2, as in the `solitaire` command."""
    try:
        typer.run(function)
    except (InputError, OSError) as error:
        print(f"{function.__name__}: {printable(error)}", file=sys.stderr)
        sys.exit(2)
