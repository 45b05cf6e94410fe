"""The choice of one play: ever deeper searches of ever fewer candidates, within a budget."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.poker_slide.planner.orientations import TRANSPOSED, both_orientations
from solitaire_agents.games.poker_slide.planner.rollouts import best_by_rollouts
from solitaire_agents.games.poker_slide.planner.search import (
    NO_LIMIT,
    Node,
    Search,
    open_node,
    try_plays,
    work_arrays,
)
from solitaire_agents.games.poker_slide.planner.value.features import Shapes, Weights
from solitaire_agents.games.poker_slide.planner.value.ratings import UNRATED
from solitaire_agents.games.poker_slide.planner.value.shapes import SHAPES
from solitaire_envs.compiled import Records, entry
from solitaire_envs.errors import InputError
from solitaire_envs.game import Array
from solitaire_envs.poker_slide.actions import ACTIONS, ARROWS
from solitaire_envs.poker_slide.rules import FULL, STOCK, UNUSED, WINNING_SCORE, Table

# A candidate below `ACTIONS` is that action. The others are actions on the transposed grid.
Candidates = NDArray[np.int64]
Values = NDArray[np.float64]
CANDIDATE_ACTIONS = np.append(np.arange(ACTIONS), TRANSPOSED)

NODES_PER_MOVE = 140  # At effort 1.
EXACT_NODES_PER_NODE = 15  # An exact search rates no plays, so its nodes are this much cheaper.
MAX_CANDIDATES = 12  # At depth 1; half as many at depth 2, and so on.
CANDIDATE_MARGIN = 20.0  # In points below the best rating.
# From this effort on, roll-outs replace expectimax while at least so many cards are unseen.
ROLLOUT_EFFORT, ROLLOUT_UNSEEN = 3, 6
MEAN_UNSEEN = (STOCK - 1) / 2
SAFE_VALUE = WINNING_SCORE + 100


class Breadth(NamedTuple):
    """The fields of a search that say which plays it tries below its root."""

    width: int
    margin: float
    exact: bool


SELECTIVE, EXACT = Breadth(2, 4.0, False), Breadth(ACTIONS, np.inf, True)


@functools.cache
def exact_nodes(unseen: int, full: int, unused: int) -> int:
    """The size of the whole game tree, given the counts of unseen cards and of reserves."""
    nodes = 1
    if full:
        nodes += ARROWS * full * exact_nodes(unseen, full - 1, unused)
    if unseen:
        nodes += unseen * ARROWS * exact_nodes(unseen - 1, full, unused)
    if unseen and unused:
        nodes += unseen * exact_nodes(unseen - 1, full + 1, unused - 1)
    return nodes


@entry
def _search_root(
    weights: Weights,
    shapes: Shapes,
    search: Search,
    tables: Records[Table],
    nodes: Records[Node],
    starts: Array,
    candidates: Candidates,
    depth: int,
    limit: int,
    ratings: Values,
    values: Values,
) -> bool:
    """Rate all candidates and value the given ones, unless that opens more than `limit` nodes."""
    root, search.opened = nodes[0], 0
    for transposed in range(len(starts)):
        tables[0], first = starts[transposed], transposed * ACTIONS
        open_node(weights, shapes, search, tables[0], root, depth)
        for action in range(ACTIONS):
            ratings[first + action] = root.ratings[action]
        for place in range(len(candidates)):
            if first <= candidates[place] < first + ACTIONS:
                root.plays[0], root.count, root.tried = candidates[place] - first, 1, 0
                try_plays(weights, shapes, search, tables, nodes, limit)
                if root.tried == 0:
                    return False
                values[place] = root.values[0]
    return True


class Planner:
    def __init__(self, weights: Weights, effort: float, to_win: bool) -> None:
        self._weights, self._budget = weights, NODES_PER_MOVE * effort
        self._effort, self._to_win = effort, to_win
        self._search, self._tables, self._nodes = work_arrays()
        self._search["to_win"] = to_win
        self.ratings = np.empty(len(CANDIDATE_ACTIONS))  # Of the last position, by candidate.
        # By the last search that compared each candidate: how far it was behind the best there.
        self.regrets = np.zeros(len(CANDIDATE_ACTIONS))
        self.value = 0.0  # Of the best candidate, by the last search.
        self._looked_ahead = False  # If so, a search that draws no card counts for nothing.

    def choose(self, table: Table, allowed: NDArray[np.bool_], valued: Sequence[int] = ()) -> int:
        """The best of the allowed actions, whatever the order of the table's stock.

        The `valued` actions get a regret too, however poor they look.
        """
        starts, unseen = both_orientations(table), int(table["turns_left"]) - 1
        starts["stock"][:, STOCK - unseen :].sort()
        states = table["reserve_states"].tolist()
        tree = exact_nodes(unseen, states.count(FULL), states.count(UNUSED))
        breadth = EXACT if unseen == 0 or tree <= EXACT_NODES_PER_NODE * self._budget else SELECTIVE
        for name, setting in breadth._asdict().items():
            self._search[name] = setting
        self._rank(starts, np.empty(0, np.int64), 0)
        ratings = np.where(allowed[CANDIDATE_ACTIONS], self.ratings, UNRATED)
        if ratings.max() == UNRATED:
            raise InputError("a mask allows no action that is legal in its observation")
        self.regrets[:], self._looked_ahead = np.inf, False
        if breadth.exact:
            return int(self._rank(starts, np.flatnonzero(ratings[:ACTIONS] > UNRATED), unseen)[0])
        if len(valued):
            # One card ahead, because the ratings were learned on good play and underrate the rest.
            wanted = np.isin(CANDIDATE_ACTIONS, valued) | (ratings == ratings.max())
            self._rank(starts, np.flatnonzero(wanted), 1)
        candidates = np.flatnonzero(ratings > ratings.max() - CANDIDATE_MARGIN)
        if not self._rolls_out(unseen, ratings.max()):
            return int(CANDIDATE_ACTIONS[self._deepen(starts, candidates, unseen)])
        candidates = candidates[np.argsort(-ratings[candidates], kind="stable")]
        # The opening settles which hands are built, so it gets the most.
        budget = self._budget * unseen / MEAN_UNSEEN
        best = best_by_rollouts(self._weights, starts, candidates, budget, self._note)
        return int(CANDIDATE_ACTIONS[best])

    @property
    def is_exact(self) -> bool:
        """Whether the last choice searched to the end of the game."""
        return bool(self._search["exact"])

    def _note(self, candidates: Candidates, values: Values, looks_ahead: bool = True) -> None:
        if len(candidates) and looks_ahead >= self._looked_ahead:
            self._looked_ahead = looks_ahead
            self.value = float(values.max())
            self.regrets[candidates] = self.value - values

    def _rolls_out(self, unseen: int, value: float) -> bool:
        # Roll-outs count points, which serves `win` only while a win is nearly certain.
        for_points = not self._to_win or value >= SAFE_VALUE
        return for_points and self._effort >= ROLLOUT_EFFORT and unseen >= ROLLOUT_UNSEEN

    def _deepen(self, starts: Array, candidates: Candidates, unseen: int) -> int:
        candidates = self._rank(starts, candidates, 0)
        left, nodes_each = self._budget, 1.0
        for depth in range(1, unseen + 1):
            # A guess: each card to come, and for some of them a second play.
            nodes_each *= 1.3 * (unseen - depth + 1)
            count = min(int(left / nodes_each), len(candidates), MAX_CANDIDATES // depth)
            if count < 2:
                break
            candidates = self._rank(starts, candidates[:count], depth, int(2 * left))
            opened = int(self._search["opened"])
            left, nodes_each = left - opened, opened / count
        return int(candidates[0])

    def _rank(
        self, starts: Array, candidates: Candidates, depth: int, limit: int = NO_LIMIT
    ) -> Candidates:
        """The candidates, best first; or in the order given if the search ran into its limit."""
        values = np.empty(len(candidates))
        work = self._weights, SHAPES, self._search, self._tables, self._nodes
        if _search_root(*work, starts, candidates, depth, limit, self.ratings, values):
            self._note(candidates, values, depth > 0)
            return candidates[np.argsort(-values, kind="stable")]
        return candidates
