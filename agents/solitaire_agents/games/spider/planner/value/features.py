"""The network's inputs: sparse features of a position, each seen by one group of hidden units.

One group sees the whole table. Twelve share their weights and each see one rank: its cards that
need a place, and the places on offer one rank up. Four share theirs and each see one suit.

To add an input, name a block of features below, and call `add_feature` with it in one of the
`describe` functions. Its weights start at zero, so the shipped planner plays as before.
Compiled code checks no indices, so keep each within its block.
"""

import numpy as np

from solitaire_agents.games.spider.planner.position import Position
from solitaire_agents.games.spider.search.heuristic import reveals_card
from solitaire_agents.games.spider.search.piles import Pile
from solitaire_envs.cards import ACE, KING, rank_of, suit_of
from solitaire_envs.compiled import (
    Record,
    as_int,
    count_bits,
    field,
    inlined_kernel,
    kernel,
    merged_kernel,
)
from solitaire_envs.game import Array
from solitaire_envs.spider.column import MAX_FACE_DOWN, Column, follows_in_rank, follows_in_suit
from solitaire_envs.spider.rules import DEALS, FOUNDATIONS

WHOLE, FIRST_RANK = 0, 1
FIRST_SUIT = FIRST_RANK + 12
GROUPS = FIRST_SUIT + 4
STAGES = DEALS + 1  # A stage is a number of deals left.

# A card's depth grows with the work of clearing what lies on it.
OFF_SUIT_WORK, DISORDER_WORK, KING_WORK = 1, 2, 4
DEPTH_BY_WORK = np.array([0, 1, 2, 3, 4, 4, 5, 5, 5, 6], np.int8)
DEPTHS, ROUGH_DEPTHS = 7, 4
ON_NOTHING, ON_FACE_DOWN, ON_FACE_UP = range(3)
FACE_DOWNS = MAX_FACE_DOWN + 1  # How many counts of face-down cards a column can have.

BLOCKS: dict[str, Array] = {}  # Weights files store each block under its name.
TABLE, RANK, SUIT = range(3)  # The kinds of group.
SEEN_BY: list[int] = []  # For each feature, the kind of group that it is for.


def block(name: str, kinds: Array) -> Array:
    """New feature numbers, one for each of `kinds` and in its shape."""
    assert name not in BLOCKS, f"two blocks are called {name}"
    BLOCKS[name] = len(SEEN_BY) + np.arange(kinds.size, dtype=np.int16).reshape(kinds.shape)
    SEEN_BY.extend(kinds.ravel().tolist())
    return BLOCKS[name]


def for_table(name: str, *shape: int) -> Array:
    return block(name, np.full(shape, TABLE))


def for_rank(name: str, *shape: int) -> Array:
    return block(name, np.full(shape, RANK))


def for_suit(name: str, *shape: int) -> Array:
    return block(name, np.full(shape, SUIT))


def for_all(name: str, *shape: int) -> Array:
    return block(name, np.stack([np.full(shape, kind) for kind in (TABLE, RANK, SUIT)]))


# A comment in brackets names a block's indices. A run descends in one suit, and a sequence in any.
# For every group. The first index is its kind: the whole table, a rank, a suit.
STAGE = for_all("stage", STAGES)
EMPTY = for_all("empty")
REVEAL = for_all("reveal")
FOUNDATION = for_all("foundation")
# For the whole table, once a column.
REVEAL_OVER = for_table("reveal_over", FACE_DOWNS)  # [face-down cards under the uncovered one]
SHAPE = for_table("shape", FACE_DOWNS, 4, 4)  # [face-down cards, cards in disorder, off-suit links]
PIECES = for_table("pieces", 16)  # [runs plus face-down cards]
WORK_TO_CLEAR = for_table("work_to_clear", 2, 12)  # [no card is face down, work]
WORK_OVER = for_table("work_over", FACE_DOWNS, 12)  # [face-down cards, work to uncover them]
# For the whole table, by the highest card of a run.
# [the column's face-down cards, or `FACE_DOWNS` for a king on nothing; rough depth]
KING_AT = for_table("king_at", FACE_DOWNS + 1, ROUGH_DEPTHS)
# [its rank less that of the card under it: up to -3, -2, 0, 1, or from 2; rough depth]
DISORDER = for_table("disorder", 5, ROUGH_DEPTHS)
DISORDER_IN_SUIT = for_table("disorder_in_suit", 5)  # The same, if that card is of its suit.
OFF_SUIT = for_table("off_suit", DEPTHS)  # It lies on the next rank of another suit.
RUN_LENGTH = for_table("run_length", KING)
# For the whole table, once a column.
LAST_RANK = for_table("last_rank", KING + 1)
BASE_RANK = for_table("base_rank", 2, KING + 1)  # [no card is face down, rank of the first face up]
# For a rank. A "place" is a card of the next rank, on which one of this rank could land.
WHICH_RANK = for_rank("which_rank", KING)
FREE_PLACE = for_rank("free_place", DEPTHS)  # One that ends a sequence, so no card has taken it.
NEEDS_PLACE = for_rank("needs_place", 3, DEPTHS)  # [what a sequence's highest card lies on, depth]
PLACED_OFF_SUIT = for_rank("placed_off_suit", DEPTHS)
UNSEEN = for_rank("unseen", 2, FOUNDATIONS + 1)  # [this rank or the next, unseen cards of it]
SEQUENCE_HEAD = for_rank("sequence_head", 3, 3, 3)  # [what it lies on, its runs, sequences on it]
SEQUENCE_END = for_rank("sequence_end", 2, 3)  # [any card is face down, sequences on it]
COVERS_OWN_PLACE = for_rank("covers_own_place", 1)
# For a suit. A full set is an ace to a king.
RUN = for_suit("run", KING, ROUGH_DEPTHS)  # [length, rough depth]
RUN_FROM_KING = for_suit("run_from_king", KING)  # [length]
RUN_TO_ACE = for_suit("run_to_ace", KING)  # [length]
RUN_SPAN = for_suit("run_span", KING + 1, KING + 1, 2)  # [lowest rank, highest rank, is deep]
FULL_SET_SEEN = for_suit("full_set_seen", 1)
RANKS_MISSING = for_suit("ranks_missing", 7)  # From the next full set: how many,
RANK_MISSING = for_suit("rank_missing", KING)  # and which.
# What the columns hold between them, copies aside: a suit's cards up to rough depth 1, those up to
# rough depth 2, and its links. Each is a set of bits, 13 to a suit, and its size is a feature.
SHALLOW_CARDS, NEAR_CARDS, LINKS, CARD_SETS = range(4)
SET_SIZE = for_suit("set_size", CARD_SETS, KING + 1)

