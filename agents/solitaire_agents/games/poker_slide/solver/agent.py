"""The solver as an agent."""

import math

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.poker_slide.solver.beam import BeamSearch
from solitaire_agents.games.poker_slide.solver.nodes import final_score
from solitaire_agents.solution import Solution, Solver
from solitaire_envs.for_agents import positive_number, read_states, whole_number
from solitaire_envs.poker_slide import define
from solitaire_envs.poker_slide.actions import ACTIONS

GAME = define()
WIDTH = 400  # Positions kept each turn, at effort 1.
MAX_EFFORT = 100


class PokerSlideSolver(Solver):
    """Plays a known stock for the best score that a beam search finds.

    Args:
        env_id: the game.
        seed: changes nothing, since the search draws no random numbers.
        effort: keeps 400 × `effort` positions a turn, in at most 3 MB × `effort` of memory.
    """

    def __init__(self, env_id: str, seed: int = 0, effort: float = 1) -> None:
        super().__init__(env_id)
        whole_number("seed", seed, 0)
        self._width = math.ceil(WIDTH * positive_number("effort", effort, MAX_EFFORT))

    def solve(self, observation: NDArray[np.int8]) -> Solution:
        """The best line found from one `"cards"` observation of an env with `open_cards=True`."""
        (table,) = read_states(GAME, self.batch_of(observation), open_cards=True)["table"]
        if table["turns_left"] == 0:
            return Solution([], exhaustive=True)
        search = BeamSearch(self._width)
        line, score = search.best_line(table)
        if final_score(table, line, np.empty(ACTIONS, np.int8)) != score:
            raise RuntimeError(f"the solver's line {line.tolist()} does not score {score}")
        return Solution(line.tolist(), search.exhaustive)
