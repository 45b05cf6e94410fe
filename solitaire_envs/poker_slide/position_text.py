"""Poker Slide's positions as text."""

from functools import partial

import numpy as np

from solitaire_envs.cards import ENV_SUITS, FACE_DOWN, FIRST_CARD, NAMES, NO_CARD, Cards, names
from solitaire_envs.drawing.words import plural
from solitaire_envs.errors import InputError
from solitaire_envs.formats.position_lines import (
    Card,
    Line,
    Sections,
    count_in,
    lines_of,
    name_of,
    sections_of,
    stock_of,
    written_line,
)
from solitaire_envs.game import Array
from solitaire_envs.notation import Position, PositionFormat
from solitaire_envs.poker_slide.actions import RESERVES, SIZE
from solitaire_envs.poker_slide.observation import CARDS
from solitaire_envs.poker_slide.rules import FULL, SPENT, STOCK, UNUSED

HELP = """\
The five numbered lines are the rows of the grid; its columns are 0 to 4 from
the left. A card is a rank (A 2-9 T J Q K) and a suit (S H D C). "hand" is the
card to play. Each of the reserves 1 to 3 holds a card, or is free or spent.
"discards" are out of play. "stock", if given, is the cards to come, in order."""

LABELS = ("hand", "reserves", "discards", "stock", "turns left")
EMPTY_RESERVES = {UNUSED: "free", SPENT: "spent"}
_RESERVE_WORDS = {word: state for state, word in EMPTY_RESERVES.items()} | {"unused": UNUSED}


def write(observation: Array, hidden: Cards | None, counts_from: int) -> str:
    seen = CARDS.split(observation)
    turns = int(seen["turns_left"])
    hand = [NAMES[int(seen["hand"])], f" # turns left: {turns}"] if turns else []
    reserves = zip(seen["reserves"].tolist(), seen["reserve_state"].tolist(), strict=True)
    discards = (np.flatnonzero(seen["discarded"]) + FIRST_CARD).astype(np.int8)
    lines = [
        *(written_line(index, names(row)) for index, row in enumerate(seen["grid"], counts_from)),
        written_line("hand", hand),
        written_line(
            "reserves", (EMPTY_RESERVES.get(use) or NAMES[card] for card, use in reserves)
        ),
        written_line("discards", names(discards)),
    ]
    if hidden is not None:
        lines.append(written_line("stock", map(name_of, hidden[hidden != NO_CARD].tolist())))
    return "".join(lines)


def read(text: str, pack: Cards) -> Position:
    sections = sections_of(lines_of(text), ("row", "r"), SIZE, LABELS)
    grid = [card for row in _rows(sections) for card in _face_up(row)]
    hand_line = sections.required("hand", "7D")
    hand = _face_up(hand_line)
    if len(hand) > 1:
        raise hand_line.error("the hand is one card; those to come stand after 'stock:'")
    reserves_line = sections.required("reserves", "spent 4S free")
    reserves = _reserves(reserves_line)
    kept = [card for card, _ in reserves if card]
    discards_line = sections.required("discards", "3S 9H")
    discards = _face_up(discards_line)
    shown = grid + hand + kept + discards
    _refuse_repeats(shown)

    face_down = len(pack) - len(shown)
    if face_down and not hand:
        raise hand_line.error(f"the hand is empty, though {face_down} cards are yet to be seen")
    turns = face_down + len(hand)
    if (stated := sections.named.get("turns left")) and count_in(stated.words) != turns:
        raise stated.error(
            f"these cards leave {plural(turns, 'turn')}, counting the card in hand; "
            "is every discard listed?"
        )
    observation = np.zeros(CARDS.size, np.int8)
    seen = CARDS.split(observation)
    seen["grid"].flat = [card.code for card in grid]
    seen["hand"][...] = hand[0].code if hand else NO_CARD
    seen["reserves"][:] = [card.code if card else NO_CARD for card, _ in reserves]
    seen["reserve_state"][:] = [use for _, use in reserves]
    seen["turns_left"][...] = turns
    seen["discarded"].flat[[card.code - FIRST_CARD for card in discards]] = 1

    stock, listed = stock_of(sections.stock, STOCK) if sections.stock else ([], False)
    if sections.stock and len(stock) != face_down:
        raise sections.stock[0].error(
            f"the stock has {len(stock)} cards, but {face_down} are not in the grid, the hand, "
            "the reserves or the discards"
        )
    _refuse_repeats(shown + [card for card in stock if card.code != FACE_DOWN])
    hidden = np.zeros(STOCK, np.int8)
    hidden[STOCK - face_down :] = [card.code for card in stock] or FACE_DOWN
    lines = dict.fromkeys(["reserve", "reserves"], reserves_line.number)
    assumptions = [
        f"With {plural(len(discards), 'discard')} listed, the game has {plural(turns, 'turn')} "
        "left, counting the card in hand."
    ]
    if len(reserves_line.words) < RESERVES:
        assumptions.append("The reserves that are not listed are free.")
    return Position(
        observation, hidden, listed, ENV_SUITS, lines, sections.counts_from, tuple(assumptions)
    )


def _rows(sections: Sections) -> list[Line]:
    rows = sections.numbered or sections.plain
    if not rows:
        raise InputError(f"the grid is missing; begin with its {SIZE} rows")
    advice = "; cards in dealing order go with --deck" * (not sections.named)
    for row in rows[:SIZE]:
        if len(row.cards()) != SIZE:
            raise row.error(f"a row has {SIZE} cards, not {len(row.words)}{advice}")
    if len(rows) != SIZE:
        raise rows[: SIZE + 1][-1].error(f"the grid has {SIZE} rows, not {len(rows)}{advice}")
    return rows


def _face_up(line: Line) -> list[Card]:
    cards = line.cards()
    if any(card.face_down for card in cards):
        raise line.error("only the stock's cards are face down; name these, with no brackets")
    return cards


def _reserves(line: Line) -> list[tuple[Card | None, int]]:
    """The card and the state of each. Those left out are free."""
    if len(line.words) > RESERVES:
        raise line.error(f"there are {RESERVES} reserves, not {len(line.words)}")
    reserves: list[tuple[Card | None, int]] = [(None, UNUSED)] * RESERVES
    for index, word in enumerate(line.words):
        if word.lower() in _RESERVE_WORDS:
            reserves[index] = None, _RESERVE_WORDS[word.lower()]
            continue
        try:
            reserves[index] = _face_up(line._replace(words=[word]))[0], FULL
        except InputError as error:
            raise InputError(f"{error}; a reserve with no card is free or spent") from None
    return reserves


def _refuse_repeats(cards: list[Card]) -> None:
    """The turns left follow from the count of cards, so a repeat must not reach the reader."""
    lines: dict[int, int] = {}
    for code, _, line in cards:
        if code in lines:
            raise InputError(f"line {line}: {NAMES[code]} stands on line {lines[code]} too")
        lines[code] = line


def position_format(counts_from: int) -> PositionFormat:
    return PositionFormat(HELP, partial(write, counts_from=counts_from), read)
