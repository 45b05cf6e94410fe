"""Spider as text and as a picture."""

import math
from itertools import pairwise, zip_longest
from typing import NamedTuple

from PIL.Image import Image
from rich.text import Text

from solitaire_envs.drawing import sprites, words
from solitaire_envs.drawing.canvas import HEIGHT, MARGIN, WIDTH, Canvas
from solitaire_envs.spider.actions import (
    COLUMNS,
    DEAL,
    FIRST_SPLIT,
    NO_ACTION,
    RESIGN,
    move_of,
    split_of,
)
from solitaire_envs.spider.column import follows_in_suit
from solitaire_envs.spider.rules import DEALS, FOUNDATIONS
from solitaire_envs.spider.state import State

COLUMN_WIDTH = 7
# Past this many cards the top of the board may have left a terminal of 24 lines.
NUMBERS_AGAIN_AFTER = 15
FOLDED_RUN = 3  # Its highest card, a colon and its lowest.
MIN_ROWS = FOLDED_RUN + 2  # Under the counts of the face-down cards and of those left out.

CARD, SMALL_CARD = (82, 112), (44, 58)
PITCH = 92
COLUMNS_TOP = 140
FACE_DOWN_STEP = 9
MAX_STEP, MIN_STEP = 28, 22
MIN_TILE_HEIGHT = 13


class Pile(NamedTuple):
    """What a player sees of a column."""

    face_down: int
    face_up: list[tuple[int, bool]]  # Each card, and whether it has just moved.


def piles(state: State) -> list[Pile]:
    seen = []
    for index, column in enumerate(state["table"]["columns"]):
        cards = column["cards"][column["face_down"] : column["height"]].tolist()
        moved = _just_moved(state) if index == state["last_target"] else 0
        marked = [(card, place >= len(cards) - moved) for place, card in enumerate(cards)]
        seen.append(Pile(int(column["face_down"]), marked))
    return seen


def _just_moved(state: State) -> int:
    """How many cards the last action laid on its target, unless they went on to a foundation."""
    if not NO_ACTION < state["last_action"] < DEAL:
        return 0
    column, count = state["table"]["columns"][state["last_target"]], int(state["last_count"])
    ends_in_them = column["last"] == state["last_card"] and column["run"] >= count
    return count if ends_in_them and (column["ordered"] > count or column["height"] == count) else 0


def foundations(state: State) -> list[int]:
    """The ace on top of each foundation."""
    counts = state["table"]["foundations"]
    return [ace for ace, count in zip(words.ACES, counts, strict=True) for _ in range(count)]


def last_move(state: State, counts_from: int = 0) -> str:
    action = int(state["last_action"])
    if action >= DEAL or action == NO_ACTION:
        return {NO_ACTION: "New game", DEAL: "Dealt ten cards", RESIGN: "Resigned"}[action]
    source, _ = move_of(action) if action < FIRST_SPLIT else split_of(action)
    run = words.run_in_words(int(state["last_card"]), int(state["last_count"]))
    return f"Moved {run} from column {source + counts_from} to {state['last_target'] + counts_from}"


def ending(state: State) -> str:
    if not state["over"]:
        return ""
    if state["won"]:
        return "Won"
    return "Lost" if state["last_action"] == RESIGN else "Lost: no move is left"


def text(state: State, counts_from: int = 0) -> Text:
    rows = _side_by_side([_cells(pile) for pile in piles(state)], counts_from)
    if len(rows) - 1 > NUMBERS_AGAIN_AFTER:
        rows.append(rows[0])
    return words.lines(*_heading(state, counts_from), "", *rows)


def text_within(state: State, rows: int, counts_from: int = 0) -> Text:
    """The board in at most `rows` lines, with the columns that are too long for that folded."""
    whole = text(state, counts_from)
    if whole.plain.count("\n") < rows:
        return whole
    heading = _heading(state, counts_from)
    room = max(rows - len(heading) - 1, MIN_ROWS)
    columns = [_folded(pile, room) for pile in piles(state)]
    return words.lines(*heading, *_side_by_side(columns, counts_from))


def _heading(state: State, counts_from: int) -> list[Text]:
    deals, aces = int(state["table"]["deals_left"]), foundations(state)
    stock = [words.back(2)] * deals + [Text.styled("··", words.FAINT)] * (DEALS - deals)
    suits = [words.LABELS[ace][-1] for ace in aces]
    done = [Text.styled(f" {suit} ", words.face_style(suit)) for suit in suits]
    done += [Text.styled(" · ", words.FAINT)] * (FOUNDATIONS - len(aces))
    heading = Text.assemble(
        (f" Stock {deals} ", words.STRONG),
        words.cells(stock, 3),
        (f"Foundations {len(aces)}/{FOUNDATIONS} ".rjust(21), words.STRONG),
        *done,
    )
    news = Text.assemble(
        " ",
        words.sentence(last_move(state, counts_from)),
        ". " if state["over"] else "",
        (ending(state), words.GOOD if state["won"] else words.ACCENT),
    )
    return [heading, news]


