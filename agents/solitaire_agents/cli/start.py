"""Where a game begins: at `--deal`, `--deck` or `--position`."""

from pathlib import Path
from typing import Any, NamedTuple

from solitaire_agents.cli.terminal.board import Board
from solitaire_agents.records import Header
from solitaire_envs.cards import ENV_SUITS, Suits, names
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import deal_number, load_deck
from solitaire_envs.notation import Position
from solitaire_envs.text import load_position


class Start(NamedTuple):
    options: dict[str, Any]  # For `reset`; none for a position.
    suits: Suits = ENV_SUITS
    position: Position | None = None

    def board(self, header: Header) -> Board:
        return Board(header, self.options, suits=self.suits, position=self.position)


def start_of(
    env_id: str,
    deal: int | None,
    deck: Path | None,
    position: Path | None,
    default: int | None = None,
) -> Start:
    """The start that the options choose, or else the deal `default`."""
    options = {"--deal": deal, "--deck": deck, "--position": position}
    given = [name for name, value in options.items() if value is not None]
    if len(given) > 1:
        raise InputError(f"give {given[0]} or {given[1]}, not both")
    if position is not None:
        written = load_position(env_id, position)
        return Start({}, written.suits, written)
    if deck is not None:
        cards, suits = load_deck(env_id, deck)
        return Start({"deck": names(cards)}, suits)
    if deal is None and default is None:
        raise InputError("say which game: give --position FILE, --deal N or --deck FILE")
    return Start({"deal": deal_number(default if deal is None else deal)})
