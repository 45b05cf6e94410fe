"""The options that `watch`, `play` and `replay` share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from solitaire_agents.description import description_of
from solitaire_agents.printable import printable
from solitaire_envs.core.arguments import deal_number
from solitaire_envs.errors import InputError

LONGEST_DELAY = 60
LONGEST_NAME = 30

Delay = Annotated[
    float | None,
    typer.Option(
        "--delay",
        metavar="SECONDS",
        help="Time between moves; the game's own pace unless given.",
    ),
]


def delay_for(env_id: str, delay: float | None) -> float:
    if delay is None:
        return description_of(env_id).delay
    if not 0 <= delay <= LONGEST_DELAY:
        raise InputError(f"--delay must be from 0 to {LONGEST_DELAY} seconds, not {delay}")
    return delay


def reset_options(env_id: str, deal: int | None, deck: Path | None, default: int) -> dict[str, Any]:
    from solitaire_envs.decks import read_deck

    if deck is None:
        return {"deal": deal_number(default if deal is None else deal)}
    if deal is not None:
        raise InputError("give --deal or --deck, not both")
    return {"deck": read_deck(env_id, deck)}


def player_name(name: str) -> str:
    """A name from a record or the command line, fit for a caption. A path keeps its end."""
    name = printable(name)
    return name if len(name) <= LONGEST_NAME else "…" + name[1 - LONGEST_NAME :]
