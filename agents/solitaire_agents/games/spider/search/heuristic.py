"""The heuristic that orders a search: a position's value is a weighted sum over its columns.

The planner's columns have `FACE_DOWN` for each hidden card, and the solver's have the card itself.
"""

import math

import numpy as np

from solitaire_envs.cards import FACE_DOWN, KING, rank_of
from solitaire_envs.compiled import Record, field, kernel
from solitaire_envs.spider.column import Column, follows_in_rank, follows_in_suit


class Heuristic(Record):
    """The points for each thing that a position has."""

    link: float = field(np.float32)  # A face-up card on the next higher of its suit.
    long_run: float = field(np.float32)  # Times the square of a run's links.
    off_suit: float = field(np.float32)  # A card on the next rank of another suit.
    disorder: float = field(np.float32)  # A card on any other known card.
    king_on_cards: float = field(np.float32)
    face_down: float = field(np.float32)
    any_face_down: float = field(np.float32)  # A column that has such cards.
    pieces: float = field(np.float32)  # Times the square root of a column's runs and unknown cards.
    empty: float = field(np.float32)
    foundation: float = field(np.float32)
    reveal: float = field(np.float32)  # An unknown card that has been uncovered.
    landing_rank: float = field(np.float32)  # Each different rank that it might then move to.
    # The rest leave a node's value alone. These four change its priority in the queue.
    one_novel: float = field(np.float32)  # Its move makes a novel column: see `piles.is_novel`.
    two_novel: float = field(np.float32)  # It makes two or more.
    novel_margin: float = field(np.float32)
    held_empty: float = field(np.float32)  # Offsets `empty`, so that moves into one get tried.
    # The planner's alone.
    per_move: float = field(np.float32)  # Priority for each move of the line so far.
    log_odds: float = field(np.float32)  # The points that one unit of the network's is worth.
    trust: float = field(np.float32)  # The share of the network's correction in the priority.


@kernel
def reveals_card(column: Column) -> bool:
    """Whether a planned move has uncovered a card here that the player has yet to see."""
    return column.last == FACE_DOWN


@kernel
def column_value(heuristic: Heuristic, column: Column) -> float:
    if column.height == 0:
        return heuristic.empty
    face_down = column.face_down
    value = heuristic.face_down * face_down + heuristic.any_face_down * (face_down > 0)
    value += heuristic.link * column.links + heuristic.reveal * reveals_card(column)
    pieces, links = 1, 0
    for place in range(column.height - 1, 0, -1):
        card, under = column.cards[place], column.cards[place - 1]
        if follows_in_suit(card, under):
            links += place > face_down
            continue
        value += heuristic.long_run * links * links
        if under != FACE_DOWN:
            value += heuristic.off_suit if follows_in_rank(card, under) else heuristic.disorder
        value += heuristic.king_on_cards * (rank_of(card) == KING)
        pieces, links = pieces + 1, 0
    return value + heuristic.long_run * links * links + heuristic.pieces * math.sqrt(pieces)


@kernel
def novelty_bonus(heuristic: Heuristic, novel_piles: int) -> float:
    """Added to the priority of a node whose move brings so many columns to a new best value.

    Independent moves of equal value combine into countless positions with nothing new in them,
    which would otherwise use the whole search up.
    """
    return heuristic.one_novel * (novel_piles > 0) + heuristic.two_novel * (novel_piles > 1)
