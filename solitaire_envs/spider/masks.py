"""All of a table's legal moves at once, by sets of columns held as bits.

This is the fast way to ask `rules.is_legal` of every action, and a test holds the two together.
"""

import numpy as np
from numpy.typing import NDArray

from solitaire_envs.cards import NO_CARD, rank_of
from solitaire_envs.compiled import as_index, copy, fill, kernel
from solitaire_envs.spider.actions import COLUMNS, move_action, split_action
from solitaire_envs.spider.column import ranks_that_take
from solitaire_envs.spider.rules import Table

# Each set of columns as ten flags.
FLAGS = (np.arange(2**COLUMNS)[:, None] >> np.arange(COLUMNS) & 1).astype(np.int8)


@kernel
def find_targets(table: Table) -> bool:
    """Fill the table's `empty` and `targets`, and say if any run can move."""
    ending_up_to = table.ending_up_to
    for rank in range(len(ending_up_to)):
        ending_up_to[rank] = 0
    for index in range(COLUMNS):
        ending_up_to[as_index(rank_of(table.columns[index].last))] |= 1 << index
    table.empty = empty = ending_up_to[rank_of(NO_CARD)]
    for rank in range(1, len(ending_up_to)):
        ending_up_to[rank] |= ending_up_to[rank - 1]
    anywhere = 0
    for source in range(COLUMNS):
        # The columns that end above `low` and up to `high`; and the empty ones, if there is a run.
        low, high = ranks_that_take(table.columns[source])
        targets = ending_up_to[as_index(high)] & ~ending_up_to[as_index(low)] | empty * (high > low)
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
