"""The Spider planner as an agent."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.spider.planner.config import Config
from solitaire_agents.games.spider.planner.plan import Plan
from solitaire_agents.games.spider.planner.planner import Planner
from solitaire_agents.games.spider.planner.value.weights import chosen_weights, load_weights
from solitaire_agents.interface.agent import Scratch, checked_masks, new_games
from solitaire_agents.storage.tensor_files import digest_of
from solitaire_envs.cards import suit_count
from solitaire_envs.for_agents import load_game, positive_number
from solitaire_envs.game import refuse_fault
from solitaire_envs.spider import CARDS
from solitaire_envs.spider.actions import ACTIONS
from solitaire_envs.spider.observation import FAULTS

MAX_EFFORT = 100


class SpiderPlanner:
    """Searches the moves that need no new card, and plays as far as the card that promises most.

    `effort` multiplies the number of positions that it looks at. Its samples of unseen cards
    depend on the observation alone, so `seed` changes nothing. `weights` is a file from the
    planner's trainer, to play with in place of the shipped one.
    """

    def __init__(
        self, env_id: str, seed: int = 0, effort: float = 1, weights: str | None = None
    ) -> None:
        self._effort = positive_number("effort", effort, MAX_EFFORT)
        self.env_kwargs: dict[str, Any] = {"obs_type": "cards"}
        suits = suit_count(load_game(env_id).pack)
        path = chosen_weights(suits, weights)
        self._planner = Scratch(Planner, suits, load_weights(path), Config())
        self.digest = digest_of(path)
        self._plans = Plan.zeros(0)

    def act(
        self,
        observations: NDArray[np.int8],
        masks: NDArray[np.int8],
        first: NDArray[np.bool_] | None = None,
    ) -> NDArray[np.int64]:
        seen = CARDS.records(observations)
        masks = checked_masks(masks, len(seen), ACTIONS)
        actions = np.zeros(len(seen), np.int64)
        with self._planner as planner:
            begun = new_games(first, len(seen), len(self._plans))
            self._plans = np.resize(self._plans, len(seen))
            self._plans[begun] = Plan.zeros()
            for slot in np.flatnonzero(masks.any(axis=1)).tolist():
                refuse_fault(FAULTS, planner.read(seen[slot : slot + 1]), slot, len(seen))
                plan = self._plans[slot]
                played = plan["played"]
                if played == plan["length"] or plan["before"][played] != planner.fingerprint:
                    budget = planner.budget_for(plan, self._effort)
                    planner.make_plan(self._plans[slot : slot + 1], budget)
                action = plan["actions"][plan["played"]]
                plan["played"] += 1
                # Under no_repeats, a position that somebody else played to may forbid the plan.
                actions[slot] = action if masks[slot, action] else masks[slot].argmax()
        return actions
