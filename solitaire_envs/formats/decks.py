"""Decks as people type them."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from solitaire_envs.cards import NAMES, Cards, Suits, names
from solitaire_envs.checks.arguments import deal_number
from solitaire_envs.compiled import shuffled
from solitaire_envs.errors import InputError
from solitaire_envs.formats.written import SEPARATORS, card_of, read_text, without_comments
from solitaire_envs.registry.ids import bare_id, load_game
from solitaire_envs.registry.notations import find_notation

MAX_CARDS_NAMED = 8
USE_POSITION = (
    "a deck lists the cards in dealing order, so give this with --position "
    "(from Python, to solitaire_envs.text.parse_position)"
)

_WORD = re.compile(rf"[^{SEPARATORS}\[\]]+")
# What can set groups of cards apart: marks, and line ends with or without wide gaps.
_DIVIDERS = [r"\n[^\w\n]*\n", r"[\[\]]", ";", ",", "\t", "[\"'`“”‘’]"]
_LINE_DIVIDERS = [r"\n", r"\n|\s\s", r"\n|[ ,;\t]{3}"]
_SIGN_OF_A_POSITION = re.compile(r"(?<!\w)(?:[0-9]:|stock\W?:|\?\?)", re.IGNORECASE)


class Deck(NamedTuple):
    cards: Cards  # In the env's suits.
    suits: Suits  # Those that it was written in.


def deck(env_id: str, deal: int) -> list[str]:
    """The cards of deal number `deal`, in dealing order."""
    return names(shuffled(load_game(env_id).pack, deal_number(deal)))


def parse_deck(env_id: str, deck: Any, pack: Cards) -> Cards:
    """The codes of a deck given as text or as a list of cards, which must be those of `pack`."""
    return _parse(env_id, deck, pack).cards


def tidy_deck(env_id: str, deck: Any) -> list[str]:
    """The cards of a deck in their one spelling, checked against the game of `env_id`."""
    return names(parse_deck(bare_id(env_id), deck, load_game(env_id).pack))


def load_deck(env_id: str, path: str | os.PathLike[str]) -> Deck:
    """A deck file, checked against the game of `env_id`."""
    env_id = bare_id(env_id)  # A wrong id is not the file's fault.
    text = read_text(path, "deck")
    try:
        return _parse(env_id, text, load_game(env_id).pack)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_deck(env_id: str, path: str | os.PathLike[str]) -> list[str]:
    """The cards of a deck file in their one spelling, and in the env's suits."""
    return names(load_deck(env_id, path).cards)


def _parse(env_id: str, deck: Any, pack: Cards) -> Deck:
    if isinstance(deck, str):
        text = without_comments(deck, "deck")
        if _SIGN_OF_A_POSITION.search(text):
            _refuse_position(env_id)
        words = [
            (f"line {number}", word)
            for number, line in enumerate(text.split("\n"), 1)
            for word in _WORD.findall(line)
        ]
        groupings: Iterable[list[int]] = _groupings(text)
    elif isinstance(deck, list | tuple) or np.ndim(deck) == 1:
        words = [(f"card {number}", str(card).strip()) for number, card in enumerate(deck, 1)]
        groupings = [[_cards_in(item) for item in deck]]
    else:
        raise InputError(f"deck must be text or a list of cards, not {type(deck).__name__}")
    for sizes in groupings:
        _refuse_columns(env_id, sizes)

    written = [card_of(word, f"deck, {place}") for place, word in words]
    suits = Suits.of(written, pack)
    codes = [suits.in_env(card) for card in written]
    if Counter(codes) != Counter(pack.tolist()):
        last_places = {code: place for code, (place, _) in zip(codes, words, strict=True)}
        raise InputError(suits.shown(_wrong_cards(env_id, codes, pack, last_places)))
    return Deck(np.array(codes, np.int8), suits)


def _cards_in(item: Any) -> int:
    return len(item if isinstance(item, list | tuple | np.ndarray) else _WORD.findall(str(item)))


def _groupings(text: str) -> Iterator[list[int]]:
    """For each way to divide the text, how many cards there are in each of its groups."""
    yield from (_sizes(text, divider) for divider in _DIVIDERS)
    lines = [line for line in text.split("\n") if _WORD.search(line)]
    by_chance = _sizes(text, "\n") if _are_wrapped(lines) else None
    for sizes in *(_sizes(text, divider) for divider in _LINE_DIVIDERS), _sizes_with_holes(lines):
        if sizes != by_chance:
            yield sizes


def _sizes(text: str, divider: str) -> list[int]:
    return [size for part in re.split(divider, text) if (size := len(_WORD.findall(part)))]


def _are_wrapped(lines: list[str]) -> bool:
    """Whether each line ends only because the next card would not fit, so that it is no group."""
    rows = [list(_WORD.finditer(line)) for line in lines]
    width = max((row[-1].end() for row in rows), default=0)
    return all(
        row[-1].end() + below[1].start() - below[0].start() > width
        for row, below in pairwise(rows)
        if len(below) > 1
    )


def _sizes_with_holes(lines: list[str]) -> list[int]:
    """The cards of each line, with a 0 where it leaves out a cell that the line above has."""
    sizes: list[int] = []
    above: list[str] = []
    for line in lines:
        gaps = _WORD.split(line)[:-1]  # One before each card.
        for place, gap in enumerate(gaps):
            if place < len(above) and _is_hole(gap, above[place]):
                sizes += [0, 0]
            elif place == 0:
                sizes.append(0)
            sizes[-1] += 1
        above = gaps
    return sizes


def _is_hole(gap: str, above: str) -> bool:
    """One more space is no hole: it aligns a card under a ten."""
    return len(gap) > len(above) + 1 or any(gap.count(mark) > above.count(mark) for mark in ",;\t")


def _refuse_position(env_id: str) -> None:
    notation = find_notation(env_id)
    if notation and notation.positions:
        raise InputError(f"deck looks like a position; {USE_POSITION}")


def _refuse_columns(env_id: str, sizes: list[int]) -> None:
    if len(sizes) <= 1 or max(sizes) <= 1:  # Most decks: they need no notation to be imported.
        return
    notation = find_notation(env_id)
    if notation and notation.positions and notation.positions.look_like_columns(sizes):
        raise InputError(f"deck looks like columns; {USE_POSITION}")


def _wrong_cards(env_id: str, codes: list[int], pack: Cards, last_places: dict[int, str]) -> str:
    given, needed = Counter(codes), Counter(pack.tolist())
    missing = [_count(card, n, "missing") for card, n in (needed - given).items()]
    extra = [
        f"{_count(card, n, 'extra')} (the last at {last_places[card]})"
        for card, n in (given - needed).items()
    ]
    size = f"deck has {len(codes)} cards, {env_id} needs {len(pack)}"
    if len(codes) == len(pack):
        size = f"deck has the wrong cards for {env_id}"
    return f"{size}: {'; '.join(_first_few(part) for part in (missing, extra) if part)}"


def _count(card: int, count: int, fault: str) -> str:
    return f"one {NAMES[card]} is {fault}" if count == 1 else f"{count} {NAMES[card]} are {fault}"


def _first_few(faults: list[str]) -> str:
    more = len(faults) - MAX_CARDS_NAMED
    return ", ".join(faults[:MAX_CARDS_NAMED]) + (f" and {more} more" if more > 0 else "")
