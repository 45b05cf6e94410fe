"""What a solver finds, and the agent that plays it."""

import abc
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.agent import checked_masks, new_games
from solitaire_envs.errors import InputError
from solitaire_envs.registry import load_game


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
        self._actions, self._size = game.actions, game.layout("cards", open_cards=True).size
        self._lines: list[list[int]] = []  # By slot, the next action last.

    @abc.abstractmethod
    def solve(self, observation: NDArray[np.int8]) -> Solution:
        """The best line found from one `"cards"` observation of an env with `open_cards=True`."""

    def batch_of(self, observation: NDArray[np.int8]) -> NDArray[np.int8]:
        """What `solve` was given, as a batch of one, if it has the right shape."""
        if np.shape(observation) != (self._size,):
            raise InputError(
                f"solve takes one observation, of shape ({self._size},), not "
                f'{np.shape(observation)}: make the env with obs_type="cards" and open_cards=True'
            )
        return np.asarray(observation)[None]

    def act(
        self,
        observations: NDArray[np.int8],
        masks: NDArray[np.int8],
        first: NDArray[np.bool_] | None = None,
    ) -> NDArray[np.int64]:
        """The next action of each game's line. A game that has left its line is solved again."""
        games = len(observations)
        masks = checked_masks(masks, games, self._actions)
        begun = new_games(first, games, len(self._lines))
        self._lines = [[] if begun[slot] else self._lines[slot] for slot in range(games)]
        actions = np.zeros(games, np.int64)
        for slot in np.flatnonzero(masks.any(axis=1)).tolist():
            line = self._lines[slot]
            if not line or not masks[slot, line[-1]]:
                line[:] = reversed(self.solve(observations[slot]).actions)
            actions[slot] = line.pop()
        return actions
