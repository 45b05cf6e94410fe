"""What the network knows of a position: a list of facts, each told to one group of its units.

One group sees the whole table. Twelve share their weights and each see one rank: its cards that
need a place, and the places on offer one rank up. Four share theirs and each see one suit.
"""

import math

import numpy as np

from solitaire_agents.planner.spider.view import is_turning
from solitaire_envs.cards import ACE, KING, rank_of, suit_of
from solitaire_envs.compiled import as_int, kernel
from solitaire_envs.game import Record, record
from solitaire_envs.spider.column import MOST_FACE_DOWN, Column, follows_in_rank, follows_in_suit
from solitaire_envs.spider.rules import DEALS, FOUNDATIONS, Table

Facts = Record

WHOLE, FIRST_RANK, FIRST_SUIT, GROUPS = 0, 1, KING, KING + 4
STAGES = DEALS + 1

# A card's depth grows with the work of clearing what lies on it.
OFF_SUIT_WORK, DISORDER_WORK, KING_WORK = 1, 2, 4
DEPTH_BY_WORK = np.array([0, 1, 2, 3, 4, 4, 5, 5, 5, 6], np.int8)
DEPTHS, ROUGH_DEPTHS = 7, 4
ON_NOTHING, ON_FACE_DOWN, ON_FACE_UP = range(3)
_HIDDEN = MOST_FACE_DOWN + 1

_sizes: list[int] = []


def _facts(*shape: int) -> np.ndarray:
    """New fact numbers, one for each index of `shape`."""
    first = sum(_sizes)
    _sizes.append(math.prod(shape))
    return np.arange(first, first + _sizes[-1], dtype=np.int16).reshape(shape)


# Indexed first by kind of group: the whole table, a rank, a suit.
STAGE = _facts(3, STAGES)
EMPTY = _facts(3)
TURNING = _facts(3)
FOUNDATION = _facts(3)
# For the whole table.
TURNING_OVER = _facts(_HIDDEN)
SHAPE = _facts(_HIDDEN, 4, 4)  # Face-down cards, cards in disorder, off-suit links.
PIECES = _facts(16)  # Runs and face-down cards.
WORK_TO_CLEAR = _facts(2, 12)  # With face-down cards or without.
KING_AT = _facts(_HIDDEN + 1, ROUGH_DEPTHS)  # On that many face-down cards; last, on nothing.
DISORDER = _facts(5, ROUGH_DEPTHS)  # By the gap in rank.
OFF_SUIT = _facts(DEPTHS)
RUN_LENGTH = _facts(KING)
LAST_RANK = _facts(KING + 1)
BASE_RANK = _facts(2, KING + 1)  # The first face-up card, on face-down cards or on nothing.
# For a rank.
WHICH_RANK = _facts(KING)
FREE_PLACE = _facts(DEPTHS)
NEEDS_PLACE = _facts(3, DEPTHS)
PLACED_OFF_SUIT = _facts(DEPTHS)
UNSEEN = _facts(2, FOUNDATIONS + 1)  # Cards of this rank, and of the next.
# For a suit.
RUN = _facts(KING, ROUGH_DEPTHS)
RUN_FROM_KING = _facts(KING)
RUN_TO_ACE = _facts(KING)
FULL_SET_SEEN = _facts(1)
RANKS_MISSING = _facts(7)  # From the next full set.
FACTS = sum(_sizes)

MOST_FACTS = 640  # Five a card, and those of the table.
FACT_LIST = record(
    ("count", np.int32), ("groups", np.int8, (MOST_FACTS,)), ("facts", np.int16, (MOST_FACTS,))
)


@kernel
def tell(facts: Facts, group: int, fact: int) -> None:
    count = min(facts.count, MOST_FACTS - 1)
    facts.groups[count], facts.facts[count] = group, fact
    facts.count = count + 1


@kernel
def tell_all(facts: Facts, whole: int, rank: int, suit: int) -> None:
    for group in range(GROUPS):
        tell(facts, group, whole if group == WHOLE else rank if group < FIRST_SUIT else suit)


@kernel
def rank_group(rank: int) -> int:
    return FIRST_RANK + rank - ACE


@kernel
def tell_foundation(facts: Facts, suit: int) -> None:
    tell(facts, as_int(WHOLE), FOUNDATION[0])
    tell(facts, FIRST_SUIT + suit, FOUNDATION[2])


