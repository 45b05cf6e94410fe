"""What Spider's kernels keep: the state of a game, and its arguments."""

import numpy as np

from solitaire_envs.compiled import Record, field
from solitaire_envs.game import Array, Outcome
from solitaire_envs.spider.actions import ACTIONS
from solitaire_envs.spider.repeats import History
from solitaire_envs.spider.rules import Table


class Settings(Record):
    reward: int = field(np.int8)  # An index of `play.REWARDS`.
    deal_on_empty: bool = field(np.bool_)
    suits: int = field(np.int8)


class State(Outcome):
    legal: Array = field(np.int8, ACTIONS)
    # The last action and, if it was a move, its columns, count and lowest card.
    last_action: int = field(np.int16)
    last_source: int = field(np.int8)
    last_target: int = field(np.int8)
    last_count: int = field(np.int8)
    last_card: int = field(np.int8)
    table: Table = field(Table)


class StateWithHistory(State):
    """Under `no_repeats`."""

    history: History = field(History)


# All but the transposition table, which comes last and which a step mostly skips.
BUSY_BYTES_WITH_HISTORY = StateWithHistory.dtype.itemsize - History.dtype["transpositions"].itemsize
