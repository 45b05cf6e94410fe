"""The Spider planner as an agent."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.agent import checked_masks, new_games
from solitaire_agents.games.spider.planner.evaluators import load_evaluator, shipped_path
from solitaire_agents.games.spider.planner.plan import PLAN, WORKSPACE, effort_of, make_plan
from solitaire_agents.games.spider.planner.view import fingerprint, read_table
from solitaire_envs.cards import suit_of
from solitaire_envs.compiled import entry
from solitaire_envs.core.arguments import positive_number
from solitaire_envs.errors import InputError
from solitaire_envs.registry import load_game
from solitaire_envs.spider import CARDS
from solitaire_envs.spider.actions import ACTIONS

Records = NDArray[Any]

POSITIONS = {1: 6000, 2: 12_000, 4: 20_000}  # A search at effort 1, by the number of suits.
MAX_EFFORT = 100


@entry
def _next_action(
    seen: Records,
    slot: int,
    workspaces: Records,
    evaluators: Records,
    efforts: Records,
    plans: Records,
) -> int:
    """The plan's next action, or a new plan's first if the table is not as expected; else -1."""
    workspace, plan = workspaces[0], plans[slot]
    if not read_table(seen[slot], evaluators[0].suits, workspace.table):
        return -1
    if plan.played == plan.length or plan.before[plan.played] != fingerprint(workspace.table):
        make_plan(workspace, evaluators[0], efforts[0], plan)
    plan.played += 1
    return plan.actions[plan.played - 1]


class SpiderPlanner:
    """Searches the moves that need no new card, and plays the best line as far as the first.

    `effort` multiplies the number of positions that it looks at.
    """

    def __init__(self, env_id: str, seed: int = 0, effort: float = 1, **unknown: Any) -> None:
        if unknown:
            raise InputError(f"the Spider planner takes effort, not {', '.join(unknown)}")
        effort = positive_number("effort", effort, MAX_EFFORT)
        self.env_kwargs: dict[str, Any] = {"obs_type": "cards"}
        self._env_id = env_id
        suits = len({suit_of(card) for card in load_game(env_id).pack.tolist()})
        self._evaluators = load_evaluator(shipped_path(f"{suits}-suit"), suits)
        self._efforts = effort_of(math.ceil(POSITIONS[suits] * effort))
        self._plans = np.zeros(0, PLAN)
        self._workspaces = np.zeros(1, WORKSPACE)

    def act(
        self,
        observations: NDArray[np.int8],
        masks: NDArray[np.int8],
        first: NDArray[np.bool_] | None = None,
    ) -> NDArray[np.int64]:
        seen = CARDS.records(observations)
        masks = checked_masks(masks, len(seen), ACTIONS)
        begun = new_games(first, len(seen), len(self._plans))
        if len(self._plans) != len(seen):
            self._plans = np.zeros(len(seen), PLAN)
        self._plans["length"][begun] = self._plans["played"][begun] = 0
        self._plans["rest_length"][begun] = 0

        actions = np.zeros(len(seen), np.int64)
        for slot in np.flatnonzero(masks.any(axis=1)).tolist():
            action = _next_action(
                seen, slot, self._workspaces, self._evaluators, self._efforts, self._plans
            )
            if action < 0:
                raise InputError(f"observation {slot} is not a position of {self._env_id}")
            # Under no_repeats, a position that somebody else played to may forbid the plan.
            actions[slot] = action if masks[slot, action] else masks[slot].argmax()
        return actions

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_workspaces": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _workspaces=np.zeros(1, WORKSPACE))
