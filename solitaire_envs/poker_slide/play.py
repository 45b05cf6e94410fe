"""Poker Slide for the adapters: an action in; a reward, the legal actions and the ending out."""

import numpy as np

from solitaire_envs.cards import NO_CARD, Cards
from solitaire_envs.compiled import kernel
from solitaire_envs.game import POSSIBLE, Fault, Record, outcome_fields, record
from solitaire_envs.poker_slide import rules
from solitaire_envs.poker_slide.actions import ACTIONS, NO_ACTION
from solitaire_envs.poker_slide.observation import read_table

State = Record
Settings = Record

REWARDS = ("points", "win")
POINTS_REWARD, WIN_REWARD = range(len(REWARDS))

SETTINGS = record(("reward", np.int8))
STATE = record(
    *outcome_fields(ACTIONS),
    # For the drawing: the last action, the card it played, and the card it discarded, if any.
    ("last_action", np.int8),
    ("last_card", np.int8),
    ("last_dropped", np.int8),
    ("table", rules.TABLE),
)


@kernel
def conclude(state: State) -> None:
    """Work out the score, the ending and the legal actions."""
    state.score = rules.score_of(state.table)
    state.over = rules.is_over(state.table)
    state.won = rules.is_won(state.table)
    rules.mark_plays(state.table, state.legal)


@kernel
def start(state: State, deck: Cards, settings: Settings) -> None:
    rules.lay_out(state.table, deck)
    state.last_action = NO_ACTION
    state.last_card = state.last_dropped = NO_CARD
    conclude(state)


@kernel
def read(cards: Record, state: State, settings: Settings) -> Fault:
    fault = read_table(cards, state.table)
    if fault[0] == POSSIBLE:
        state.last_action = NO_ACTION
        conclude(state)
    return fault


@kernel
def step(state: State, action: int, settings: Settings) -> float:
    score_before = state.score
    state.last_action = action
    state.last_card, state.last_dropped = rules.play(state.table, action)
    conclude(state)
    if settings.reward == WIN_REWARD:
        return 1.0 if state.won else 0.0
    return float(state.score - score_before)
