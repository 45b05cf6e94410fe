"""The agent `search`: it asks `Lookahead` for a line, and plays it until a card shows."""

import functools
import math
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.interface.agent import Scratch, checked_masks, new_games
from solitaire_agents.learning.agent import load_policy
from solitaire_agents.learning.evaluator import Evaluator
from solitaire_agents.learning.lookahead import Lookahead
from solitaire_agents.learning.own_policies import PolicyLike
from solitaire_agents.learning.weights import path_of
from solitaire_agents.registry.descriptions import description_of
from solitaire_agents.seeding import game_seed
from solitaire_envs import Simulator, States
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import load_game, positive_number, whole_number

MAX_EFFORT, MAX_ROLLOUT = 100, 1000
GAMES_AT_ONCE = 128  # At effort 1. It bounds the memory.


class SearchAgent:
    """A trained network inside a search over guesses at the hidden cards.

    Args:
        env_id: any game that the weights fit.
        seed: decides the guesses.
        effort: scales how many lines it compares, and so its time. Above 0, and at most 100.
        weights: a run, a weights file or an env id; the game's shipped weights unless given.
        rollout: how many actions the policy plays after a line, before the value is asked; the
            game's default unless given.
        policy: the class of the weights, or its `module:Class`, if that is one of your own.
    """

    def __init__(
        self,
        env_id: str,
        seed: int = 0,
        effort: float = 1.0,
        weights: str | os.PathLike[str] | None = None,
        rollout: int | None = None,
        policy: PolicyLike | None = None,
    ) -> None:
        effort = positive_number("effort", effort, MAX_EFFORT)
        rollout = description_of(env_id).rollout if rollout is None else rollout
        rollout = whole_number("rollout", rollout, 0, MAX_ROLLOUT)
        if not isinstance(weights, str | os.PathLike | None):
            raise InputError(f"weights must be the path of a run or a file, not {weights!r}")
        source = path_of(env_id if weights is None else weights)
        loaded, trained = load_policy(source, env_id, policy)
        self.has_own_policy = trained.settings.own_class is not None
        self.digest, self.note, tuning = trained.digest, trained.note, trained.settings.tuning
        # Even for weights that were trained without it, since lines would otherwise loop.
        rules = {"no_repeats": True} if "no_repeats" in tuning else {}
        self.env_kwargs: dict[str, Any] = {"obs_type": "cards", **rules}
        self._simulator = Scratch(functools.partial(Simulator, env_id, **self.env_kwargs))
        as_trained = Simulator(env_id, **trained.settings.env_kwargs | rules)
        self._lookahead = Lookahead(
            as_trained, Evaluator(loaded), tuning["gamma"], tuning["move_cost"], effort, rollout
        )
        self._seed, self._actions = whole_number("seed", seed, 0), load_game(env_id).actions
        # For each slot: the rest of its line, and the position that its last action should give.
        self._plans: list[list[int]] = []
        with self._simulator as simulator:
            self._expected: States = simulator.deal([])

    def act(
        self,
        observations: NDArray[np.int8],
        masks: NDArray[np.int8],
        first: NDArray[np.bool_] | None = None,
    ) -> NDArray[np.int64]:
        with self._simulator as simulator:
            return self._act(simulator, simulator.layout.rows(observations), masks, first)

    def _act(
        self,
        simulator: Simulator,
        observations: NDArray[np.int8],
        masks: NDArray[Any],
        first: NDArray[np.bool_] | None,
    ) -> NDArray[np.int64]:
        masks = checked_masks(masks, len(observations), self._actions) != 0
        begun = new_games(first, len(masks), len(self._plans))
        if len(masks) != len(self._plans):
            self._plans = [[] for _ in masks]
            self._expected = simulator.deal([0] * len(masks))  # Only to give each slot a row.
        slots = np.flatnonzero(masks.any(axis=1))
        seen, actions = observations[slots], masks.argmax(axis=1)

        seeds = np.array([game_seed(self._seed, row) for row in seen], np.uint64)
        roots, expected = simulator.from_observations(seen, seeds), self._expected[slots]
        # An expected position has the history that `no_repeats` needs, and an observation has none.
        on_plan = ~begun[slots] & (simulator.observe(expected) == seen).all(axis=1)
        roots[on_plan] = expected[on_plan]
        legal = masks[slots] & (roots.masks != 0)

        # Where the simulator's rules allow none of the env's actions, the first of those stands.
        playable = legal.any(axis=1)
        for row, slot in enumerate(slots):
            plan = self._plans[slot]
            if not (on_plan[row] and plan and legal[row, plan[0]]):
                plan.clear()
        waiting = [row for row in np.flatnonzero(playable) if not self._plans[slots[row]]]
        at_once = math.ceil(GAMES_AT_ONCE / self._lookahead.effort)
        for rows in (waiting[at : at + at_once] for at in range(0, len(waiting), at_once)):
            lines = self._lookahead.best_lines(roots[rows], legal[rows], seeds[rows])
            for slot, line in zip(slots[rows], lines, strict=True):
                self._plans[slot] = line

        moving = slots[playable]
        actions[moving] = [self._plans[slot].pop(0) for slot in moving]
        self._expected[moving], _ = simulator.step(roots[playable], actions[moving])
        return actions
