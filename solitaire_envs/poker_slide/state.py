"""What Poker Slide's kernels keep: the state of a game, and its arguments."""

import numpy as np

from solitaire_envs.compiled import Record, field
from solitaire_envs.game import Array, Outcome
from solitaire_envs.poker_slide.actions import ACTIONS
from solitaire_envs.poker_slide.rules import Table


class Settings(Record):
    reward: int = field(np.int8)  # An index of `play.REWARDS`.


class State(Outcome):
    legal: Array = field(np.int8, ACTIONS)
    # For the drawing: the last action, the card it played, and the card it discarded, if any.
    last_action: int = field(np.int8)
    last_card: int = field(np.int8)
    last_dropped: int = field(np.int8)
    table: Table = field(Table)
