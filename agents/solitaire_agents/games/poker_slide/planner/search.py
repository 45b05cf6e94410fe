"""Expectimax over the cards that can come next, on the plays that the learned value rates best.

`tables[level]` and `nodes[level]` are the line of play being searched. A table's stock holds the
unseen cards in any order: each is brought to the front in turn.
"""

import math

import numpy as np

from solitaire_agents.games.poker_slide.planner.value.features import Shapes, Weights
from solitaire_agents.games.poker_slide.planner.value.ratings import (
    UNRATED,
    rate_plays,
    score_last_plays,
)
from solitaire_agents.games.poker_slide.planner.value.workspace import Workspace
from solitaire_envs.compiled import Record, Records, as_int, field, kernel
from solitaire_envs.game import Array
from solitaire_envs.poker_slide import rules
from solitaire_envs.poker_slide.actions import ACTIONS, ARROWS, RESERVES, TO_RESERVE
from solitaire_envs.poker_slide.rules import STOCK, WINNING_SCORE

LEVELS = STOCK + RESERVES + 1
NO_LIMIT = 2**62
# How far the final score may lie from the value, as the scale of a logistic curve.
SPREAD_BY_UNSEEN = 4.0 * np.sqrt(np.arange(STOCK)) + 0.01
POINT_IN_WINS = 1e-9  # Points break ties between equal chances.


class Node(Record):
    depth: int = field(np.int64)  # Cards still to be drawn below this node.
    count: int = field(np.int64)  # Of `plays`.
    tried: int = field(np.int64)  # How many of those have a value.
    drawn: int = field(np.int64)  # How many outcomes of the play being tried are known,
    total: float = field(np.float64)  # and the sum of their values.
    values: Array = field(np.float64, ACTIONS)  # In the order of `plays`.
    ratings: Array = field(np.float32, ACTIONS)  # By action.
    plays: Array = field(np.int64, ACTIONS)  # The actions worth trying.
    legal: Array = field(np.int8, ACTIONS)


class Search(Record):
    workspace: Workspace = field(Workspace)
    width: int = field(np.int64)  # The most plays that a node tries,
    margin: float = field(np.float64)  # and how many points below the best they may be rated.
    opened: int = field(np.int64)  # Nodes so far.
    to_win: bool = field(np.bool_)  # Maximise the chance of a win, and not the points.
    exact: bool = field(np.bool_)  # Try every play, and rate none.


def work_arrays() -> tuple[Search, Array, Array]:
    """A search's settings and scratch space, its tables and its nodes."""
    search = Search.zeros()[0]
    search["width"] = 1
    return search, rules.Table.zeros(LEVELS), Node.zeros(LEVELS)


@kernel
def ends_turn(action: int) -> bool:
    return action < ARROWS or action == TO_RESERVE


@kernel
def utility(search: Search, points: float, unseen: int) -> float:
    """The points themselves, or minus the chance of losing, which keeps small chances precise."""
    if not search.to_win:
        return points
    lead = (points - (WINNING_SCORE - 0.5)) / SPREAD_BY_UNSEEN[unseen]
    return POINT_IN_WINS * points - 1 / (1 + math.exp(min(lead, 50.0)))


@kernel
def shortlist(node: Node, start: int, stop: int, floor: float, room: int) -> None:
    """Add the best `room` actions of a range that are rated above `floor`, best first."""
    first = node.count
    for action in range(start, stop):
        rating = node.ratings[action]
        if rating > floor:
            place = min(node.count, first + room - 1)
            node.count = place + 1
            while place > first and node.ratings[node.plays[place - 1]] < rating:
                node.plays[place] = node.plays[place - 1]
                place -= 1
            node.plays[place] = action
            if node.count == first + room:
                floor = node.ratings[node.plays[node.count - 1]]


@kernel
def open_node(
    weights: Weights, shapes: Shapes, search: Search, table: rules.Table, node: Node, depth: int
) -> None:
    """Rate a table's plays, and list those worth trying."""
    search.opened += 1
    last = table.turns_left == 1
    node.depth, node.count = (0 if last else depth), 0
    node.tried = node.drawn = node.total = 0
    if search.exact:
        rules.mark_plays(table, node.legal)
        for action in range(ACTIONS):
            node.ratings[action] = 0 if node.legal[action] else UNRATED
    else:
        rate_plays(weights, shapes, search.workspace, table, node.ratings)
    if last:
        score_last_plays(search.workspace, table, node.ratings)
    best = TO_RESERVE
    for action in range(ARROWS):
        if node.ratings[action] > node.ratings[best]:
            best = action
    # A reserve's play is rated as if the card in hand could wait, which overrates it, so the
    # search always goes on from it. On the last turn its rating is not a final score.
    floor = UNRATED / 2 if last or search.exact else node.ratings[best] - search.margin
    if node.depth > 0:
        shortlist(node, 0, ARROWS, floor, search.width)
    if node.depth == 0 or node.ratings[TO_RESERVE] > floor:
        node.plays[node.count] = best if node.depth == 0 else TO_RESERVE
        node.count += 1
    if node.depth > 0 or last:
        shortlist(node, ARROWS, TO_RESERVE, floor, search.width)
    else:
        shortlist(node, ARROWS, TO_RESERVE, node.ratings[best], 1)


@kernel
def best_of(node: Node) -> int:
    """The place in `plays` of the best play tried."""
    best = 0
    for place in range(1, node.tried):
        if node.values[place] > node.values[best]:
            best = place
    return best


@kernel
def add_outcome(table: rules.Table, node: Node, value: float) -> None:
    node.total += value
    node.drawn += 1
    draws = node.depth > 0 and ends_turn(node.plays[node.tried])
    if not draws or node.drawn == table.turns_left - 1:
        node.values[node.tried] = node.total / node.drawn
        node.tried += 1
        node.drawn = node.total = 0


@kernel
def try_plays(
    weights: Weights,
    shapes: Shapes,
    search: Search,
    tables: Records[rules.Table],
    nodes: Records[Node],
    limit: int,
) -> None:
    """Value the plays of the open node at level 0, or as many as `limit` opened nodes allow."""
    level = 0
    while search.opened < limit:
        table, node = tables[level], nodes[level]
        if node.tried == node.count:
            if level == 0:
                return
            level -= 1
            add_outcome(tables[level], nodes[level], node.values[best_of(node)])
            continue
        action = node.plays[node.tried]
        if ends_turn(action) and node.depth == 0:
            add_outcome(table, node, utility(search, node.ratings[action], table.turns_left - 1))
            continue
        level += 1
        tables[level] = table
        if ends_turn(action):
            stock, top = tables[level].stock, STOCK - table.turns_left + 1
            stock[top], stock[top + node.drawn] = stock[top + node.drawn], stock[top]
        rules.play(tables[level], action)
        depth = node.depth - ends_turn(action)
        open_node(weights, shapes, search, tables[level], nodes[level], depth)


@kernel
def greedy_play(
    weights: Weights,
    shapes: Shapes,
    search: Search,
    tables: Records[rules.Table],
    nodes: Records[Node],
) -> tuple[int, float]:
    """The best action at level 0 with no card drawn ahead, and its value."""
    root = nodes[0]
    open_node(weights, shapes, search, tables[0], root, as_int(0))
    try_plays(weights, shapes, search, tables, nodes, as_int(NO_LIMIT))
    best = best_of(root)
    return root.plays[best], root.values[best]