def _side_by_side(columns: list[list[Text]], counts_from: int) -> list[Text]:
    numbers = [Text.styled(str(index + counts_from), words.FAINT) for index in range(COLUMNS)]
    rows = [numbers, *map(list, zip_longest(*columns, fillvalue=Text()))]
    return [words.cells(row, COLUMN_WIDTH) for row in rows]


def _cells(pile: Pile) -> list[Text]:
    cells = [words.back()] * pile.face_down + [words.face(*card) for card in pile.face_up]
    return cells or [words.vacancy()]


def _folded(pile: Pile, room: int) -> list[Text]:
    """A column in `room` cells: face-down cards give way first, then runs, then buried cards."""
    if pile.face_down + len(pile.face_up) <= room:
        return _cells(pile)
    backs = [Text.styled(f"░ {pile.face_down} ░", words.BACK)] if pile.face_down else []
    room -= len(backs)
    excess = len(pile.face_up) - room
    runs = []
    for run in _runs(pile):
        cells = [words.face(*card) for card in run]
        if excess > 0 and len(run) > FOLDED_RUN:
            between = Text.styled(":".center(words.CARD_WIDTH), words.FACE + words.BLACK)
            cells = [cells[0], between, cells[-1]]
            excess -= len(run) - FOLDED_RUN
        runs.append((len(run), cells))
    left_out = 0
    while sum(len(cells) for _, cells in runs) + bool(left_out) > room:
        left_out += runs.pop(0)[0]
    count = [Text.styled(f"+{left_out}", words.FAINT)] if left_out else []
    return backs + count + [cell for _, cells in runs for cell in cells]


def _runs(pile: Pile) -> list[list[tuple[int, bool]]]:
    runs = [pile.face_up[:1]]
    for under, card in pairwise(pile.face_up):
        if not follows_in_suit(card[0], under[0]):
            runs.append([])
        runs[-1].append(card)
    return runs


def picture(state: State) -> Image:
    canvas = Canvas()
    _draw_heading(canvas, state)
    for index, pile in enumerate(piles(state)):
        left = MARGIN + index * PITCH
        canvas.write(str(index), left + CARD[0] // 2, COLUMNS_TOP - 8, 15, sprites.FAINT, "m")
        _draw_pile(canvas, pile, left)
    return canvas.image


def _draw_heading(canvas: Canvas, state: State) -> None:
    deals, aces = int(state["table"]["deals_left"]), foundations(state)
    canvas.write(f"Stock: {words.plural(deals, 'deal')}", MARGIN, 34, 17)
    canvas.put(sprites.panel(SMALL_CARD), MARGIN, 44)
    for deal in range(deals):
        canvas.put(sprites.back(SMALL_CARD), MARGIN + 16 * deal, 44)

    step = SMALL_CARD[0] + 6
    left = WIDTH - MARGIN - FOUNDATIONS * step + 4
    canvas.write(f"Foundations: {len(aces)} of {FOUNDATIONS}", left, 34, 17)
    for place in range(FOUNDATIONS):
        fill = sprites.WHITE if place < len(aces) else sprites.PAPER
        canvas.put(sprites.panel(SMALL_CARD, fill), left + place * step, 44)
    for place, ace in enumerate(aces):
        label = words.LABELS[ace]
        suit = sprites.symbol(label[-1], 26, sprites.ink_of(label))
        canvas.centre(suit, left + place * step + SMALL_CARD[0] // 2, 44 + SMALL_CARD[1] // 2)

    left = MARGIN + 2 * PITCH
    canvas.write(ending(state), left, 52, 26, sprites.GOOD if state["won"] else sprites.ACCENT)
    canvas.write_sentence(last_move(state), left, 80, 17)


def _draw_pile(canvas: Canvas, pile: Pile, left: int) -> None:
    """A fan of cards; if that is too long, low tiles; if those are, two lanes of them."""
    count, top = len(pile.face_up), COLUMNS_TOP + pile.face_down * FACE_DOWN_STEP
    room = HEIGHT - MARGIN - top
    if count == 0:
        canvas.put(sprites.panel(CARD), left, top)
    step = min(MAX_STEP, (room - CARD[1]) // max(count - 1, 1))
    size, rows = CARD, count
    if step < MIN_STEP:
        lanes = math.ceil(count / (room // MIN_TILE_HEIGHT))
        rows = math.ceil(count / lanes)
        step = room // rows
        size = CARD[0] // lanes, step + 1
    for place in range(pile.face_down):
        back = sprites.back((CARD[0], 2 * FACE_DOWN_STEP + 4))
        canvas.put(back, left, COLUMNS_TOP + place * FACE_DOWN_STEP)
    for place, (card, just_moved) in enumerate(pile.face_up):
        lane, row = divmod(place, rows)
        sprite = sprites.face(words.LABELS[card], size, just_moved)
        canvas.put(sprite, left + lane * size[0], top + row * step)
