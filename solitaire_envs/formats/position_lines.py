"""The lines of a position's text, each a label and some words, for a game to make sense of."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from solitaire_envs.cards import FACE_DOWN, NAMES
from solitaire_envs.errors import InputError
from solitaire_envs.formats.written import SEPARATORS, card_of, quoted

UNKNOWN = "??"

_SEPARATOR = re.compile(f"[{SEPARATORS}]")
_WORD = re.compile(r"\[[^\[\]]*\]|\[?[^ \[]+|\[")
_COUNT = re.compile("[0-9]{1,9}")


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
        return [self.card(word) for word in self.words]

    def card(self, word: str) -> Card:
        bracketed = word[0] + word[-1] == "[]"
        name = word[1:-1].strip() if bracketed else word
        if name == UNKNOWN:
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

    def required(self, label: str, example: str) -> Line:
        if label not in self.named:
            raise InputError(f"the line '{label}:' is missing; write it like '{label}: {example}'")
        return self.named[label]


def words_of(text: str) -> list[str]:
    return _WORD.findall(_SEPARATOR.sub(" ", text))


def lines_of(text: str) -> list[Line]:
    lines = []
    for number, line in enumerate(text.split("\n"), 1):
        label, colon, rest = line.partition(":")
        if colon:
            lines.append(Line(number, " ".join(words_of(label)).lower(), words_of(rest)))
        elif words := words_of(line):
            lines.append(Line(number, None, words))
    return lines


def sections_of(lines: list[Line], part: str, count: int, names: Sequence[str]) -> Sections:
    """Sort the lines of a game with `count` of a `part`, such as "column", and lines of `names`."""
    if not lines:
        raise InputError("there are no cards")
    numbers = [str(number) for number in range(count)]
    labelled: dict[str, Line] = {}
    plain, stock, last_label = [], [], None
    for line in lines:
        last_label = last_label if line.label is None else line.label
        if line.label in labelled:
            first = labelled[line.label].number
            raise line.error(f"'{line.label}:' stands on line {first} already")
        if line.label is not None:
            if line.label not in (*numbers, *names):
                raise line.error(
                    f"{quoted(line.label + ':')} is no label; the {part}s are 0: to {count - 1}:, "
                    f"and the other lines {', '.join(name + ':' for name in names)}"
                )
            labelled[line.label] = line
        if last_label == "stock":
            stock.append(line)
        elif last_label is None:
            line.cards()  # A title is named as such, before it upsets the count of lines.
            plain.append(line)
        elif line.label is None:
            raise line.error(f"this line has no label; write each {part} on one line")

    numbered = [labelled.pop(number) for number in numbers if number in labelled]
    if numbered and plain:
        raise plain[0].error(f"this line has no label; number every {part} or none")
    if numbered and len(numbered) < count:
        missing = min(set(numbers) - {line.label for line in numbered})
        raise numbered[-1].error(
            f"{part} {missing} is missing; there is a line for each, from 0: to {count - 1}:"
        )
    return Sections(numbered, plain, labelled, stock)


def stock_of(lines: list[Line], most: int) -> tuple[list[Card], bool]:
    """The stock's cards in dealing order, and whether they were listed and not just counted."""
    first = lines[0]
    words = [word for line in lines for word in line.words]
    if len(words) != 1 or not _COUNT.fullmatch(words[0]):
        cards = [card for line in lines for card in line.cards()]
        count, listed = len(cards), True
    else:
        count, listed = int(words[0]), False
        cards = [Card(FACE_DOWN, True, first.number)] * min(count, most)
    if count > most:
        raise first.error(f"the stock has {count} cards, and can have at most {most}")
    return cards, listed


def last_lines(cards: Iterable[Card]) -> dict[str, int]:
    """The last line on which each card stands, by its name."""
    in_order = sorted(cards, key=lambda card: card.line)
    return {NAMES[card.code]: card.line for card in in_order if card.code != FACE_DOWN}


def name_of(card: int) -> str:
    return UNKNOWN if card == FACE_DOWN else NAMES[card]


def written_line(label: object, words: Iterable[str]) -> str:
    return " ".join([f"{label}:", *words]) + "\n"
