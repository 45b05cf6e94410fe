"""What a solver finds, and the agent that plays it."""

import abc
import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.interface.agent import Scratch, checked_masks, new_games
from solitaire_envs.cards import FACE_DOWN
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import load_game
from solitaire_envs.simulator import Simulator


@dataclass(frozen=True)
class Solution:
    """A solver's answer for one position.

    Attributes:
        actions: the best line found, from that position to the end of the game, won or not.
        exhaustive: true only if the search proved that no line scores more.
    """

    actions: list[int]
    exhaustive: bool


class Solver(abc.ABC):
    """An agent that sees every card: it solves each game once, and plays that line.

    Args:
        env_id: the game.
        **rules: the game's arguments that its lines rely on.
    """

    needs_open_cards = True

    def __init__(self, env_id: str, **rules: Any) -> None:
        self.env_kwargs: dict[str, Any] = {"obs_type": "cards"}
        game = load_game(env_id, **rules)
        self._actions, self._layout = game.actions, game.layout("cards", open_cards=True)
        self._simulator = Scratch(
            functools.partial(Simulator, env_id, obs_type="cards", open_cards=True, **rules)
        )
        # By slot: the rest of the line, next action last, and the observation that it starts from.
        self._lines: list[list[int]] = []
        self._expected = np.zeros((0, self._layout.size), np.int8)

    @abc.abstractmethod
    def solve(self, observation: NDArray[np.int8]) -> Solution:
        """The best line found from one `"cards"` observation of an env with `open_cards=True`."""

    def batch_of(self, observation: NDArray[np.int8]) -> NDArray[np.int8]:
        """What `solve` was given, as a batch of one, if it has the right shape and every card."""
        if np.shape(observation) != (self._layout.size,):
            raise InputError(
                f"solve takes one observation, of shape ({self._layout.size},), not "
                f'{np.shape(observation)}: make the env with obs_type="cards" and open_cards=True'
            )
        batch = self._layout.rows(np.asarray(observation)[None])
        if (self._layout.split(batch)["hidden"] == FACE_DOWN).any():
            raise InputError("the solver must know every card, and this position has unknown ones")
        return batch

    def act(
        self,
        observations: NDArray[np.int8],
        masks: NDArray[np.int8],
        first: NDArray[np.bool_] | None = None,
    ) -> NDArray[np.int64]:
        """The next action of each game's line. A game that has left its line is solved again."""
        seen = self._layout.rows(observations)
        masks = checked_masks(masks, len(seen), self._actions)
        running = np.flatnonzero(masks.any(axis=1))
        actions = np.zeros(len(seen), np.int64)
        with self._simulator as simulator:
            begun = new_games(first, len(seen), len(self._lines))
            positions = simulator.from_observations(seen[running], seed=0)
            lines = [[] if new else self._lines[slot] for slot, new in enumerate(begun)]
            for slot in running.tolist():
                if not lines[slot] or not np.array_equal(seen[slot], self._expected[slot]):
                    lines[slot] = self.solve(seen[slot]).actions[::-1]
                if not lines[slot] or not masks[slot, lines[slot][-1]]:
                    raise InputError(
                        f"mask {slot} forbids the solver's line: give the solver and the env "
                        "the same rules, and leave no_repeats off"
                    )
                actions[slot], lines[slot] = lines[slot][-1], lines[slot][:-1]
            expected = np.zeros_like(seen)
            expected[running] = simulator.observe(simulator.step(positions, actions[running])[0])
            self._lines, self._expected = lines, expected
        return actions
