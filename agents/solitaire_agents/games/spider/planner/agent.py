"""The Spider planner as an agent."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.spider.planner.actions import PLAN
from solitaire_agents.games.spider.planner.budget import SEVERAL_SUITS, style_of
from solitaire_agents.games.spider.planner.critic.files import SHIPPED_CRITIC, load_critic
from solitaire_agents.games.spider.planner.evaluators import load_evaluator, shipped_path
from solitaire_agents.games.spider.planner.plan import Planner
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

    `effort` multiplies the number of positions that it looks at. Its draws of unseen cards depend
    on the observation alone, so `seed` changes nothing.
    """

    def __init__(self, env_id: str, seed: int = 0, effort: float = 1) -> None:
        self._effort = positive_number("effort", effort, MAX_EFFORT)
        self.env_kwargs: dict[str, Any] = {"obs_type": "cards"}
        suits = suit_count(load_game(env_id).pack)
        evaluators = load_evaluator(shipped_path(suits), suits)
        style = style_of(suits)
        evaluators["margin"] = np.maximum(evaluators["margin"], style.least_margin)
        critics = load_critic(SHIPPED_CRITIC) if style.even.reviewed else None
        # The usual style adds nothing, so that records made with it can be carried on.
        own = b"" if style is SEVERAL_SUITS else repr(style).encode()
        own += b"" if critics is None else critics.tobytes()
        self.digest = digest_of(shipped_path(suits).read_bytes() + own)
        self._planner = Scratch(Planner, evaluators, style.even, style, critics)
        self._plans = np.zeros(0, PLAN)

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
            self._plans[begun] = np.zeros(1, PLAN)
            for slot in np.flatnonzero(masks.any(axis=1)).tolist():
                refuse_fault(FAULTS, planner.read(seen[slot]), slot, len(seen))
                plan = self._plans[slot]
                played = plan["played"]
                if played == plan["length"] or plan["before"][played] != planner.fingerprint:
                    planner.set_budget(plan, self._effort)
                    planner.make_plan(self._plans[slot : slot + 1])
                action = plan["actions"][plan["played"]]
                plan["played"] += 1
                # Under no_repeats, a position that somebody else played to may forbid the plan.
                actions[slot] = action if masks[slot, action] else masks[slot].argmax()
        return actions
