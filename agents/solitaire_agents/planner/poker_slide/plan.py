"""The choice of one play: ever deeper searches of ever fewer candidates, within a budget."""

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.planner.poker_slide.features import Shapes, Weights
from solitaire_agents.planner.poker_slide.position import TRANSPOSED, set_table
from solitaire_agents.planner.poker_slide.search import (
    NO_LIMIT,
    Records,
    Search,
    open_node,
    try_plays,
    work_arrays,
)
from solitaire_agents.planner.poker_slide.shapes import SHAPES
from solitaire_agents.planner.poker_slide.value import UNRATED
from solitaire_envs.compiled import entry
from solitaire_envs.game import Record
from solitaire_envs.poker_slide.actions import ACTIONS

# By orientation of the grid, as it is and transposed, then by action in that orientation.
Candidates = NDArray[np.bool_]
Values = NDArray[np.float64]

NODES_A_MOVE = 100
MARGIN = 12.0
INNER_WIDTH, INNER_MARGIN = 2, 4.0


@entry
def _rate(
    weights: Weights,
    shapes: Shapes,
    search: Search,
    tables: Records,
    nodes: Records,
    seen: Record,
    depth: int,
    candidates: Candidates,
    limit: int,
    values: Values,
) -> bool:
    search.opened = 0
    for side in range(2):
        root = nodes[0]
        set_table(tables[0], seen, side == 1)
        open_node(weights, shapes, search, tables[0], root, max(depth, 0))
        root.count = 0
        for action in range(ACTIONS):
            values[side, action] = root.ratings[action] if depth < 0 else UNRATED
            if candidates[side, action]:
                root.plays[root.count] = action
                root.count += 1
        try_plays(weights, shapes, search, tables, nodes, limit)
        if root.tried < root.count:
            return False
        for place in range(root.count):
            values[side, root.plays[place]] = root.values[place]
    return True


class Planner:
    def __init__(self, weights: Weights, effort: float, to_win: bool) -> None:
        self.weights, self.budget = weights, NODES_A_MOVE * effort
        self.search, self.tables, self.nodes = work_arrays()
        self.search["to_win"] = to_win
        self.search["width"], self.search["margin"] = INNER_WIDTH, INNER_MARGIN

    def study(self, seen: Record, depth: int, candidates: Candidates, limit: int) -> Values | None:
        values = np.empty((2, ACTIONS))
        work = self.search, self.tables, self.nodes
        done = _rate(self.weights, SHAPES, *work, seen, depth, candidates, limit, values)
        return values if done else None

    def choose(self, seen: Record, legal: NDArray[np.bool_]) -> int:
        unseen = int(seen["turns_left"]) - 1
        values = self.study(seen, -1, np.zeros((2, ACTIONS), np.bool_), NO_LIMIT)
        values[~np.stack([legal, legal[TRANSPOSED]])] = UNRATED
        candidates = values > (values.max() - MARGIN if unseen else UNRATED / 2)
        values = self.study(seen, 0, candidates, NO_LIMIT)
        left, cost = self.budget, 1.0
        for depth in range(1, unseen + 1):
            cost *= (unseen - depth + 1) * 1.3
            count = min(int(left / cost), candidates.sum(), 12 // depth)
            if count < 2:
                break
            best = np.argsort(-values, axis=None, kind="stable")[:count]
            candidates[:] = False
            candidates.flat[best] = True
            deeper = self.study(seen, depth, candidates, int(2 * left))
            if deeper is None:
                break
            values, cost = deeper, self.search["opened"] / count
            left -= self.search["opened"]
        transposed, action = divmod(int(values.argmax()), ACTIONS)
        return int(TRANSPOSED[action]) if transposed else action
