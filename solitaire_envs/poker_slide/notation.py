"""Poker Slide's typed moves."""

import re
from functools import partial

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
from solitaire_envs.poker_slide.drawing import arrow_names, way_in
from solitaire_envs.poker_slide.hands import HAND_POINTS
from solitaire_envs.poker_slide.instructions import instructions
from solitaire_envs.poker_slide.position_text import position_format
from solitaire_envs.poker_slide.rules import SPENT, WINNING_SCORE

_HANDS = [f"{points:>5} {name:<17}" for name, points in HAND_POINTS.items() if points]
HELP = "\n".join(
    [
        "Push each card into a row or column; the card at the far end drops out. The",
        f"ten lines are poker hands, and {WINNING_SCORE} points after the last card win.",
        "",
        *("".join(_HANDS[row::3]).rstrip() for row in range(3)),
        "",
        "  l2       push the card in hand into row 2 from the left",
        "           (r: from the right; t, b: into a column from the top or bottom)",
        "  k        keep the card in hand in a reserve; each reserve works once",
        "  2 t4     push the card of reserve 2 into column 4 from the top",
    ]
)

_PUSH = re.compile(r"(?:([0-9]) ?)?([lrtb]) ?([0-9]{1,3})")


def read(typed: str, observation: Array, mask: Array, counts_from: int) -> list[int] | None:
    if typed in ("k", "keep"):
        if not mask[TO_RESERVE]:
            raise RefusedError("Every reserve has been used, and none is refilled.")
        return [TO_RESERVE]
    push = _PUSH.fullmatch(typed)
    if push is None:
        return None
    source, arrow = int(push[1] or FROM_STOCK), push[2] + push[3]
    names = arrow_names(counts_from)
    if arrow not in names:
        raise RefusedError(f"Rows and columns run from {counts_from} to {SIZE - 1 + counts_from}.")
    if push[1] and not 1 <= source <= RESERVES:
        raise RefusedError(f"Reserves run from 1 to {RESERVES}; the card in hand needs no number.")
    action = push_action(source, names.index(arrow))
    if not mask[action]:
        spent = CARDS.split(observation)["reserve_state"][source - 1] == SPENT
        raise RefusedError(f"Reserve {source} {'is spent' if spent else 'holds no card yet'}.")
    return [action]


def spell(action: int, observation: Array, counts_from: int) -> tuple[str, str]:
    seen = CARDS.split(observation)
    cards = [int(seen["hand"]), *seen["reserves"].tolist()]
    source, arrow = (FROM_STOCK, 0) if action == TO_RESERVE else push_of(action)
    if cards[source] not in LABELS:
        raise RefusedError(f"{f'Reserve {source}' if source else 'The hand'} holds no card.")
    if action == TO_RESERVE:
        return "k", f"keep {LABELS[cards[FROM_STOCK]]}"
    name = arrow_names(counts_from)[arrow]
    typed = name if source == FROM_STOCK else f"{source} {name}"
    return typed, f"{LABELS[cards[source]]} {way_in(arrow, counts_from)}"


def _notation(counts_from: int) -> Notation:
    return Notation(
        reminder="l2 push · k keep · 1 l2 push reserve 1",
        help=HELP,
        read=partial(read, counts_from=counts_from),
        spell=partial(spell, counts_from=counts_from),
        positions=position_format(counts_from),
        numbering=(
            f"Rows and columns are numbered {counts_from} to {SIZE - 1 + counts_from}, "
            "from the top left."
        ),
    )


NOTATION = _notation(0)._replace(instructions=instructions, from_one=_notation(1))