FEATURES = len(SEEN_BY)
MAX_ACTIVE = 1200  # In one position. Any beyond are dropped, which the trainer refuses.
GROUP_BITS = 5


class Features(Record):
    """The features that a position, or a part of one, has. One can occur many times."""

    count: int = field(np.int32)
    card_sets: Array = field(np.uint64, CARD_SETS)
    entries: Array = field(np.uint32, MAX_ACTIVE)  # A feature's number above its group's bits.


@inlined_kernel
def clear_features(features: Features) -> None:
    features.count = 0
    for which in range(CARD_SETS):
        features.card_sets[which] = 0


@inlined_kernel
def add_feature(features: Features, group: int, feature: int) -> None:
    count = min(features.count, MAX_ACTIVE - 1)
    features.entries[np.uint16(count)] = feature << GROUP_BITS | group
    features.count = count + 1


@inlined_kernel
def feature_at(features: Features, index: int) -> tuple[int, np.uint16]:
    """Its group and its number."""
    entry = features.entries[index]
    return entry & (1 << GROUP_BITS) - 1, np.uint16(entry >> GROUP_BITS)


@kernel
def add_to_all(features: Features, whole: int, rank: int, suit: int) -> None:
    for group in range(GROUPS):
        add_feature(
            features, group, whole if group == WHOLE else rank if group < FIRST_SUIT else suit
        )


@kernel
def rank_group(rank: int) -> int:
    """For an ace to a queen. A king needs no place, and has no group."""
    return FIRST_RANK + rank - ACE


@kernel
def add_foundation(features: Features, suit: int) -> None:
    add_feature(features, as_int(WHOLE), FOUNDATION[0])
    add_feature(features, FIRST_SUIT + suit, FOUNDATION[2])


