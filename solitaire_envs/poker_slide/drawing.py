"""Poker Slide as text and as a picture."""

import itertools
import textwrap

import numpy as np
from PIL.Image import Image
from rich.text import Text

from solitaire_envs.cards import FIRST_CARD, NO_CARD, suit_of
from solitaire_envs.drawing import sprites, words
from solitaire_envs.drawing.canvas import HEIGHT, MARGIN, Canvas
from solitaire_envs.poker_slide.actions import (
    ARROWS,
    BOTTOM,
    FROM_STOCK,
    LEFT,
    NO_ACTION,
    RIGHT,
    SIZE,
    TO_RESERVE,
    TOP,
    arrow_at,
    push_of,
)
from solitaire_envs.poker_slide.hands import HAND_NAMES, NOTHING, POINTS
from solitaire_envs.poker_slide.rules import ARROW_CELLS, FULL, SPENT, WINNING_SCORE
from solitaire_envs.poker_slide.state import State

SIDES = {LEFT: "left", RIGHT: "right", TOP: "top", BOTTOM: "bottom"}
POINTING = {LEFT: "→", RIGHT: "←", TOP: "↓", BOTTOM: "↑"}

CELL_WIDTH = 9
BAR_WIDTH = 30

CARD, RESERVE_CARD, DISCARD = (84, 100), (72, 86), (44, 24)
PITCH_X, PITCH_Y = 94, 108
GRID_LEFT, GRID_TOP = 346, 58
PANEL_WIDTH = 236
DISCARDS_PER_ROW = 5


def arrow_names(counts_from: int) -> list[str]:
    """What `solitaire play` calls each arrow: its side's initial and its line."""
    return [f"{SIDES[arrow // SIZE][0]}{arrow % SIZE + counts_from}" for arrow in range(ARROWS)]


def last_arrow(state: State) -> int | None:
    action = int(state["last_action"])
    return None if action in (NO_ACTION, TO_RESERVE) else push_of(action)[1]


def grid(state: State) -> list[tuple[int, bool]]:
    """Each card, row by row, and whether it has just come in."""
    arrow = last_arrow(state)
    entry = None if arrow is None else ARROW_CELLS[arrow, 0]
    return [(card, cell == entry) for cell, card in enumerate(state["table"]["grid"].tolist())]


def hands(state: State) -> list[tuple[str, str]]:
    """The hand and the points of each row, then of each column."""
    return [
        ("" if hand == NOTHING else HAND_NAMES[hand], str(POINTS[hand]))
        for hand in state["table"]["hands"]
    ]


def discards(state: State) -> list[int]:
    """By suit, then by rank."""
    return sorted((np.flatnonzero(state["table"]["discarded"]) + FIRST_CARD).tolist(), key=suit_of)


def last_move(state: State, counts_from: int = 0) -> str:
    action = int(state["last_action"])
    if action == NO_ACTION:
        return "New game"
    card = words.LABELS[state["last_card"]]
    if action == TO_RESERVE:
        return f"Kept {card} in reserve"
    source, arrow = push_of(action)
    origin = "" if source == FROM_STOCK else f" (reserve {source})"
    dropped = words.LABELS[state["last_dropped"]]
    return f"Pushed {card}{origin} {way_in(arrow, counts_from)}; {dropped} dropped out"


def way_in(arrow: int, counts_from: int) -> str:
    side, line = divmod(arrow, SIZE)
    kind = "row" if side in (LEFT, RIGHT) else "column"
    return f"into {kind} {line + counts_from} from the {SIDES[side]}"


def standing(state: State) -> str:
    if state["over"]:
        return "Won" if state["won"] else "Lost"
    return f"{words.plural(int(state['table']['turns_left']), 'turn')} left"


def share_of_target(state: State) -> float:
    return min(int(state["score"]) / WINNING_SCORE, 1.0)


