"""Spider's positions as text: ours, written and read, and other programs', read."""

import re
from functools import partial
from itertools import accumulate, pairwise

import numpy as np

from solitaire_envs.cards import (
    CODES,
    FACE_DOWN,
    NAMES,
    NO_CARD,
    SUITS,
    Cards,
    Suits,
    suit_count,
    suit_of,
)
from solitaire_envs.drawing.words import plural
from solitaire_envs.errors import InputError
from solitaire_envs.formats.position_lines import (
    UNKNOWN,
    Card,
    Line,
    Sections,
    last_lines,
    lines_of,
    name_of,
    sections_of,
    stock_of,
    words_of,
    written_line,
)
from solitaire_envs.formats.written import quoted, spelled
from solitaire_envs.game import Array
from solitaire_envs.notation import Position, PositionFormat
from solitaire_envs.spider import solvitaire
from solitaire_envs.spider.actions import COLUMNS
from solitaire_envs.spider.column import MAX_FACE_DOWN, TALLEST, follows_in_rank
from solitaire_envs.spider.observation import CARDS, FIRST_IN_STOCK, HIDDEN
from solitaire_envs.spider.rules import CARDS as DECK_SIZE
from solitaire_envs.spider.rules import DEALS, FOUNDATIONS, LAID_OUT, STOCK
from solitaire_envs.spider.written_table import Pile, WrittenTable

HELP = """\
Each numbered line is a column, from its covered card to the one at its open end.
A card is a rank (A 2-9 T J Q K) and a suit (S H D C). ?? is a face-down card,
and [7D] a face-down card that is known. "stock" is how many cards are left to
deal, or those cards in order. "foundations" has the suit of each finished run."""

COLUMN_WORDS = ("column", "col", "c", "pile", "stack", "tableau")
OPENING_HEIGHTS = sorted(len(range(index, LAID_OUT, COLUMNS)) for index in range(COLUMNS))
_LIST_START = re.compile(r"\s*\[(?!\s*[^\s,\"'“‘\[\]]+\s*\])")  # A bracket, but not as in [7D].
_INNER_LIST = re.compile(r"\[([^\[\]]*)\]")


def write(observation: Array, hidden: Cards | None, counts_from: int) -> str:
    seen = CARDS.split(observation)
    known = np.full(HIDDEN, FACE_DOWN) if hidden is None else hidden
    text = ""
    for index, column in enumerate(seen["columns"]):
        words = [
            _face_down(known[index * MAX_FACE_DOWN + place]) if card == FACE_DOWN else NAMES[card]
            for place, card in enumerate(column[column != NO_CARD].tolist())
        ]
        text += written_line(index + counts_from, words)
    left = int(seen["deals_left"]) * COLUMNS
    stock = [str(left)] if hidden is None else map(name_of, hidden[HIDDEN - left :].tolist())
    foundations = np.repeat(list(SUITS), seen["foundations"])
    return text + written_line("stock", stock) + written_line("foundations", foundations)


def _face_down(card: int) -> str:
    return UNKNOWN if card == FACE_DOWN else f"[{NAMES[card]}]"


def read(text: str, pack: Cards) -> Position:
    if text.lstrip().startswith("{"):
        table = solvitaire.read(text)
    else:
        lines = _lists_as_lines(text) if _LIST_START.match(text) else lines_of(text)
        sections = sections_of(lines, COLUMN_WORDS, COLUMNS, ("stock", "foundations"))
        table = _table_of(sections)
        if sections.numbered and all(map(_descends, table.columns)):  # Play can lead to this.
            return _position_of(table, pack)
    return _position_of(_turned_down(table) if _is_unmarked_opening(table) else table, pack)


