"""A table as the player knows it, as a value that Python can move from and remember."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from solitaire_agents.games.spider.planner.tree import Moves
from solitaire_agents.games.spider.search.piles import hash_of
from solitaire_envs.cards import FACE_DOWN
from solitaire_envs.compiled import Records, as_int, entry, kernel
from solitaire_envs.game import Array
from solitaire_envs.spider import rules
from solitaire_envs.spider.actions import COLUMNS
from solitaire_envs.spider.column import Column, follows_in_rank
from solitaire_envs.spider.repeats import column_key

Move = tuple[int, int, int]  # Its source, target and count.


@kernel
def column_hash(column: Column) -> np.uint64:
    """A position's key is the sum of these, so the order of its columns does not count."""
    return hash_of(column_key(column))


@kernel
def can_put_back(column: Column, count: int) -> bool:
    """Whether the last cards could return once moved: they lie on nothing, or on the next rank."""
    place = column.height - count
    return place == 0 or follows_in_rank(as_int(column.cards[place]), column.cards[place - 1])


@entry
def _play(tables: Records[rules.Table], moves: Moves, keys: Array) -> bool:
    """Note the key before each move and after the last, and say if all can be taken back."""
    table, reversible = tables[0], True
    completed = table.completed
    for step in range(len(moves) + 1):
        for index in range(COLUMNS):
            keys[step] += column_hash(table.columns[index])
        if step < len(moves):
            source, target, count = moves[step, 0], moves[step, 1], moves[step, 2]
            reversible &= can_put_back(table.columns[source], count)
            rules.move(table, source, target, count)
    return reversible and table.completed == completed


@entry
def _move_for(tables: Records[rules.Table], action: int) -> Move:
    return rules.move_for(tables[0], action)


@dataclass(frozen=True)
class KnownTable:
    """It has `FACE_DOWN` for each card that has not been seen, even one that is uncovered.

    Two are equal if they differ only in the order of their columns.
    """

    key: int
    deals_left: int
    foundations: bytes
    tables: Array = field(compare=False)  # An array of one `Table`.

    @classmethod
    def of(cls, tables: Array, moves: Sequence[Move] = ()) -> "KnownTable":
        """A copy of the table, after the moves."""
        after, keys, _ = _after(tables, moves)
        return cls(keys[-1], int(after["deals_left"][0]), after["foundations"].tobytes(), after)

    def after(self, moves: Sequence[Move]) -> "KnownTable":
        return self.of(self.tables, moves)

    def keys_along(self, moves: Sequence[Move]) -> list[int]:
        """This table's key, and the one after each move."""
        return _after(self.tables, moves)[1]

    def can_take_back(self, move: Move) -> bool:
        return _after(self.tables, [move])[2]

    def move_for(self, action: int) -> Move:
        return _move_for(self.tables, action)

    def in_order(self) -> tuple["KnownTable", list[int]]:
        """With its columns sorted, and the place that each had.

        The covered cards decide first, so that most moves leave the order as it is.
        """
        columns = self.tables["columns"][0]
        cards = [bytes(c[:h]) for c, h in zip(columns["cards"], columns["height"], strict=True)]
        order = sorted(range(COLUMNS), key=lambda index: (not cards[index], cards[index]))
        tables = self.tables.copy()
        tables["columns"][0] = columns[order]
        return KnownTable(self.key, self.deals_left, self.foundations, tables), order

    @property
    def uncovered(self) -> list[int]:
        """The columns whose last card is about to show."""
        return np.flatnonzero(self.tables["columns"]["last"] == FACE_DOWN).tolist()

    @property
    def allows_deal(self) -> bool:
        """Whether its columns do, under the default rules."""
        heights = self.tables["columns"]["height"]
        return rules.columns_allow_deal(not heights.all(), int(heights.sum()))

    @property
    def is_won(self) -> bool:
        return sum(self.foundations) == rules.FOUNDATIONS


def _after(tables: Array, moves: Sequence[Move]) -> tuple[Array, list[int], bool]:
    after, keys = tables.copy(), np.zeros(len(moves) + 1, np.uint64)
    reversible = _play(after, np.array(moves, np.int64).reshape(-1, 3), keys)
    after["unseen"] = tables["unseen"]  # The rules count an uncovered card as seen.
    return after, keys.tolist(), reversible
