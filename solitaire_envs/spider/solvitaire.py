"""The JSON deals of the solver Solvitaire.

A pile begins with its covered card, a lower-case suit is face down, ranks may be numbers from
1 to 13, and the stock is dealt from its end. Solvitaire itself prints a face-down card as "##",
which is "??" by the time it gets here, an empty pile as "", and a pile for each foundation.
"""

import json
import re
from collections import Counter
from typing import Any

from solitaire_envs.cards import ACE, FACE_DOWN, KING, RANKS, rank_of, suit_of
from solitaire_envs.errors import InputError
from solitaire_envs.formats.position_lines import UNKNOWN, Card
from solitaire_envs.formats.written import card_of, quoted
from solitaire_envs.spider.actions import COLUMNS
from solitaire_envs.spider.written_table import Pile, WrittenTable

PILES, STOCK, FOUNDATIONS = "tableau piles", "stock", "foundations"
_NUMBERED_RANK = re.compile("^(1[0-3]?)(?=.$)")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


class _Strings:
    """The line of each string in valid JSON, for a walk through it in the order of the text."""

    def __init__(self, text: str) -> None:
        lines = enumerate(text.split("\n"), 1)
        self._lines = (number for number, line in lines for _ in _STRING.finditer(line))
        self.line = 1

    def advance(self) -> int:
        self.line = next(self._lines)
        return self.line

    def error(self, cause: str) -> InputError:
        return InputError(f"line {self.line}: {cause}")


def read(text: str) -> WrittenTable:
    strings, parts = _Strings(text), {}
    for key, value in _pairs(text):
        strings.advance()
        if key in parts:
            raise strings.error(f"{quoted(key)} stands twice")
        if key == PILES:
            if not isinstance(value, list) or len(value) != COLUMNS:
                raise strings.error(f"{PILES!r} must be a list of {COLUMNS} lists of cards")
            parts[key] = [_pile(pile, strings) for pile in value]
        elif key == STOCK:
            parts[key] = [_pile(value, strings)]
        elif key == FOUNDATIONS:
            parts[key] = [_pile(_flattened(value), strings)]
        elif value == "":
            strings.advance()
        elif value != []:
            raise strings.error(
                f"{quoted(key)} is no part of a Spider deal in Solvitaire's JSON, which has "
                f"{PILES!r}, {STOCK!r} and {FOUNDATIONS!r}"
            )
    if PILES not in parts:
        raise strings.error(f"{PILES!r} is missing")
    (stock,), (foundations,) = (parts.get(key, [Pile([], 1)]) for key in (STOCK, FOUNDATIONS))
    return WrittenTable(parts[PILES], Pile(stock.cards[::-1], stock.line), True, _aces(foundations))


def _pairs(text: str) -> tuple[tuple[str, Any], ...]:
    try:
        return json.loads(text, object_pairs_hook=tuple, parse_int=float)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: this is not JSON: {error.msg}") from None
    except RecursionError:
        raise InputError("this JSON is nested too deeply") from None


def _flattened(piles: Any) -> Any:
    if not isinstance(piles, list):
        return piles
    return [word for pile in piles for word in (pile if isinstance(pile, list) else [pile])]


def _pile(words: Any, strings: _Strings) -> Pile:
    if words == "":
        return Pile([], strings.advance())
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise strings.error('a pile here or just below is not a list of cards, like ["9s", "10H"]')
    cards = []
    for word in map(str.strip, words):
        line = strings.advance()
        if word == UNKNOWN:
            cards.append(Card(FACE_DOWN, True, line))
        elif word:
            name = _NUMBERED_RANK.sub(lambda rank: RANKS[int(rank[1]) - ACE], word)
            cards.append(Card(card_of(name, f"line {line}"), word[-1].islower(), line))
    return Pile(cards, cards[0].line if cards else strings.line)


def _aces(foundations: Pile) -> list[Card]:
    """Solvitaire lists every card of a foundation."""
    aces = [card for card in foundations.cards if rank_of(card.code) == ACE]
    runs = Counter((rank, suit_of(ace.code)) for ace in aces for rank in range(ACE, KING + 1))
    if runs != Counter((rank_of(card.code), suit_of(card.code)) for card in foundations.cards):
        raise InputError(
            f"line {foundations.line}: the foundations must be whole runs, ace to king"
        )
    return aces