def _lists_as_lines(text: str) -> list[Line]:
    """Each innermost list as a line with no label."""
    lines, number = [], 1
    for index, part in enumerate(_INNER_LIST.split(text)):
        if index % 2:
            lines.append(Line(number, None, words_of(part)))
        elif stray := words_of(re.sub(r"[\[\]]", " ", part)):
            line = Line(number + part[: part.find(stray[0])].count("\n"), None, stray)
            raise line.error(
                f"{quoted(stray[0])} stands outside the lists; write a list for each column and "
                "for the stock, or each face-down card in its own brackets"
            )
        number += part.count("\n")
    return lines


def _table_of(sections: Sections) -> WrittenTable:
    columns, stock = sections.numbered or sections.plain, sections.stock
    if not sections.numbered:
        columns, stock = _plain_columns(sections)
    piles = [Pile(line.cards(), line.number) for line in columns]
    if not stock:
        sections.required("stock", str(STOCK))
    cards, listed = stock_of(stock, STOCK)
    foundations = sections.named.get("foundations")
    aces = _foundations(foundations) if foundations else []
    return WrittenTable(piles, Pile(cards, stock[0].number), listed, aces, sections.counts_from)


def _plain_columns(sections: Sections) -> tuple[list[Line], list[Line]]:
    """The columns and the stock among lines with no numbers, if they are unambiguous."""
    lines = sections.plain
    columns, rest = lines[:COLUMNS], lines[COLUMNS:]
    heights = [len(line.words) for line in columns]
    if sorted(heights) == OPENING_HEIGHTS and not (rest and sections.stock):
        return columns, rest or sections.stock
    marked = any(card.face_down for line in lines for card in line.cards())
    if marked and len(lines) == COLUMNS and sections.stock:
        return columns, sections.stock
    if not lines:
        raise InputError("the columns are missing; begin their lines with 0: to 9:")
    odd = next((line for line in columns if len(line.words) not in OPENING_HEIGHTS), lines[-1])
    whole = sum(len(line.words) for line in lines) == DECK_SIZE
    raise odd.error(
        "columns with no numbers must be a new deal: ten lines, four of six cards and six of "
        f"five, and then the stock; these have {', '.join(map(str, heights))}. Begin the lines of "
        f"a game in play with 0: to 9:{', and give cards in dealing order with --deck' * whole}"
    )


def _foundations(line: Line) -> list[Card]:
    """The ace of each foundation."""
    aces = []
    for word in [] if line.is_empty() or line.words == ["0"] else line.words:
        if (ace := CODES.get("A" + spelled(word))) is None:
            raise line.error(
                f"{quoted(word)} is not a suit; write one for each foundation, like S S H"
            )
        aces.append(Card(ace, False, line.number))
    return aces


def _descends(column: Pile) -> bool:
    return all(follows_in_rank(card.code, under.code) for under, card in pairwise(column.cards))


def _is_unmarked_opening(table: WrittenTable) -> bool:
    return (
        sorted(len(column.cards) for column in table.columns) == OPENING_HEIGHTS
        and len(table.stock.cards) == STOCK
        and not any(card.face_down for column in table.columns for card in column.cards)
    )


def _turned_down(table: WrittenTable) -> WrittenTable:
    columns = [
        Pile([*(card._replace(face_down=True) for card in cards[:-1]), cards[-1]], line)
        for cards, line in table.columns
    ]
    assumption = "No card is marked face down, so this is a new deal: only last cards are face up."
    return table._replace(columns=columns, assumptions=(assumption,))


