"""What a column is worth to a player who knows its face-down cards.

The weights were fitted by evolution strategies, for wins within 30,000 positions on hard four-suit
training deals. They serve one and two suits as they are.
"""

import math

from solitaire_envs.compiled import kernel
from solitaire_envs.spider.column import Column, follows_in_rank, follows_in_suit

LINK = 2.9  # A face-up card on the next higher of its suit.
LONG_RUN = 0.17  # Times the square of a run's links.
OFF_SUIT = -2.9  # A card on the next rank of another suit.
FACE_DOWN = -1.9
ANY_FACE_DOWN = -2.2
PIECES = -4.5  # Times the root of the number of runs, face down or not.
EMPTY = 5.3
FOUNDATION = 51.0


@kernel
def column_worth(column: Column) -> float:
    if column.height == 0:
        return EMPTY
    worth = LINK * column.links
    worth += FACE_DOWN * column.face_down + ANY_FACE_DOWN * (column.face_down > 0)
    pieces, links = 1, 0
    for place in range(1, column.height):
        card, under = column.cards[place], column.cards[place - 1]
        if follows_in_suit(card, under):
            links += place > column.face_down
        else:
            worth += LONG_RUN * links * links + OFF_SUIT * follows_in_rank(card, under)
            pieces, links = pieces + 1, 0
    return worth + LONG_RUN * links * links + PIECES * math.sqrt(pieces)
