"""Where Poker Slide's cards lie on a review's page."""

from solitaire_agents.interface.analyst import Pile
from solitaire_envs.cards import FACE_DOWN, NO_CARD
from solitaire_envs.poker_slide.actions import SIZE
from solitaire_envs.poker_slide.hands import POINTS
from solitaire_envs.poker_slide.rules import SPENT, Table

LEFT, TOP, ACROSS, DOWN = 0.6, 0.45, 1.1, 1.5
SIDE, SIDE_DOWN = LEFT + SIZE * ACROSS + 1.1, 1.9  # Of the stock, the hand and the reserves.


def piles_of(table: Table) -> list[Pile]:
    piles, points = [], POINTS[table["hands"]].tolist()
    for cell, card in enumerate(table["grid"].tolist()):
        row, column = divmod(cell, SIZE)
        label = "" if row else str(column)
        piles.append(Pile(LEFT + ACROSS * column, TOP + DOWN * row, (card,), label))
    for line in range(SIZE):
        middle, below = TOP + DOWN * line + 0.9, TOP + DOWN * SIZE + 0.35
        piles += [
            Pile(LEFT - 0.85, middle, None, str(line)),
            Pile(LEFT + ACROSS * SIZE - 0.15, middle, None, _scored(points[line])),
            Pile(LEFT + ACROSS * line, below, None, _scored(points[SIZE + line])),
        ]
    unseen = max(int(table["turns_left"]) - 1, 0)
    piles += [
        Pile(SIDE, TOP, _holding(table["in_hand"]), "In hand"),
        Pile(SIDE + 1.3, TOP, (FACE_DOWN,) * min(unseen, 1), f"{unseen} left"),
        Pile(SIDE + 1.3, TOP + SIDE_DOWN + 0.9, None, f"Score {sum(points)}"),
    ]
    for place, (card, state) in enumerate(
        zip(table["reserves"], table["reserve_states"], strict=True), 1
    ):
        label = "Spent" if state == SPENT else f"Reserve {place}"
        piles.append(Pile(SIDE, TOP + SIDE_DOWN * place, _holding(card), label))
    return piles


def _scored(points: int) -> str:
    return f"+{points}" if points else ""


def _holding(card: int) -> tuple[int, ...]:
    return () if card == NO_CARD else (int(card),)