@kernel
def describe_root(features: Features, root: Position, suits: int) -> None:
    """The features that no planned move changes."""
    stage = root.deals_left
    add_to_all(features, STAGE[0, stage], STAGE[1, stage], STAGE[2, stage])
    for rank in range(ACE, KING + 1):
        unseen = 0
        for suit in range(suits):
            unseen += root.unseen[4 * (rank - ACE) + suit]
        if rank < KING:
            add_feature(features, rank_group(rank), WHICH_RANK[rank])
            add_feature(features, rank_group(rank), UNSEEN[0, unseen])
        if rank > ACE:
            add_feature(features, rank_group(rank - 1), UNSEEN[1, unseen])
    for suit in range(suits):
        max_unseen = missing = 0
        for rank in range(KING):
            unseen = root.unseen[4 * rank + suit]
            missing = 1 if unseen > max_unseen else missing + (unseen == max_unseen)
            max_unseen = max(max_unseen, unseen)
        for _ in range(FOUNDATIONS // suits - max_unseen):
            add_feature(features, FIRST_SUIT + suit, FULL_SET_SEEN[0])
        add_feature(
            features, FIRST_SUIT + suit, RANKS_MISSING[min(missing, 6) if max_unseen else 0]
        )
        for rank in range(KING):
            if 0 < max_unseen == root.unseen[4 * rank + suit]:
                add_feature(features, FIRST_SUIT + suit, RANK_MISSING[rank])
        for _ in range(root.foundations[suit]):
            add_foundation(features, suit)


@merged_kernel
def describe_pile(features: Features, pile: Pile) -> None:
    describe_column(features, pile.column)
    for suit in range(4):
        for _ in range(pile.foundations[suit]):
            add_foundation(features, suit)


@kernel
def describe_column(features: Features, column: Column) -> None:
    whole, face_down = as_int(WHOLE), column.face_down
    if column.height == 0:
        add_to_all(features, EMPTY[0], EMPTY[1], EMPTY[2])
        return
    if reveals_card(column):
        add_to_all(features, REVEAL[0], REVEAL[1], REVEAL[2])
        add_feature(features, whole, REVEAL_OVER[face_down])
        add_feature(features, whole, PIECES[face_down + 1])
        return

    # Run by run, from the open end. `is_free` says that the run ends a sequence.
    work = off_suit = disorder = runs = 0
    is_free = True
    place = column.height - 1
    while place >= face_down:
        end = column.cards[place]
        while place > face_down and follows_in_suit(column.cards[place], column.cards[place - 1]):
            place -= 1
        highest = rank_of(column.cards[place])
        depth = DEPTH_BY_WORK[min(work, len(DEPTH_BY_WORK) - 1)]
        rough_depth = (depth + 1) // 2
        describe_run(features, end, highest, rough_depth)
        if is_free and rank_of(end) > ACE:
            add_feature(features, rank_group(rank_of(end) - 1), FREE_PLACE[depth])
            entry = SEQUENCE_END[int(face_down > 0), min(disorder, 2)]
            add_feature(features, rank_group(rank_of(end) - 1), entry)
        runs = 1 if is_free else runs + 1

        is_base = place == face_down
        is_free = is_base or not follows_in_rank(column.cards[place], column.cards[place - 1])
        if not is_free:
            add_feature(features, whole, OFF_SUIT[depth])
            add_feature(features, rank_group(highest), PLACED_OFF_SUIT[depth])
            off_suit += 1
            work += OFF_SUIT_WORK
        elif highest == KING:
            add_feature(
                features, whole, KING_AT[face_down if place > 0 else FACE_DOWNS, rough_depth]
            )
            work += KING_WORK
        else:
            lies_on = ON_FACE_UP if not is_base else ON_FACE_DOWN if place > 0 else ON_NOTHING
            add_feature(features, rank_group(highest), NEEDS_PLACE[lies_on, depth])
            entry = SEQUENCE_HEAD[lies_on, min(runs - 1, 2), min(disorder, 2)]
            add_feature(features, rank_group(highest), entry)
            for below in range(face_down, place):
                if follows_in_rank(column.cards[place], column.cards[below]):
                    add_feature(features, rank_group(highest), COVERS_OWN_PLACE[0])
            work += DISORDER_WORK
        if is_free and not is_base:
            gap = highest - rank_of(column.cards[place - 1])
            kind = min(gap, 2) + 2 if gap >= 0 else 1 if gap == -2 else 0
            add_feature(features, whole, DISORDER[kind, rough_depth])
            if suit_of(end) == suit_of(column.cards[place - 1]):
                add_feature(features, whole, DISORDER_IN_SUIT[kind])
            disorder += 1
        place -= 1

    all_face_up = int(face_down == 0)
    add_feature(features, whole, SHAPE[face_down, min(disorder, 3), min(off_suit, 3)])
    add_feature(features, whole, PIECES[min(face_down + disorder + off_suit + 1, 15)])
    add_feature(features, whole, WORK_TO_CLEAR[all_face_up, min(work - DISORDER_WORK, 11)])
    add_feature(features, whole, WORK_OVER[face_down, min(work - DISORDER_WORK, 11)])
    add_feature(features, whole, LAST_RANK[rank_of(column.last)])
    add_feature(features, whole, BASE_RANK[all_face_up, rank_of(column.cards[face_down])])


@kernel
def describe_run(features: Features, end: int, highest_rank: int, rough_depth: int) -> None:
    length, group = highest_rank - rank_of(end) + 1, FIRST_SUIT + suit_of(end)
    add_feature(features, as_int(WHOLE), RUN_LENGTH[length])
    add_feature(features, group, RUN[length, rough_depth])
    add_feature(features, group, RUN_SPAN[rank_of(end), highest_rank, rough_depth // 2])
    if highest_rank == KING:
        add_feature(features, group, RUN_FROM_KING[length])
    if rank_of(end) == ACE:
        add_feature(features, group, RUN_TO_ACE[length])
    lowest = KING * suit_of(end) + rank_of(end) - ACE
    features.card_sets[LINKS] |= np.uint64((1 << length - 1) - 1 << lowest)
    for which in range(max(rough_depth - 1, SHALLOW_CARDS), LINKS):
        features.card_sets[which] |= np.uint64((1 << length) - 1 << lowest)


@inlined_kernel
def describe_card_sets(features: Features, suits: int) -> None:
    """The only features that are no sum over columns, so they come after those."""
    for which in range(CARD_SETS):
        for suit in range(suits):
            size = count_bits(as_int(features.card_sets[which]) >> KING * suit & (1 << KING) - 1)
            add_feature(features, FIRST_SUIT + suit, SET_SIZE[which, size])