def text(state: State, counts_from: int = 0) -> Text:
    table = state["table"]
    filled = int(BAR_WIDTH * share_of_target(state))
    result = words.GOOD if state["won"] else words.ACCENT
    heading = Text.assemble(
        (f" Score {state['score']:>3} of {WINNING_SCORE}  ", words.STRONG),
        ("━" * filled, words.GOOD if filled == BAR_WIDTH else words.ACCENT),
        ("─" * (BAR_WIDTH - filled), words.FAINT),
        ("  " + standing(state), result if state["over"] else words.STRONG),
    )
    held = Text.assemble(
        (" In hand  ", words.STRONG),
        words.vacancy() if table["in_hand"] == NO_CARD else words.face(table["in_hand"]),
        ("      Reserves", words.STRONG),
    )
    for index, (card, use) in enumerate(
        zip(table["reserves"], table["reserve_states"], strict=True)
    ):
        empty = Text.styled("spent", words.FAINT) if use == SPENT else words.vacancy()
        held.append(f"  {index + 1} ", words.FAINT).append(
            words.face(card) if use == FULL else empty
        )

    news = Text.assemble(" ", words.sentence(last_move(state, counts_from)))
    rows = _grid_as_text(state, counts_from)
    return words.lines(heading, news, "", *rows, "", held, _discards_as_text(state))


def _discards_as_text(state: State) -> Text:
    """Each suit and then its ranks, so that all 27 cards fit one line."""
    labels = [words.LABELS[card] for card in discards(state)]
    suits = [
        Text.assemble(
            (suit, words.RED if words.is_red(suit) else ""),
            *(f" {label[:-1]}" for label in of_suit),
        )
        for suit, of_suit in itertools.groupby(labels, key=lambda label: label[-1])
    ]
    listed = Text("  ").join(suits) or Text.styled("none", words.FAINT)
    return Text.assemble((" Discards ", words.STRONG), listed)


def _grid_as_text(state: State, counts_from: int) -> list[Text]:
    def arrow(side: int, line: int) -> Text:
        number = arrow_at(side, line)
        name, pointing = arrow_names(counts_from)[number], POINTING[side]
        label = f"{pointing} {name}" if side == RIGHT else f"{name} {pointing}"
        return Text.styled(label, words.ACCENT if number == last_arrow(state) else words.FAINT)

    def across(parts: list[Text]) -> Text:
        return Text.assemble(" " * 5, words.cells(parts, CELL_WIDTH))

    cards, scored = [words.face(*card) for card in grid(state)], hands(state)
    points = [Text.styled(worth, words.STRONG if name else words.FAINT) for name, worth in scored]
    rows = []
    for row in range(SIZE):
        middle = words.cells(cards[row * SIZE : (row + 1) * SIZE], CELL_WIDTH)
        gap = " " * (5 - len(points[row]))
        ends = arrow(RIGHT, row), gap, points[row], " ", scored[row][0]
        rows += [Text.assemble(" ", arrow(LEFT, row), middle, *ends), Text()]
    names = [_in_two_lines(name) for name, _ in scored[SIZE:]]
    return [
        across([arrow(TOP, line) for line in range(SIZE)]),
        *rows[:-1],
        across([arrow(BOTTOM, line) for line in range(SIZE)]),
        across(points[SIZE:]),
        *(across([Text(name[part]) for name in names]) for part in range(2)),
    ]


