"""The learned tables, as parts of one flat array of weights, and the entries that a position uses.

Most tables are kept by stage of the game, which follows from the count of unseen cards.
"""

import itertools
import math

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.planner.poker_slide.shapes import (
    MIRRORED,
    OUTLINES,
    PATTERNS,
    ROW_SETS,
    shape_number,
)
from solitaire_agents.planner.poker_slide.targets import KINDS, held_of, kind_of
from solitaire_envs.cards import SUITS, rank_of, suit_of
from solitaire_envs.compiled import kernel
from solitaire_envs.game import Record
from solitaire_envs.poker_slide.actions import RESERVES, SIZE
from solitaire_envs.poker_slide.hands import HAND_NAMES
from solitaire_envs.poker_slide.rules import STOCK

Weights = NDArray[np.float32]
Shapes = NDArray[np.void]
Row = tuple[int, int, int, int, int]

STAGE_BY_UNSEEN = np.searchsorted([1, 2, 3, 5, 7, 9, 12, 15, 18, 21, 24], np.arange(STOCK))
PHASE_BY_UNSEEN = np.searchsorted([9, 18], np.arange(STOCK))
STAGES, PHASES = int(STAGE_BY_UNSEEN[-1]) + 1, int(PHASE_BY_UNSEEN[-1]) + 1
HANDS = len(HAND_NAMES)
HELD_COUNTS = 3  # A target with more held cards counts as having two.
RESERVE_COUNTS = RESERVES + 1
RANK_OUTS, SUIT_OUTS = 4, 6
BID_LEVELS = 16
ROW_SET_COUNT = len(ROW_SETS)
# A target always adds its `ALWAYS` weights, and its `CHOSEN` ones if it is given a row.
ALWAYS, CHOSEN = np.uint64(0), np.uint64(1)


def _rank_groupings() -> tuple[NDArray[np.uint8], int]:
    """By `matching_pairs`: a number for the grouping, and a place in its two largest groups."""
    numbers: dict[tuple[int, ...], int] = {}
    groupings = np.zeros((1 << math.comb(SIZE, 2), 3), np.uint8)
    for ranks in itertools.product(*(range(place + 1) for place in range(SIZE))):
        image = min(ranks, ranks[::-1], key=matching_pairs)
        first, second, *_ = [*sorted(dict.fromkeys(image), key=image.count, reverse=True), image[0]]
        number = numbers.setdefault(tuple(map(image.index, image)), len(numbers))
        groupings[matching_pairs(ranks)] = number, ranks.index(first), ranks.index(second)
    return groupings, len(numbers)


def _main_suits() -> NDArray[np.uint8]:
    """By a row's suits as digits: the commonest, and the places that it has, up to a mirror."""
    found = []
    for suits in itertools.product(range(len(SUITS)), repeat=SIZE):
        main = max(suits, key=suits.count)
        places = sum(1 << place for place in range(SIZE) if suits[place] == main)
        found.append((main, min(places, MIRRORED[places])))
    return np.array(found, np.uint8)


@kernel
def matching_pairs(ranks: tuple[int, ...]) -> int:
    """A bit for each pair of places in a row that hold the same rank."""
    a, b, c, d, e = ranks
    near = (a == b) | (b == c) << 1 | (c == d) << 2 | (d == e) << 3 | (a == c) << 4
    return near | (b == d) << 5 | (c == e) << 6 | (a == d) << 7 | (b == e) << 8 | (a == e) << 9


RANK_GROUPINGS, GROUPINGS = _rank_groupings()
MAIN_SUITS = _main_suits()

TABLE_SHAPES = {
    "patterns": (STAGES, KINDS, HELD_COUNTS, PATTERNS, 2),
    "outlines": (PHASES, KINDS, OUTLINES, 2),
    "choices": (STAGES, SIZE, KINDS, BID_LEVELS),
    "hands": (STAGES, 2, HANDS),
    "ranks": (STAGES, GROUPINGS, RANK_OUTS, RANK_OUTS),
    "suits": (STAGES, ROW_SET_COUNT, SUIT_OUTS),
    "reserves": (STOCK, RESERVE_COUNTS, RESERVE_COUNTS),
}
_starts = list(itertools.accumulate(map(math.prod, TABLE_SHAPES.values()), initial=0))
PATTERNS_AT, OUTLINES_AT, CHOICES_AT, HANDS_AT, RANKS_AT, SUITS_AT, RESERVES_AT, WEIGHTS = _starts


def split(weights: Weights) -> dict[str, Weights]:
    """The tables, as views of the flat array."""
    parts = zip(TABLE_SHAPES.items(), np.split(weights, _starts[1:-1]), strict=True)
    return {name: part.reshape(shape) for (name, shape), part in parts}


@kernel
def target_entries(
    shapes: Shapes, survey: Record, target: int, key: int
) -> tuple[np.uint64, np.uint64, int]:
    """A target's entries among the patterns and the outlines, and its home row."""
    shape, kind = shapes[shape_number(key)], kind_of(target, key)
    held = min(held_of(key), HELD_COUNTS - 1)
    pattern = ((survey.stage * KINDS + kind) * HELD_COUNTS + held) * PATTERNS + shape.pattern
    outline = (survey.phase * KINDS + kind) * OUTLINES + shape.outline
    return np.uint64(PATTERNS_AT + 2 * pattern), np.uint64(OUTLINES_AT + 2 * outline), shape.home


@kernel
def choice_entry(survey: Record, order: int, kind: int, level: int) -> np.uint64:
    """For the `order`-th target to be given a row: the later ones get in each other's way."""
    return np.uint64(
        CHOICES_AT + ((survey.stage * SIZE + order) * KINDS + kind) * BID_LEVELS + level
    )


@kernel
def hand_entry(survey: Record, line: int, hand: int) -> np.uint64:
    return np.uint64(HANDS_AT + (survey.stage * 2 + (line >= SIZE)) * HANDS + hand)


@kernel
def ranks_entry(survey: Record, row: Row) -> np.uint64:
    """For a row's groups of one rank, with the unseen cards of the two largest."""
    a, b, c, d, e = row
    ranks = rank_of(a), rank_of(b), rank_of(c), rank_of(d), rank_of(e)
    pairs = np.uint64(matching_pairs(ranks))
    entry = survey.stage * GROUPINGS + RANK_GROUPINGS[pairs, 0]
    entry = entry * RANK_OUTS + survey.rank_outs[np.uint8(ranks[RANK_GROUPINGS[pairs, 1]])]
    entry = entry * RANK_OUTS + survey.rank_outs[np.uint8(ranks[RANK_GROUPINGS[pairs, 2]])]
    return np.uint64(RANKS_AT + entry)


@kernel
def suits_entry(survey: Record, row: Row) -> np.uint64:
    """For the places of a row's commonest suit, with that suit's unseen cards."""
    a, b, c, d, e = row
    suits = suit_of(a) << 8 | suit_of(b) << 6 | suit_of(c) << 4 | suit_of(d) << 2 | suit_of(e)
    outs = min(survey.suit_outs[MAIN_SUITS[suits, 0]], SUIT_OUTS - 1)
    entry = (survey.stage * ROW_SET_COUNT + MAIN_SUITS[suits, 1]) * SUIT_OUTS + outs
    return np.uint64(SUITS_AT + entry)


@kernel
def reserves_entry(survey: Record, held: int, unused: int) -> np.uint64:
    entry = (survey.unseen * RESERVE_COUNTS + held) * RESERVE_COUNTS + unused
    return np.uint64(RESERVES_AT + entry)
