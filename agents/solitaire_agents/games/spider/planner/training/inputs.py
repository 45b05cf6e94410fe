"""From samples to the torch network's inputs: how often each group has each of its features."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from solitaire_agents.games.spider.planner.position import Position
from solitaire_agents.games.spider.planner.training.samples import Sample
from solitaire_agents.games.spider.planner.value.features import (
    FIRST_RANK,
    FIRST_SUIT,
    GROUPS,
    MAX_ACTIVE,
    RANK,
    SEEN_BY,
    SUIT,
    TABLE,
    Features,
    clear_features,
    describe_card_sets,
    describe_column,
    describe_root,
    feature_at,
)
from solitaire_envs.cards import FACE_DOWN, FIRST_CARD, NO_CARD, suit_of
from solitaire_envs.compiled import Record, Records, copy, entry, field, kernel
from solitaire_envs.game import Array
from solitaire_envs.spider.column import Column
from solitaire_envs.spider.rules import FOUNDATIONS

# For each kind of group, its features; and for each feature, its place among those.
FEATURES_OF = [np.flatnonzero(np.equal(SEEN_BY, kind)) for kind in (TABLE, RANK, SUIT)]
PLACES = np.array([SEEN_BY[:feature].count(kind) for feature, kind in enumerate(SEEN_BY)])
GROUPS_OF = 1, FIRST_SUIT - FIRST_RANK, GROUPS - FIRST_SUIT


class Inputs(NamedTuple):
    counts: list[Tensor]  # For each kind of group: (positions, groups, features).
    heads: Tensor  # (positions,)
    heuristic: Tensor  # (positions,)

    @classmethod
    def of(cls, samples: Array, suits: int) -> "Inputs":
        table, ranks, by_suit = counts = [
            np.zeros((len(samples), groups, len(features)), np.float32)
            for groups, features in zip(GROUPS_OF, FEATURES_OF, strict=True)
        ]
        if not _count_features(samples, suits, Scratch.zeros(), table, ranks, by_suit):
            raise RuntimeError("a position has too many features; raise MAX_ACTIVE")
        heads, heuristic = samples["head"].astype(np.int64), samples["heuristic"].copy()
        return cls(list(map(torch.from_numpy, counts)), *map(torch.from_numpy, (heads, heuristic)))


class Scratch(Record):
    features: Features = field(Features)
    root: Position = field(Position)
    column: Column = field(Column)


@kernel
def describe_sample(scratch: Scratch, sample: Sample, suits: int) -> None:
    features, root, column = scratch.features, scratch.root, scratch.column
    clear_features(features)
    root.deals_left = sample.head // 2
    copy(sample.foundations, root.foundations)
    for card in range(len(root.unseen)):
        root.unseen[card] = FOUNDATIONS // suits - sample.foundations[suit_of(card)]
    first = 0
    for height in sample.heights:
        column.height, column.face_down, column.last = height, 0, NO_CARD
        for place in range(height):
            column.cards[place] = column.last = sample.cards[first + place]
            if column.last == FACE_DOWN:
                column.face_down += place < height - 1
            else:
                root.unseen[column.last - FIRST_CARD] -= 1
        describe_column(features, column)
        first += height
    describe_root(features, root, suits)
    describe_card_sets(features, suits)


@entry
def _count_features(
    samples: Records[Sample],
    suits: int,
    scratches: Records[Scratch],
    table: Array,
    ranks: Array,
    by_suit: Array,
) -> bool:
    """Whether every position's features had room."""
    features = scratches[0].features
    for row in range(len(samples)):
        describe_sample(scratches[0], samples[row], suits)
        if features.count == MAX_ACTIVE:
            return False
        for index in range(features.count):
            group, feature = feature_at(features, index)
            if group >= FIRST_SUIT:
                by_suit[row, group - FIRST_SUIT, PLACES[feature]] += 1
            elif group >= FIRST_RANK:
                ranks[row, group - FIRST_RANK, PLACES[feature]] += 1
            else:
                table[row, 0, PLACES[feature]] += 1
    return True
