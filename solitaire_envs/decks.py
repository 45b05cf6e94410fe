"""Decks as people type them."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from solitaire_envs.cards import CODES, Cards, names
from solitaire_envs.errors import InputError
from solitaire_envs.registry import bare_id, load_game

MAX_DECK_BYTES = 1_000_000
MAX_CARDS_NAMED = 8

# U+FE0E and U+FE0F follow a suit symbol that was typed as an emoji.
_SUIT_SYMBOLS = str.maketrans("♠♥♦♣♤♡♢♧", "SHDCSHDC", "\ufe0e\ufe0f")
# Quotes and brackets come with a spreadsheet's cells and with a pasted Python or JSON list, and
# the spaces of no width with a byte-order mark or a web page.
_WORD = re.compile(r"[^\s,;\"'“”‘’\[\]\ufeff\u200b]+")


def parse_deck(env_id: str, deck: Any, pack: Cards) -> Cards:
    """The codes of a deck given as text or as a list of cards, which must be those of `pack`."""
    places: dict[str, list[str]] = {}
    codes = []
    for place, word in _words(deck):
        name = word.translate(_SUIT_SYMBOLS).upper().replace("10", "T")
        if name not in CODES:
            raise InputError(
                f"deck, {place}: {word[:20]!r} is not a card; write rank then suit, "
                "like KS, 10h or T♥, and start a comment with #"
            )
        codes.append(CODES[name])
        places.setdefault(name, []).append(place)

    given = Counter({name: len(found) for name, found in places.items()})
    needed = Counter(names(pack))
    if given != needed:
        faults = [_count(name, n, "missing") for name, n in (needed - given).items()]
        extra = [
            f"{_count(name, n, 'extra')} (the last at {places[name][-1]})"
            for name, n in (given - needed).items()
        ]
        size = f"deck has {len(codes)} cards, {env_id} needs {len(pack)}"
        if len(codes) == len(pack):
            size = f"deck has the wrong cards for {env_id}"
        raise InputError(
            f"{size}: {'; '.join(_first_few(part) for part in (faults, extra) if part)}"
        )
    return np.array(codes, np.int8)


def tidy_deck(env_id: str, deck: Any) -> list[str]:
    """The cards of a deck in their one spelling, checked against the game of `env_id`."""
    return names(parse_deck(bare_id(env_id), deck, load_game(env_id).pack))


def read_deck(env_id: str, path: str | os.PathLike[str]) -> list[str]:
    """The cards of a UTF-8 deck file, checked against the game of `env_id`."""
    env_id = bare_id(env_id)  # A wrong id is not the file's fault.
    with Path(path).open("rb") as file:
        content = file.read(MAX_DECK_BYTES + 1)
    if len(content) > MAX_DECK_BYTES:
        raise InputError(f"{path} is over 1 MB, the limit for a deck file")
    try:
        return tidy_deck(env_id, content.decode())
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _words(deck: Any) -> Iterator[tuple[str, str]]:
    """Each word that should be a card, after the place where it stands."""
    if isinstance(deck, str):
        if len(deck) > MAX_DECK_BYTES:
            raise InputError("deck is over 1 MB, the limit for a deck's text")
        for number, line in enumerate(deck.splitlines(), 1):
            for word in _WORD.findall(line.partition("#")[0]):
                yield f"line {number}", word
    elif isinstance(deck, list | tuple) or np.ndim(deck) == 1:
        for number, card in enumerate(deck, 1):
            yield f"card {number}", str(card).strip()
    else:
        raise InputError(f"deck must be text or a list of cards, not {type(deck).__name__}")


def _count(name: str, count: int, fault: str) -> str:
    return f"one {name} is {fault}" if count == 1 else f"{count} {name} are {fault}"


def _first_few(faults: list[str]) -> str:
    more = len(faults) - MAX_CARDS_NAMED
    return ", ".join(faults[:MAX_CARDS_NAMED]) + (f" and {more} more" if more > 0 else "")