def _position_of(table: WrittenTable, pack: Cards) -> Position:
    _check_sizes(table)
    _check_order(table)
    known = [card for card in table.cards() if card.code != FACE_DOWN]
    suits = Suits.of((card.code for card in known), pack)
    for card in known:
        if suits.in_env(card.code) not in pack:
            raise InputError(
                f"line {card.line}: {NAMES[card.code]} is of one suit too many; "
                f"the game has {suit_count(pack)}, so is this the right id?"
            )

    def code(card: Card) -> int:
        return FACE_DOWN if card.code == FACE_DOWN else suits.in_env(card.code)

    observation, hidden = np.zeros(CARDS.size, np.int8), np.zeros(HIDDEN, np.int8)
    seen = CARDS.split(observation)
    for index, (cards, _) in enumerate(table.columns):
        seen["columns"][index, : len(cards)] = [
            FACE_DOWN if c.face_down else code(c) for c in cards
        ]
        for place, card in enumerate(cards[:MAX_FACE_DOWN]):
            hidden[index * MAX_FACE_DOWN + place] = code(card) if card.face_down else NO_CARD
    stock = table.stock.cards
    hidden[HIDDEN - len(stock) :] = [code(card) for card in stock]
    seen["deals_left"][...] = len(stock) // COLUMNS
    for ace in table.foundations:
        seen["foundations"][suit_of(code(ace))] += 1

    listed = table.stock_is_listed or (hidden[:FIRST_IN_STOCK] > FACE_DOWN).any()
    lines = {f"column {index}": column.line for index, column in enumerate(table.columns)}
    lines |= last_lines(card._replace(code=code(card)) for card in known)
    in_play = suits.letters[: suit_count(pack)]
    assumptions = (
        *table.assumptions,
        f"The game has {plural(len(in_play), 'suit')} ({' '.join(in_play)}), "
        f"and the stock holds {plural(len(stock) // COLUMNS, 'deal')}.",
    )
    return Position(observation, hidden, bool(listed), suits, lines, table.counts_from, assumptions)


def _check_sizes(table: WrittenTable) -> None:
    """Refuse what an observation cannot hold. The game's reader checks the rest."""
    for cards, line in table.columns:
        if len(cards) > TALLEST:
            raise InputError(f"line {line}: no column can have {len(cards)} cards")
    count = len(table.stock.cards)
    if count % COLUMNS or count > STOCK:
        raise InputError(
            f"line {table.stock.line}: the stock has {count} cards; it has {COLUMNS} for each "
            f"deal that is left, and at most {STOCK}"
        )
    if len(table.foundations) > FOUNDATIONS:
        line = table.foundations[-1].line
        raise InputError(f"line {line}: there are at most {FOUNDATIONS} foundations")


def _check_order(table: WrittenTable) -> None:
    """A move lays a card on the next rank, so only a deal can lay one on any other face-up card."""
    deals = DEALS - len(table.stock.cards) // COLUMNS
    for index, (cards, line) in enumerate(table.columns, table.counts_from):
        out_of_order = sum(
            not (under.face_down or card.face_down or follows_in_rank(card.code, under.code))
            for under, card in pairwise(cards)
        )
        if out_of_order > deals:
            raise InputError(
                f"line {line}: column {index} has more face-up cards out of order ({out_of_order}) "
                f"than deals from the stock ({deals}); write face-down cards like [9S] or ??"
            )


def look_like_columns(sizes: list[int]) -> bool:
    with_stock = [height + DEALS for height in OPENING_HEIGHTS]
    splits = (sizes[:COLUMNS], sizes[COLUMNS:]), (sizes[-COLUMNS:], sizes[:-COLUMNS])
    return (
        sorted(sizes) == with_stock
        or any(sorted(ten) == OPENING_HEIGHTS and _look_like_stock(rest) for ten, rest in splits)
        or _look_like_rows(sizes)
    )


def _look_like_stock(sizes: list[int]) -> bool:
    """Even groups or long ones, and not just more lines of about five cards."""
    return len(set(sizes[:-1])) <= 1 or max(sizes) > max(OPENING_HEIGHTS)


def _look_like_rows(sizes: list[int]) -> bool:
    """Five full rows, and a sixth with a hole before one of its four cards."""
    rows, spare = divmod(LAID_OUT, COLUMNS)
    so_far = list(accumulate(sizes[rows:]))
    return (
        sizes[:rows] == [COLUMNS] * rows
        and spare in so_far
        and 0 in sizes[rows : rows + so_far.index(spare)]
    )


def position_format(counts_from: int) -> PositionFormat:
    return PositionFormat(HELP, partial(write, counts_from=counts_from), read, look_like_columns)
