"""The lines of a position's text, each a label and some words, for a game to make sense of."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import dropwhile
from typing import NamedTuple

from solitaire_envs.cards import FACE_DOWN, NAMES
from solitaire_envs.errors import InputError
from solitaire_envs.formats.written import SEPARATORS, card_of, quoted

UNKNOWN = "??"

_SEPARATOR = re.compile(f"[{SEPARATORS}|]")
_WORD = re.compile(r"\[[^\[\]]*\]|\[?[^ \[]+|\[")
_COUNT = re.compile("([0-9]{1,9})(?: cards)?", re.IGNORECASE)
_UNKNOWN_WORDS = (UNKNOWN, "?", "xx")
_NO_CARDS = re.compile(r"[(\[]?(?:empty|none|[-–—]+| *)[)\]]?", re.IGNORECASE)
_MARKUP = re.compile(r"^\s*[-*•>]\s(?=.*\w)|\*\*|__")  # Markdown's bullets and bold type.
# Such as "3", "3.", "(3)", "column 3", "column_3" or "c3".
_NUMBERED_LABEL = re.compile(r"[(\[]?(?P<part>[a-z]*)[._-]? ?(?P<number>[0-9]{1,2})[.)\]]?")
_AFTER_LABEL = ("-", "–", "—", "=", "->", "→")


class Card(NamedTuple):
    code: int  # `FACE_DOWN` if it is not known.
    face_down: bool
    line: int


class Line(NamedTuple):
    number: int
    label: str | None  # What stands before the colon, in lower case.
    words: list[str]

    def error(self, cause: str) -> InputError:
        return InputError(f"line {self.number}: {cause}")

    def cards(self) -> list[Card]:
        """Each word as a card: `7D`, or face down as `[7D]` or `??`."""
        return [] if self.is_empty() else [self.card(word) for word in self.words]

    def is_empty(self) -> bool:
        """Whether it has no words, or one such as `-` or `empty`."""
        return _NO_CARDS.fullmatch(" ".join(self.words)) is not None

    def card(self, word: str) -> Card:
        bracketed = word[0] + word[-1] == "[]"
        name = word[1:-1].strip() if bracketed else word
        if name.lower() in _UNKNOWN_WORDS:
            return Card(FACE_DOWN, True, self.number)
        if " " in name:
            raise self.error("give each face-down card its own brackets, like [9S] [4H]")
        return Card(card_of(name or word, f"line {self.number}"), bracketed, self.number)


class Sections(NamedTuple):
    """A position's lines, sorted by their labels."""

    numbered: list[Line]  # In the order of their numbers.
    plain: list[Line]  # Those with no label that come first.
    named: dict[str, Line]
    stock: list[Line]  # The line `stock:`, and those with no label that continue it.
    counts_from: int  # The first number; 0 if there are none.

    def required(self, label: str, example: str) -> Line:
        if label not in self.named:
            raise InputError(f"the line '{label}:' is missing; write it like '{label}: {example}'")
        return self.named[label]


def words_of(text: str) -> list[str]:
    return _WORD.findall(_SEPARATOR.sub(" ", text))


def lines_of(text: str) -> list[Line]:
    lines = []
    for number, line in enumerate(text.split("\n"), 1):
        label, colon, rest = _MARKUP.sub(" ", line).partition(":")
        if colon:
            lines.append(Line(number, " ".join(words_of(label)).lower(), words_of(rest)))
        elif words := words_of(label):
            lines.append(Line(number, None, words))
    return lines


