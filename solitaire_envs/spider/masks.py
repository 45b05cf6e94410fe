"""All of a table's legal moves at once, by sets of columns held as bits.

This is the fast way to ask `rules.is_legal` of every action, and a test holds the two together.
"""

import numpy as np
from numpy.typing import NDArray

from solitaire_envs.cards import rank_of
from solitaire_envs.compiled import copy, fill, kernel, places_up_to
from solitaire_envs.spider.actions import COLUMNS, move_action, split_action
from solitaire_envs.spider.column import ranks_that_take
from solitaire_envs.spider.rules import Table

# Each set of columns as ten flags.
FLAGS = (np.arange(2**COLUMNS)[:, None] >> np.arange(COLUMNS) & 1).astype(np.int8)


@kernel
def find_targets(table: Table) -> bool:
    """Fill the table's `empty` and `targets`, and say if any run can move."""
    ranks = table.last_ranks
    for index in range(COLUMNS):
        ranks[index] = rank_of(table.columns[index].last)
    table.empty = empty = places_up_to(ranks, 0)
    anywhere = 0
    for source in range(COLUMNS):
        # The columns that end above `low` and up to `high`; and the empty ones, if there is a run.
        low, high = ranks_that_take(table.columns[source])
        targets = places_up_to(ranks, high) & ~places_up_to(ranks, low) | empty * (high > low)
        table.targets[source] = targets
        anywhere |= table.targets[source] != 0
    return anywhere != 0


@kernel
def mark_moves(table: Table, legal: NDArray[np.int8]) -> bool:
    """Mark every legal move and split, unmark all other actions, and say if there is any."""
    can_move = find_targets(table)
    fill(legal, 0)
    for source in range(COLUMNS):
        copy(FLAGS[table.targets[source]], legal[move_action(source, 0) :])
    if table.empty:
        for source in range(COLUMNS):
            for count in range(1, table.columns[source].run):
                legal[split_action(source, count)] = 1
    return can_move
