"""Searches of one real position, and of those to which its candidates lead."""

import numpy as np

from solitaire_agents.games.spider.planner.budget import Budget
from solitaire_agents.games.spider.planner.candidates import CANDIDATE, gather_candidates
from solitaire_agents.games.spider.planner.critic.network import aligned_zeros
from solitaire_agents.games.spider.planner.evaluators import Evaluators
from solitaire_agents.games.spider.planner.expectation import Chances
from solitaire_agents.games.spider.planner.workspace import (
    WORKSPACE,
    read_observation,
    search_from,
    take_table,
    write_table_after,
)
from solitaire_envs.cards import Cards
from solitaire_envs.game import Array, Fault, Record
from solitaire_envs.spider.rules import TABLE

NO_DRAW = np.empty((1, 0), np.int8)


class Searcher:
    """Holds one real position at a time, in 140 MB of memory that is mostly untouched."""

    def __init__(self, evaluators: Evaluators, budget: Budget, critics: Array | None) -> None:
        self.evaluators, self.budget = evaluators, budget
        self.workspaces = aligned_zeros(WORKSPACE)
        workspace = self.workspaces[0]
        self._reviewer = workspace["buffers"]["reviewer"]
        if critics is not None:
            self._reviewer["critic"] = critics[0]
        self.search, self.position = workspace["search"], workspace["position"]
        self._candidates = workspace["candidates"]["all"]
        self.fingerprint = self.seed = 0
        self.chance = 0.0  # Of a win, by the last search of the real position.

    def read(self, seen: Record) -> Fault:
        """Make a `"cards"` observation the real position, unless it has a fault."""
        fault, fingerprint = read_observation(self.workspaces, self.evaluators, seen)
        self.fingerprint = int(fingerprint)
        self.seed = self.fingerprint >> 2  # Draws depend on what the player sees, and no more.
        return fault

    def take(self, tables: Array) -> None:
        """Make what `table_after` gave the real position, for searches alone."""
        take_table(self.workspaces, self.evaluators, tables)

    def table_after(self, candidates: Array, draw: Cards) -> Array:
        """The table after the first candidate and the drawn cards, as an array of one."""
        tables = np.zeros(1, TABLE)
        write_table_after(self.workspaces, self.evaluators, candidates, draw, tables)
        return tables

    def search_real(self, plan: Record, nodes: int, every_split: bool = False) -> int:
        """Search the real position, from the rest of the last line. Gives the best end's kind."""
        start = np.zeros(1, CANDIDATE)
        start["piles"], start["moves"] = self.position["piles"], plan["rest"]
        start["length"] = plan["rest_length"]
        chances = np.empty((1, 1))
        self._reviewer["reviewed"] = self.budget.reviewed
        search_from(self.workspaces, self.evaluators, start, NO_DRAW, nodes, every_split, chances)
        self.chance = chances.item()
        return int(self.search["kind"])

    def candidates(self, kind: int, room: int) -> Array:
        """Up to that many from the last search of the real position, the best first."""
        return self._candidates[: gather_candidates(self.workspaces, kind, room)]

    def search_after(self, candidates: Array, draws: Cards, nodes: int) -> Chances:
        """Each candidate's chance of a win after each draw."""
        chances = np.empty((len(candidates), len(draws)))
        self._reviewer["reviewed"] = self.budget.reviewed_after
        search_from(self.workspaces, self.evaluators, candidates, draws, nodes, False, chances)
        return chances