def sections_of(
    lines: list[Line], parts: Sequence[str], count: int, names: Sequence[str]
) -> Sections:
    """Sort the lines of a game with `count` numbered lines, and lines labelled by `names`.

    `parts` are the words that may stand before a number, the first such as "column".
    """
    if not lines:
        raise InputError("there are no cards")
    part, key_of = parts[0], partial(_key_of, parts=parts, count=count, names=names)
    labels = ", ".join(f"{name}:" for name in names)
    labelled: dict[str | int, Line] = {}
    plain: list[Line] = []
    stock: list[Line] = []
    last_key = None
    for line in dropwhile(partial(_is_heading, key_of=key_of), lines):
        awaits_count = last_key == "stock" and not stock[-1].words
        if line.label is None and not (awaits_count and count_in(line.words) is not None):
            line = _with_leading_label(line, key_of)
        if line.label is not None:
            if (last_key := key_of(line.label)) is None:
                raise line.error(
                    f"{quoted(line.label + ':')} is no label; the {part}s are {_ranges(count)}, "
                    f"and the other lines {labels}"
                )
            if last_key in labelled:
                first = labelled[last_key].number
                raise line.error(f"'{last_key}:' stands on line {first} already")
            labelled[last_key] = line
        if last_key == "stock":
            stock.append(line)
        elif last_key is None:
            line.cards()  # A title is named as such, before it upsets the count of lines.
            plain.append(line)
        elif line.label is None:
            raise line.error(
                f"this line has no label; write each {part} on one line, and begin the others "
                f"with {labels}"
            )

    numbered = {key: line for key, line in labelled.items() if isinstance(key, int)}
    named = {key: line for key, line in labelled.items() if isinstance(key, str)}
    if numbered and plain:
        raise plain[0].error(f"this line has no label; number every {part} or none")
    counts_from = _first_number(numbered, part, count) if numbered else 0
    return Sections([numbered[key] for key in sorted(numbered)], plain, named, stock, counts_from)


def _key_of(label: str, parts: Sequence[str], count: int, names: Sequence[str]) -> str | int | None:
    """The number that a label gives, or the name that it is in the singular or the plural."""
    if numbered := _NUMBERED_LABEL.fullmatch(label):
        number = int(numbered["number"])
        return number if numbered["part"] in ("", *parts) and number <= count else None
    return next((name for name in names if name.rstrip("s") == label.rstrip("s")), None)


def _is_heading(line: Line, key_of: Callable[[str], str | int | None]) -> bool:
    """Such as `Tableau:`, with no cards and no number that could make it a mistyped label."""
    label = line.label or ""
    return bool(label) and not (line.words or re.search("[0-9]", label) or key_of(label))


def _with_leading_label(line: Line, key_of: Callable[[str], str | int | None]) -> Line:
    """A line with no colon may still begin with a label, as in `3. KS` or `Column 3 - KS`."""
    for length in (2, 1):
        label, rest = " ".join(line.words[:length]).lower(), line.words[length:]
        if key_of(label) is not None:
            return Line(line.number, label, rest[1:] if rest and rest[0] in _AFTER_LABEL else rest)
    return line


def _first_number(numbered: dict[int, Line], part: str, count: int) -> int:
    """0 or 1, if the lines are numbered in full from there and their order is unambiguous."""
    last = list(numbered.values())[-1]
    if 0 in numbered and count in numbered:
        raise numbered[count].error(f"there are {count} {part}s: {_ranges(count)}")
    if list(numbered) == [*range(1, count), 0]:
        raise last.error(f"is this the first {part} or the last? Put it first, or call it {count}:")
    first = int(count in numbered)
    if missing := set(range(first, first + count)) - numbered.keys():
        which = f"0 or {count}" if missing == {0} else min(missing - {0})
        raise last.error(f"{part} {which} is missing; there is a line for each, {_ranges(count)}")
    return first


def _ranges(count: int) -> str:
    return f"0: to {count - 1}: or 1: to {count}:"


def count_in(words: list[str]) -> int | None:
    """The number that these words are, such as `30` or `30 cards`."""
    count = _COUNT.fullmatch(" ".join(words))
    return int(count[1]) if count else None


def stock_of(lines: list[Line], max_cards: int) -> tuple[list[Card], bool]:
    """The stock's cards in dealing order, and whether they were listed and not just counted."""
    first = lines[0]
    if (count := count_in([word for line in lines for word in line.words])) is None:
        cards = [card for line in lines for card in line.cards()]
        count, listed = len(cards), True
    else:
        cards, listed = [Card(FACE_DOWN, True, first.number)] * min(count, max_cards), False
    if count > max_cards:
        raise first.error(f"the stock has {count} cards, and can have at most {max_cards}")
    return cards, listed


def last_lines(cards: Iterable[Card]) -> dict[str, int]:
    """The last line on which each card stands, by its name."""
    in_order = sorted(cards, key=lambda card: card.line)
    return {NAMES[card.code]: card.line for card in in_order if card.code != FACE_DOWN}


def name_of(card: int) -> str:
    return UNKNOWN if card == FACE_DOWN else NAMES[card]


def written_line(label: object, words: Iterable[str]) -> str:
    return " ".join([f"{label}:", *words]) + "\n"
