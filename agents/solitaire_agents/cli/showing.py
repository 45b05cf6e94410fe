"""The options that `watch`, `play` and `replay` share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from solitaire_agents.cli.output import printable
from solitaire_envs.arguments import deal_number

# Either way, a good player's game takes about twenty seconds.
SPIDER_DELAY, OTHER_DELAY = 0.12, 0.6
LONGEST_DELAY = 60
LONGEST_NAME = 30

Delay = Annotated[
    float | None,
    typer.Option(
        "--delay",
        metavar="SECONDS",
        help=f"Time between moves: Spider {SPIDER_DELAY}, Poker Slide {OTHER_DELAY}.",
    ),
]


def delay_for(env_id: str, delay: float | None) -> float:
    if delay is None:
        return SPIDER_DELAY if env_id.startswith("Spider-") else OTHER_DELAY
    if not 0 <= delay <= LONGEST_DELAY:
        raise ValueError(f"--delay must be from 0 to {LONGEST_DELAY} seconds, not {delay}")
    return delay


def reset_options(env_id: str, deal: int | None, deck: Path | None, default: int) -> dict[str, Any]:
    from solitaire_envs.decks import read_deck

    if deck is None:
        return {"deal": deal_number(default if deal is None else deal)}
    if deal is not None:
        raise ValueError("give --deal or --deck, not both")
    return {"deck": read_deck(env_id, deck)}


def player_name(name: str) -> str:
    """A name from a record or the command line, fit for a caption. A path keeps its end."""
    name = printable(name)
    return name if len(name) <= LONGEST_NAME else "…" + name[1 - LONGEST_NAME :]
