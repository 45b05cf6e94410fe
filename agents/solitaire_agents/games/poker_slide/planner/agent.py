"""The planner as an agent."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.agent import checked_masks
from solitaire_agents.games.poker_slide.planner.plan import Planner
from solitaire_agents.games.poker_slide.planner.position import check_position
from solitaire_agents.games.poker_slide.planner.storage import shipped_weights
from solitaire_envs.core.arguments import one_of, positive_number, whole_number
from solitaire_envs.errors import InputError
from solitaire_envs.poker_slide import CARDS
from solitaire_envs.poker_slide.actions import ACTIONS

OBJECTIVES = ("win", "points")
MAX_EFFORT = 10_000


class PokerSlidePlanner:
    """Plays for the best chance of 150 (`objective="win"`) or the best mean score (`"points"`).

    `effort` scales the search. A play depends on the observation alone: the planner remembers
    nothing and draws no random numbers, so `seed` changes nothing.
    """

    def __init__(
        self, env_id: str, seed: int = 0, effort: float = 1, objective: str = "win", **unknown: Any
    ) -> None:
        if unknown:
            raise InputError(
                f"the Poker Slide planner takes effort and objective, not {', '.join(unknown)}"
            )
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
        seen = CARDS.records(observations)
        legal = checked_masks(masks, len(seen), ACTIONS) != 0
        actions = np.zeros(len(seen), np.int64)
        # Each call has its own scratch memory, so threads may share the agent.
        planner = Planner(shipped_weights(), self._effort, self._to_win)
        for game in np.flatnonzero(legal.any(axis=1)):
            check_position(seen[game])
            actions[game] = planner.choose(seen[game], legal[game])
        return actions
