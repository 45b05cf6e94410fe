"""Poker Slide's typed moves."""

import re

from solitaire_envs.drawing.words import LABELS
from solitaire_envs.game import Array
from solitaire_envs.notation import Notation, RefusedError
from solitaire_envs.poker_slide import CARDS
from solitaire_envs.poker_slide.actions import (
    FROM_STOCK,
    RESERVES,
    SIZE,
    TO_RESERVE,
    push_action,
    push_of,
)
from solitaire_envs.poker_slide.drawing import ARROW_NAMES, way_in
from solitaire_envs.poker_slide.hands import HAND_POINTS
from solitaire_envs.poker_slide.position_text import POSITIONS
from solitaire_envs.poker_slide.rules import SPENT, WINNING_SCORE

_HANDS = [f"{points:>5} {name:<17}" for name, points in HAND_POINTS.items() if points]
HELP = "\n".join(
    [
        "Push each card into a row or column; the card at the far end drops out. The",
        f"ten lines are poker hands, and {WINNING_SCORE} points after the last card win.",
        "",
        *("".join(_HANDS[row::3]).rstrip() for row in range(3)),
        "",
        "  l0       push the card in hand into row 0 from the left",
        "           (r: from the right; t, b: into a column from the top or bottom)",
        "  k        keep the card in hand in a reserve; each reserve works once",
        "  2 t4     push the card of reserve 2 into column 4 from the top",
    ]
)

_PUSH = re.compile(r"(?:([0-9]) ?)?([lrtb]) ?([0-9])")


def read(typed: str, observation: Array, mask: Array) -> list[int] | None:
    if typed in ("k", "keep"):
        if not mask[TO_RESERVE]:
            raise RefusedError("Every reserve has been used, and none is refilled.")
        return [TO_RESERVE]
    push = _PUSH.fullmatch(typed)
    if push is None:
        return None
    source, arrow = int(push[1] or FROM_STOCK), push[2] + push[3]
    if arrow not in ARROW_NAMES:
        raise RefusedError(f"Rows and columns run from 0 to {SIZE - 1}.")
    if push[1] and not 1 <= source <= RESERVES:
        raise RefusedError(f"Reserves run from 1 to {RESERVES}; the card in hand needs no number.")
    action = push_action(source, ARROW_NAMES.index(arrow))
    if not mask[action]:
        spent = CARDS.split(observation)["reserve_state"][source - 1] == SPENT
        raise RefusedError(f"Reserve {source} {'is spent' if spent else 'holds no card yet'}.")
    return [action]


def spell(action: int, observation: Array) -> tuple[str, str]:
    seen = CARDS.split(observation)
    cards = [int(seen["hand"]), *seen["reserves"].tolist()]
    source, arrow = (FROM_STOCK, 0) if action == TO_RESERVE else push_of(action)
    if cards[source] not in LABELS:
        raise RefusedError(f"{f'Reserve {source}' if source else 'The hand'} holds no card.")
    if action == TO_RESERVE:
        return "k", f"keep {LABELS[cards[FROM_STOCK]]}"
    typed = ARROW_NAMES[arrow] if source == FROM_STOCK else f"{source} {ARROW_NAMES[arrow]}"
    return typed, f"{LABELS[cards[source]]} {way_in(arrow)}"


NOTATION = Notation("l0 push · k keep · 1 l0 push reserve 1", HELP, read, spell, POSITIONS)
