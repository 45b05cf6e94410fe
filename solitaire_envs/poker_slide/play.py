"""Poker Slide for the adapters: an action in; a reward, the legal actions and the ending out."""

from solitaire_envs.cards import NO_CARD, Cards
from solitaire_envs.compiled import kernel
from solitaire_envs.game import POSSIBLE, Fault, Observed
from solitaire_envs.poker_slide import rules
from solitaire_envs.poker_slide.actions import NO_ACTION
from solitaire_envs.poker_slide.observation import read_table
from solitaire_envs.poker_slide.state import Settings, State

REWARDS = ("points", "win")
POINTS_REWARD, WIN_REWARD = range(len(REWARDS))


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
def read(cards: Observed, state: State, settings: Settings) -> Fault:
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
