"""The options that `watch`, `play`, `replay`, `hint` and `solve` share."""

from pathlib import Path
from typing import Annotated

import typer

from solitaire_agents.console.printable import printable
from solitaire_agents.registry.descriptions import description_of
from solitaire_envs.errors import InputError

MAX_DELAY = 60
MAX_NAME_LENGTH = 30

Delay = Annotated[
    float | None,
    typer.Option(
        "--delay",
        metavar="SECONDS",
        help="Time between moves; the game's own pace unless given.",
    ),
]
PositionFile = Annotated[
    Path | None,
    typer.Option(
        "--position",
        metavar="FILE",
        help="Begin at the position in this file; see docs/environments/text.md.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print the answer as JSON.")]


def delay_for(env_id: str, delay: float | None) -> float:
    if delay is None:
        return description_of(env_id).delay
    if not 0 <= delay <= MAX_DELAY:
        raise InputError(f"--delay must be from 0 to {MAX_DELAY} seconds, not {delay}")
    return delay


def player_name(name: str) -> str:
    """A name from a record or the command line, fit for a caption. A path keeps its end."""
    name = printable(name)
    return name if len(name) <= MAX_NAME_LENGTH else "…" + name[1 - MAX_NAME_LENGTH :]
