"""Asking the user for the table that a game starts from."""

import re

from solitaire_agents.cli.following.game import FollowedGame, with_suits
from solitaire_agents.console.printable import printable
from solitaire_agents.records import Header
from solitaire_envs import text
from solitaire_envs.cards import NAMES, RANKS, SUITS
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import card_of, load_game, words_of

_CARD = re.compile(rf"\b[{RANKS}][{SUITS}]\b")
PROMPT = """\
For a new deal, type the {count} cards that show on one line, like KS 10h 4d ...,
from left to right and row by row. For a game in progress, paste its position,
and then press Enter until the board shows."""


def ask_for_table(header: Header) -> FollowedGame | None:
    """`None` if the input ends first."""
    observation, _ = header.make_env().reset(options={"deal": 0})
    template = text.describe(header.env_id, observation)  # Any deal shows cards in the same places.
    count = len(_CARD.findall(template))
    print(PROMPT.format(count=count))
    while (typed := _lines(count)) is not None:
        try:
            return FollowedGame(header, _position(header.env_id, typed, template, count))
        except InputError as error:
            print(f"✗ {printable(error)}\nType the table again.")
    return None


def _is_cards_only(typed: str) -> bool:
    return not re.search(r"[:?\[{#]|xx|stock", typed, re.IGNORECASE)


def _lines(count: int) -> str | None:
    """One line with a new deal's cards; or all up to two empty lines, as a paste may have one."""
    lines: list[str] = []
    while lines[-2:] != ["", ""]:
        try:
            line = input("  " if lines else "> ").strip()
        except EOFError:
            break
        if line.lower() in ("quit", "exit") or (line.lower() == "q" and not lines):
            return None
        if not lines and _is_cards_only(line) and len(words_of(line)) >= count:
            return line
        if line or lines:
            lines.append(line)
    return "\n".join(lines) or None


def _position(env_id: str, typed: str, template: str, count: int) -> str:
    if not _is_cards_only(typed) or len(words_of(typed)) > 2 * count:
        return typed
    names = with_suits(words_of(typed), load_game(env_id).pack, SUITS[0])
    cards = [NAMES[card_of(name, f"card {number}")] for number, name in enumerate(names, 1)]
    if len(cards) != count:
        raise InputError(f"a new deal shows {count} cards, and that is {len(cards)}")
    return _CARD.sub(lambda _: cards.pop(0), template)