def _in_two_lines(name: str) -> list[str]:
    return [*textwrap.wrap(name, len(name) // 2 + 1, break_long_words=False), "", ""][:2]


def picture(state: State) -> Image:
    canvas = Canvas()
    _draw_score(canvas, state)
    _draw_cards_aside(canvas, state)
    _draw_grid(canvas, state)
    canvas.write_sentence(last_move(state), MARGIN, HEIGHT - MARGIN + 4, 16)
    return canvas.image


def _draw_score(canvas: Canvas, state: State) -> None:
    width = canvas.write(str(state["score"]), MARGIN, 84, 48)
    canvas.write(f"of {WINNING_SCORE}", MARGIN + width + 8, 84, 18, sprites.FAINT)
    if state["over"]:
        ink = sprites.GOOD if state["won"] else sprites.ACCENT
        canvas.write(standing(state), MARGIN + PANEL_WIDTH, 84, 26, ink, "r")
    share = share_of_target(state)
    ink = sprites.GOOD if share == 1 else sprites.ACCENT
    canvas.put(sprites.panel((PANEL_WIDTH, 10), sprites.TRACK, sprites.TRACK), MARGIN, 98)
    if share > 0:
        canvas.put(sprites.panel((round(PANEL_WIDTH * share), 10), ink, ink), MARGIN, 98)


def _draw_cards_aside(canvas: Canvas, state: State) -> None:
    table = state["table"]
    canvas.write("In hand", MARGIN, 148, 17)
    canvas.put(sprites.panel(CARD), MARGIN, 158)
    if not state["over"]:
        canvas.put(sprites.face(words.LABELS[table["in_hand"]], CARD), MARGIN, 158)
        canvas.write(standing(state), MARGIN + CARD[0] + 16, 214, 17, sprites.FAINT)

    canvas.write("Reserves", MARGIN, 300, 17)
    for index, use in enumerate(table["reserve_states"]):
        left = MARGIN + index * (RESERVE_CARD[0] + 10)
        if use == FULL:
            canvas.put(
                sprites.face(words.LABELS[table["reserves"][index]], RESERVE_CARD), left, 310
            )
            continue
        colours = (sprites.TRACK, sprites.TRACK) if use == SPENT else (sprites.PAPER, sprites.EDGE)
        canvas.put(sprites.panel(RESERVE_CARD, *colours), left, 310)
        word = "spent" if use == SPENT else "free"
        canvas.write(word, left + RESERVE_CARD[0] // 2, 358, 15, sprites.FAINT, "m")

    out = discards(state)
    canvas.write(f"Discards: {len(out)}", MARGIN, 438, 17)
    for place, card in enumerate(out):
        row, column = divmod(place, DISCARDS_PER_ROW)
        left, top = MARGIN + column * (DISCARD[0] + 4), 448 + row * (DISCARD[1] + 4)
        canvas.put(sprites.face(words.LABELS[card], DISCARD), left, top)


def _draw_grid(canvas: Canvas, state: State) -> None:
    xs = [GRID_LEFT + CARD[0] // 2 + line * PITCH_X for line in range(SIZE)]
    ys = [GRID_TOP + CARD[1] // 2 + line * PITCH_Y for line in range(SIZE)]
    for cell, (card, just_moved) in enumerate(grid(state)):
        sprite = sprites.face(words.LABELS[card], CARD, just_moved)
        canvas.centre(sprite, xs[cell % SIZE], ys[cell // SIZE])

    reach_x, reach_y = CARD[0] // 2 + 17, CARD[1] // 2 + 17
    scored = hands(state)
    for line, (x, y) in enumerate(zip(xs, ys, strict=True)):
        places = {
            LEFT: (xs[0] - reach_x, y),
            RIGHT: (xs[-1] + reach_x, y),
            TOP: (x, ys[0] - reach_y),
            BOTTOM: (x, ys[-1] + reach_y),
        }
        for side, place in places.items():
            used = arrow_at(side, line) == last_arrow(state)
            size, ink = (22, sprites.ACCENT) if used else (14, sprites.EDGE)
            canvas.centre(sprites.symbol(POINTING[side], size, ink), *place)
        canvas.write(str(line), xs[0] - reach_x - 20, y + 5, 14, sprites.FAINT, "m")
        canvas.write(str(line), x, ys[0] - reach_y - 14, 14, sprites.FAINT, "m")
        _draw_hand(canvas, *scored[line], xs[-1] + reach_x + 24, y, "l")
        _draw_hand(canvas, *scored[SIZE + line], x, ys[-1] + reach_y + 38, "m")


def _draw_hand(canvas: Canvas, name: str, points: str, x: int, y: int, align: str) -> None:
    canvas.write(points, x, y, 22, sprites.INK if name else sprites.EDGE, align)
    canvas.write(name, x, y + 18, 14, sprites.FAINT, align)
