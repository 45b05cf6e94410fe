"""The planner as an agent."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.poker_slide.planner.planner import Planner
from solitaire_agents.games.poker_slide.planner.value.weights import shipped_weights
from solitaire_agents.interface.agent import checked_masks
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import one_of, positive_number, read_states, whole_number
from solitaire_envs.poker_slide import CARDS, define
from solitaire_envs.poker_slide.actions import ACTIONS

GAME = define()
OBJECTIVES = ("win", "points")
MAX_EFFORT = 10_000


class PokerSlidePlanner:
    """Plays for the best chance of 150 (`objective="win"`) or the best mean score (`"points"`).

    `effort` scales the search. A play depends on the observation alone: the planner remembers
    nothing and shuffles the unseen cards in fixed ways, so `seed` changes nothing.
    """

    def __init__(
        self, env_id: str, seed: int = 0, effort: float = 1, objective: str = "win"
    ) -> None:
        whole_number("seed", seed, 0)
        self._effort = positive_number("effort", effort, MAX_EFFORT)
        self._to_win = one_of("objective", objective, OBJECTIVES) == "win"
        self.env_kwargs: dict[str, Any] = {"obs_type": "cards"}

    def act(
        self,
        observations: NDArray[np.int8],
        masks: NDArray[np.int8],
        first: NDArray[np.bool_] | None = None,
    ) -> NDArray[np.int64]:
        games = len(CARDS.records(observations))
        legal = checked_masks(masks, games, ACTIONS) != 0
        running, actions = np.flatnonzero(legal.any(axis=1)), np.zeros(games, np.int64)
        tables = read_states(GAME, np.asarray(observations)[running])["table"]
        if not tables["turns_left"].all():
            raise InputError("a mask allows an action, but its observation is of an ended game")
        # Each call has its own scratch memory, so threads may share the agent.
        planner = Planner(shipped_weights(), self._effort, self._to_win)
        for game, table in zip(running, tables, strict=True):
            actions[game] = planner.choose(table, legal[game])
        return actions
