"""The Spider solver as an agent: attempts of many sizes, until one wins or proves that none can."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.spider.search.frontier import MAX_NODES, KeySet
from solitaire_agents.games.spider.solver.replay import played_to_the_end
from solitaire_agents.games.spider.solver.search import Search, explore
from solitaire_agents.games.spider.solver.shorten import shorten
from solitaire_agents.interface.agent import Scratch
from solitaire_agents.solution import Solution, Solver
from solitaire_envs.compiled import Record, Records, entry, field
from solitaire_envs.for_agents import bare_id, load_game, positive_number, read_states, whole_number
from solitaire_envs.game import Array
from solitaire_envs.spider.rules import FOUNDATIONS

POSITIONS = 50_000_000  # In all attempts together, at effort 1.
MAX_EFFORT = 100
SMALLEST_ATTEMPT = 2**14
NOISES = (3.0, 5.0, 8.0)  # Taken in turn, after a first attempt without any.
EVERY_MOVE_ONCE_IN = 7

# Fitted by evolution strategies, for wins within 30,000 positions on hard four-suit training
# deals. The other weights are 0. They serve one and two suits as they are.
HEURISTIC = {
    "link": 2.9,
    "long_run": 0.17,
    "off_suit": -2.9,
    "face_down": -1.9,
    "any_face_down": -2.2,
    "pieces": -4.5,
    "empty": 5.3,
    "foundation": 51.0,
    "one_novel": 47.0,
    "two_novel": 21.0,
    "novel_margin": 0.2,
}


class Workspace(Record):
    search: Search = field(Search)
    near: KeySet = field(KeySet)  # For `shorten`.
    line: Array = field(np.uint8, MAX_NODES)  # Actions.


def new_workspaces() -> Array:
    workspaces = Workspace.zeros()
    for name, weight in HEURISTIC.items():
        workspaces["search"]["tree"]["piles"]["heuristic"][name] = weight
    return workspaces


class Attempt(NamedTuple):
    nodes: int
    noise: float
    salt: np.uint64
    every_move: bool


def attempts(positions: int, seed: int) -> Iterator[Attempt]:
    """Sizes go 1, 2, 1, 4, 1, 2, 1, 8 and so on, so that each gets an equal share of the effort."""
    random = np.random.default_rng(seed)
    for number in itertools.count(1):
        nodes = min(SMALLEST_ATTEMPT * (number & -number), MAX_NODES, positions)
        noise = NOISES[number % len(NOISES)] if number > 1 else 0.0
        salt = np.uint64(random.bit_generator.random_raw())
        yield Attempt(nodes, noise, salt, number % EVERY_MOVE_ONCE_IN == 0)
        positions -= nodes
        if positions == 0:
            return


@entry
def _attempt(
    workspaces: Records[Workspace], states: Array, deal_on_empty: bool, attempt: Attempt
) -> tuple[int, bool]:
    """The most foundations that it reached, and whether it saw every reachable position."""
    search = workspaces[0].search
    tree = search.tree
    tree.deal_on_empty, tree.every_move = deal_on_empty, attempt.every_move
    tree.piles.noise, tree.piles.salt = attempt.noise, attempt.salt
    saw_all = explore(search, states[0].table, attempt.nodes)
    return tree.nodes[search.best].completed, saw_all


@entry
def _best_line(workspaces: Records[Workspace], states: Array) -> int:
    """Put the last attempt's best line into the workspace, and return its length."""
    work = workspaces[0]
    return shorten(work.search.tree, states[0].table, work.search.best, work.near, work.line)


class SpiderSolver(Solver):
    """Looks for a win with every card known.

    Args:
        env_id: a game of Spider.
        seed: decides how the attempts after the first differ.
        effort: multiplies the 50 million positions after which it gives up.
        deal_on_empty: whether the env allows a deal while a column is empty.
    """

    def __init__(
        self, env_id: str, seed: int = 0, effort: float = 1, deal_on_empty: bool = False
    ) -> None:
        super().__init__(env_id, deal_on_empty=deal_on_empty)
        self._env_id, self._deal_on_empty = bare_id(env_id), bool(deal_on_empty)
        self._seed = whole_number("seed", seed, 0)
        self._positions = math.ceil(POSITIONS * positive_number("effort", effort, MAX_EFFORT))
        self._step_limit = gym.spec(self._env_id).max_episode_steps or math.inf
        self._scratch = Scratch(new_workspaces)

    def solve(self, observation: NDArray[np.int8]) -> Solution:
        """A win if one is found, else a line to the most foundations found, which then resigns.

        The line fits the id's step limit, counted from this position.
        """
        game = load_game(self._env_id, deal_on_empty=self._deal_on_empty)
        states = read_states(game, self.batch_of(observation), open_cards=True)
        score = int(states[0]["score"])
        actions = played_to_the_end(game, states, [], score)
        needs_every_move = False
        with self._scratch as workspaces:
            for attempt in attempts(self._positions, self._seed):
                attempt = attempt._replace(every_move=attempt.every_move or needs_every_move)
                reached, saw_all = _attempt(workspaces, states, self._deal_on_empty, attempt)
                if reached > score:
                    line = workspaces[0]["line"][: _best_line(workspaces, states)].tolist()
                    line = played_to_the_end(game, states, line, reached)
                    if len(line) <= self._step_limit:
                        score, actions = reached, line
                if score == FOUNDATIONS:
                    break
                if saw_all and attempt.every_move and score == reached:
                    return Solution(actions, exhaustive=True)
                needs_every_move |= saw_all
        return Solution(actions, exhaustive=False)