@kernel
def describe_table(facts: Facts, table: Table, suits: int) -> None:
    """The facts that no planned move changes."""
    stage = table.deals_left
    tell_all(facts, STAGE[0, stage], STAGE[1, stage], STAGE[2, stage])
    for rank in range(ACE, KING + 1):
        unseen = 0
        for suit in range(suits):
            unseen += table.unseen[4 * (rank - ACE) + suit]
        unseen = max(unseen, 0)
        if rank < KING:
            tell(facts, rank_group(rank), WHICH_RANK[rank])
            tell(facts, rank_group(rank), UNSEEN[0, unseen])
        if rank > ACE:
            tell(facts, rank_group(rank - 1), UNSEEN[1, unseen])
    for suit in range(suits):
        most_unseen = missing = 0
        for rank in range(KING):
            unseen = table.unseen[4 * rank + suit]
            missing = 1 if unseen > most_unseen else missing + (unseen == most_unseen)
            most_unseen = max(most_unseen, unseen)
        for _ in range(FOUNDATIONS // suits - most_unseen):
            tell(facts, FIRST_SUIT + suit, FULL_SET_SEEN[0])
        tell(facts, FIRST_SUIT + suit, RANKS_MISSING[min(missing, 6) if most_unseen else 0])
        for _ in range(table.foundations[suit]):
            tell_foundation(facts, suit)


@kernel
def describe_column(facts: Facts, column: Column) -> None:
    whole, face_down = as_int(WHOLE), column.face_down
    if column.height == 0:
        tell_all(facts, EMPTY[0], EMPTY[1], EMPTY[2])
        return
    if is_turning(column):
        tell_all(facts, TURNING[0], TURNING[1], TURNING[2])
        tell(facts, whole, TURNING_OVER[face_down])
        tell(facts, whole, PIECES[face_down + 1])
        return

    work = off_suit = disorder = 0
    is_free = True
    place = column.height - 1
    while place >= face_down:
        end = column.cards[place]
        while place > face_down and follows_in_suit(column.cards[place], column.cards[place - 1]):
            place -= 1
        head = rank_of(column.cards[place])
        depth = DEPTH_BY_WORK[min(work, len(DEPTH_BY_WORK) - 1)]
        rough_depth = (depth + 1) // 2
        describe_run(facts, end, head, rough_depth)
        if is_free and rank_of(end) > ACE:
            tell(facts, rank_group(rank_of(end) - 1), FREE_PLACE[depth])

        is_base = place == face_down
        is_free = is_base or not follows_in_rank(column.cards[place], column.cards[place - 1])
        if not is_free:
            tell(facts, whole, OFF_SUIT[depth])
            tell(facts, rank_group(head), PLACED_OFF_SUIT[depth])
            off_suit += 1
            work += OFF_SUIT_WORK
        elif head == KING:
            tell(facts, whole, KING_AT[face_down if place > 0 else _HIDDEN, rough_depth])
            work += KING_WORK
        else:
            lies_on = ON_FACE_UP if not is_base else ON_FACE_DOWN if place > 0 else ON_NOTHING
            tell(facts, rank_group(head), NEEDS_PLACE[lies_on, depth])
            work += DISORDER_WORK
        if is_free and not is_base:
            gap = head - rank_of(column.cards[place - 1])
            kind = min(gap, 2) + 2 if gap >= 0 else 1 if gap == -2 else 0
            tell(facts, whole, DISORDER[kind, rough_depth])
            disorder += 1
        place -= 1

    is_open = int(face_down == 0)
    tell(facts, whole, SHAPE[face_down, min(disorder, 3), min(off_suit, 3)])
    tell(facts, whole, PIECES[min(face_down + disorder + off_suit + 1, 15)])
    tell(facts, whole, WORK_TO_CLEAR[is_open, min(work - DISORDER_WORK, 11)])
    tell(facts, whole, LAST_RANK[rank_of(column.last)])
    tell(facts, whole, BASE_RANK[is_open, rank_of(column.cards[face_down])])


@kernel
def describe_run(facts: Facts, end: int, head_rank: int, rough_depth: int) -> None:
    length, group = head_rank - rank_of(end) + 1, FIRST_SUIT + suit_of(end)
    tell(facts, as_int(WHOLE), RUN_LENGTH[length])
    tell(facts, group, RUN[length, rough_depth])
    if head_rank == KING:
        tell(facts, group, RUN_FROM_KING[length])
    if rank_of(end) == ACE:
        tell(facts, group, RUN_TO_ACE[length])
