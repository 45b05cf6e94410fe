"""Advice without a memory that still leads somewhere.

The planner decides for the tidiest position within reach, so positions that differ only by moves
that can be taken back get one goal, and the advice is a short way there. Neither search is
exhaustive, so the advice is tried out first: if it leads in a circle, other searches are tried.
"""

import math
from typing import NamedTuple

import numpy as np

from solitaire_agents.games.spider.analyst.remembering import remembered
from solitaire_agents.games.spider.analyst.routes import TIDYING_NODES, Routes, needed_for_last
from solitaire_agents.games.spider.analyst.tables import KnownTable, Move
from solitaire_agents.games.spider.planner.candidates import MAX_MOVES, Candidate
from solitaire_agents.games.spider.planner.plan import Plan
from solitaire_agents.games.spider.planner.tree import BEFORE_DEAL, NO_LEAF
from solitaire_agents.games.spider.planner.workspace import plan_candidate
from solitaire_agents.interface.analyst import MAX_LINES
from solitaire_envs.spider.actions import RESIGN


class Attempt(NamedTuple):
    nodes: int  # Of the search for the tidiest position.
    greed: float | None  # Of a search straight for it. Without one, the first search's way serves.


# Play that follows the advice never needs a later attempt than the move before did, and each
# attempt has been tried out. So no position comes twice.
FIRST = Attempt(TIDYING_NODES, None)
ATTEMPTS = (
    FIRST,
    *(Attempt(4 * TIDYING_NODES, greed) for greed in (2, 3, 1.5, 5)),
    # The tidiest position is too far off. Less tidying finds one that is nearer.
    *(Attempt(nodes, greed) for greed in (2, None) for nodes in (700, 350, 200, 100, 50, 20, 2, 0)),
)


class Goal(NamedTuple):
    """Where a line ends: at an uncovered card, before a deal, or where the game is decided."""

    table: KnownTable
    deals: bool
    keys: list[int]  # Of the way there from the tidiest position; none if there is no move to make.
    log_odds: float = -math.inf  # The network's first opinion, if the planner has given one.


class Adviser:
    def __init__(self, routes: Routes, effort: float) -> None:
        self._routes, self._planner, self._effort = routes, routes.planner, effort

    def goals(self, table: KnownTable, attempt: Attempt = FIRST) -> list[Goal]:
        """The planner's candidates, best first."""
        if table.uncovered or table.is_won:
            return [Goal(table, False, [])]
        return self._decide(self._routes.tidy(table, attempt.nodes)[0])

    def way(self, table: KnownTable, goal: Goal, attempt: Attempt = FIRST) -> list[Move]:
        """To one of the table's `goals` in that attempt."""
        if not goal.keys:
            return []
        tidiest, keys = self._routes.tidy(table, attempt.nodes)
        if attempt.greed and (
            onto := self._routes.way_onto(table, tidiest, goal.keys, attempt.greed)
        ):
            return self._routes.short_way(table, onto + goal.keys[goal.keys.index(onto[-1]) + 1 :])
        moves = self._routes.short_way(table, keys + goal.keys[1:])
        return needed_for_last(moves) if goal.table.uncovered else moves

    def advice(self, table: KnownTable) -> tuple[list[Move], Goal] | None:
        """The moves to play and where they lead; `None` if every attempt goes in a circle."""
        for attempt in ATTEMPTS:
            if (found := self._try_out(table, attempt)) is not None:
                return found
        return None

    @remembered
    def first_commitment(self, table: KnownTable) -> KnownTable | None:
        """Where the first move to the best goal that cannot be taken back leads, once tidied."""
        for move in self.way(table, self.goals(table)[0]):
            reversible, table = table.can_take_back(move), table.after([move])
            if not reversible:
                return self._routes.tidy(table)[0]
        return None

    def actions(self, table: KnownTable, moves: list[Move], deals: bool) -> list[int]:
        """The env's actions for the moves. With none to make and no deal, they give up."""
        return self._planned(table, moves, deals) if moves or deals else [RESIGN]

    def _planned(self, table: KnownTable, moves: list[Move], deals: bool) -> list[int]:
        line, plans, kept = Candidate.zeros(), Plan.zeros(), moves[:MAX_MOVES]
        line["first_moves"] = line["length"] = len(kept)
        line["moves"][0, : len(kept)] = np.reshape(kept, (-1, 3))
        self._planner.take(table.tables)
        plan_candidate(self._planner.workspaces, line, deals and kept == moves, plans)
        return plans["actions"][0, : plans["length"][0]].tolist()

    def _try_out(self, table: KnownTable, attempt: Attempt) -> tuple[list[Move], Goal] | None:
        """Ask again after each move, until one cannot be taken back or a position comes twice."""
        played: list[Move] = []
        met = set()
        while table not in met:
            met.add(table)
            goal = self.goals(table, attempt)[0]
            moves = self.way(table, goal, attempt)
            if not moves or not table.can_take_back(moves[0]):
                return played + moves, goal
            played.append(moves[0])
            table = table.after(moves[:1])
        return None

    @remembered
    def _decide(self, table: KnownTable) -> list[Goal]:
        planner, no_plan = self._planner, Plan.zeros()[0]
        planner.take(table.tables)
        kind, candidates = planner.decide(no_plan, planner.budget_for(no_plan, self._effort))
        if kind == NO_LEAF and table.deals_left:
            return [self.any_deal(table)]
        goals, deals = [], kind == BEFORE_DEAL
        for candidate in candidates[:MAX_LINES]:
            moves = candidate["moves"][: candidate["first_moves"]].tolist()
            keys = table.keys_along(moves) if moves or deals else []
            goals.append(Goal(table.after(moves), deals, keys, float(candidate["log_odds"])))
        return goals

    def any_deal(self, table: KnownTable) -> Goal:
        """Any way to fill the empty columns, for when the searches fail."""
        keys = [table.key]
        while not (table.uncovered or table.allows_deal):
            (action,) = self._planned(table, [], False)
            table = table.after([table.move_for(action)])
            keys.append(table.key)
        return Goal(table, not table.uncovered, keys)
