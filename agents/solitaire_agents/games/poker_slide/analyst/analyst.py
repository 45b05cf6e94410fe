"""Poker Slide's `Analyst`: the planner's search for points, with its values read out."""

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.poker_slide.analyst.picture import piles_of
from solitaire_agents.games.poker_slide.planner.agent import GAME, MAX_EFFORT, OBJECTIVES
from solitaire_agents.games.poker_slide.planner.planner import (
    CANDIDATE_ACTIONS,
    SAFE_VALUE,
    Planner,
)
from solitaire_agents.games.poker_slide.planner.search import ends_turn
from solitaire_agents.games.poker_slide.planner.value.weights import shipped_weights
from solitaire_agents.interface.analyst import MAX_LINES, Line, Pile, Row, Scale
from solitaire_envs.cards import FIRST_CARD
from solitaire_envs.for_agents import one_of, positive_number, read_states
from solitaire_envs.game import Array
from solitaire_envs.poker_slide import CARDS
from solitaire_envs.poker_slide.actions import ACTIONS
from solitaire_envs.poker_slide.rules import STOCK
from solitaire_envs.simulator import Simulator

TURNS_PER_STAGE = 9
# The value function is that of play without search. Search adds so much for each unseen card.
GAIN_PER_CARD = 0.5
LUCK_EFFORT = 1 / 16  # Of the analyst's own, since luck values every card that could show.


class PokerSlideAnalyst:
    """A value is the expected final score of play for points.

    `objective` is the planner's, and changes only `advise`: with `"win"`, that plays for a win
    while one is in doubt.
    """

    scale = Scale(
        measure="score",
        stages=tuple(
            f"Turns {turn + 1} to {turn + TURNS_PER_STAGE}"
            for turn in range(0, STOCK, TURNS_PER_STAGE)
        ),
        mistake=5,
        review_effort=8,
    )

    def __init__(self, env_id: str, effort: float = 1, objective: str = "win") -> None:
        effort, weights = positive_number("effort", effort, MAX_EFFORT), shipped_weights()
        self._for_points = Planner(weights, effort, to_win=False)
        self._for_luck = Planner(weights, LUCK_EFFORT * effort, to_win=False)
        to_win = one_of("objective", objective, OBJECTIVES) == "win"
        self._to_win = Planner(weights, effort, to_win=True) if to_win else None
        self._simulator = Simulator(env_id, obs_type="cards")

    def analyse(self, observation: Row, mask: Row) -> tuple[NDArray[np.float64], list[Line]]:
        values, best = self._action_values(observation, mask, np.flatnonzero(mask).tolist())
        others = [a for a in np.argsort(-values, kind="stable").tolist() if mask[a] and a != best]
        firsts = [best, *others][:MAX_LINES]
        return values, [self._line(self._for_points, observation, a, values[a]) for a in firsts]

    def lines(self, observation: Row, mask: Row) -> list[Line]:
        return self.analyse(observation, mask)[1]

    def best_line(self, observation: Row, mask: Row) -> Line:
        return self.lines(observation, mask)[0]

    def advise(self, observation: Row, mask: Row) -> Line:
        values, (best, *_) = self.analyse(observation, mask)
        if self._to_win is None or best.value >= SAFE_VALUE:
            return best
        action = self._to_win.choose(_tables(observation[None])[0], mask != 0)
        return self._line(self._to_win, observation, action, values[action])

    def judge(self, observation: Row, mask: Row, action: int) -> tuple[float, float]:
        values, best = self._action_values(observation, mask, [action])
        return float(values[best]), float(values[action])

    def luck(self, before: Row, action: int, after: Row) -> float | None:
        if not ends_turn(action) or not CARDS.split(after)["turns_left"]:
            return None
        cards = np.flatnonzero(_tables(before[None])["unseen"][0]) + FIRST_CARD
        outcomes = np.tile(after, (len(cards), 1))
        outcomes.view(CARDS.dtype)["hand"][:, 0] = cards
        values = self.estimate(outcomes)
        return float(values[cards == CARDS.split(after)["hand"]].item() - values.mean())

    def estimate(self, observations: Row) -> NDArray[np.float64]:
        values = []
        for state in read_states(GAME, observations):
            self._for_luck.choose(state["table"], state["legal"] != 0)
            values.append(self._for_luck.value)
        return np.array(values)

    def stage(self, observation: Row) -> int:
        return (STOCK - int(CARDS.split(observation)["turns_left"])) // TURNS_PER_STAGE

    def piles(self, observation: Row) -> list[Pile]:
        return piles_of(_tables(observation[None])[0])

    def _action_values(
        self, observation: Row, mask: Row, valued: list[int]
    ) -> tuple[NDArray[np.float64], int]:
        """Those of the `valued` actions at least; and the planner's choice, which is highest."""
        planner, regrets = self._for_points, np.full(ACTIONS, np.inf)
        (table,) = _tables(observation[None])
        best = planner.choose(table, mask != 0, valued)
        to_gain = 0 if planner.is_exact else GAIN_PER_CARD * (int(table["turns_left"]) - 1)
        np.minimum.at(regrets, CANDIDATE_ACTIONS, planner.regrets)
        regrets[best] = 0
        return np.where(mask, planner.value + to_gain - regrets, np.nan), best

    def _line(self, planner: Planner, observation: Row, action: int, value: float) -> Line:
        """A play from a reserve shows no card, so the planner goes on from it."""
        actions = [action]
        while not ends_turn(actions[-1]):
            states = self._simulator.from_observations(observation[None], seed=0)
            states, _ = self._simulator.step(states, actions[-1:])
            observation = self._simulator.observe(states)[0]
            actions.append(planner.choose(_tables(observation[None])[0], states.masks[0] != 0))
        return Line(actions, float(value))


def _tables(observations: Row) -> Array:
    return read_states(GAME, observations)["table"]
