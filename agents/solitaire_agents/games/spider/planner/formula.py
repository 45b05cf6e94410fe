"""A position's worth as a sum over its columns, which orders the search."""

import math

from solitaire_agents.games.spider.planner.view import is_turning
from solitaire_envs.cards import KING, rank_of
from solitaire_envs.compiled import kernel
from solitaire_envs.game import Record, record
from solitaire_envs.spider.column import Column, follows_in_rank, follows_in_suit

Formula = Record

# Rough figures: they need only lead the search to good ends, among which the network chooses.
WEIGHTS = {
    "link": 2.5,  # A card on the next higher of its suit.
    "long_run": 0.18,  # Times the square of a run's links.
    "off_suit": -2.0,  # A card on the next rank of another suit.
    "disorder": 0.0,  # A card on any other face-up card.
    "king_on_cards": -0.8,
    "face_down": -1.0,
    "any_face_down": -2.0,
    "pieces": -2.5,  # Times the root of the runs and face-down cards in a column.
    "empty": 7.0,
    "foundation": 62.0,
    "turning": 3.0,  # A card about to be seen.
    "taker": 1.0,  # Each different rank that such a card could move to.
    # The rest order the search and do not count in a position's worth.
    "one_novel": 17.0,  # The move makes a column that no better position has had.
    "two_novel": 4.0,  # It makes two.
    "novel_margin": 1.0,  # By how much the position must be better than those.
    "held_empty": -4.0,  # So that lines which borrow an empty column get their turn.
}
FORMULA = record(*((name, "f4") for name in WEIGHTS))


@kernel
def column_worth(formula: Formula, column: Column) -> float:
    if column.height == 0:
        return formula.empty
    face_down = column.face_down
    worth = formula.face_down * face_down + formula.any_face_down * (face_down > 0)
    worth += formula.link * column.links + formula.turning * is_turning(column)
    runs, links = 1, 0
    for place in range(column.height - 1, face_down, -1):
        card, under = column.cards[place], column.cards[place - 1]
        if follows_in_suit(card, under):
            links += 1
            continue
        worth += formula.long_run * links * links
        worth += formula.off_suit if follows_in_rank(card, under) else formula.disorder
        worth += formula.king_on_cards * (rank_of(card) == KING)
        runs, links = runs + 1, 0
    worth += formula.long_run * links * links
    worth += formula.king_on_cards * (face_down > 0 and rank_of(column.cards[face_down]) == KING)
    return worth + formula.pieces * math.sqrt(runs + face_down)
