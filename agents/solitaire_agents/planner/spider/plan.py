"""From a search to the actions to play before the next new card."""

import numpy as np

from solitaire_agents.planner.spider.network import Judge
from solitaire_agents.planner.spider.search import (
    LONGEST_LINE,
    NO_NODE,
    ROOT,
    SEARCH,
    Search,
    explore,
)
from solitaire_agents.planner.spider.view import copy_table, fingerprint, is_turning
from solitaire_envs.compiled import kernel
from solitaire_envs.game import Record, record
from solitaire_envs.spider import rules
from solitaire_envs.spider.actions import COLUMNS, DEAL, RESIGN, move_action, split_action
from solitaire_envs.spider.rules import Table

Plan = Desk = Effort = Record

MOST_ACTIONS = LONGEST_LINE + 2 * COLUMNS
MOVES_AN_EMPTY_COLUMN_IS_WORTH = 4
LAST_CHANCE_SEARCHES = 15

EFFORT = record(
    ("positions", np.int64),  # A search.
    ("last_chance", np.int64),  # Positions to look at before giving up.
)
PLAN = record(
    ("length", np.int64),
    ("played", np.int64),
    ("actions", np.int64, (MOST_ACTIONS,)),
    ("before", np.uint64, (MOST_ACTIONS,)),  # The fingerprint of the table before each action.
)
# Working memory, large but mostly untouched.
DESK = record(
    ("search", SEARCH),
    ("table", rules.TABLE),
    ("trial", rules.TABLE),
    ("end", np.int64),  # The node that the plan heads for.
    ("line", np.int32, (MOST_ACTIONS,)),  # The nodes on the way there, last first.
    ("places", np.int8, (COLUMNS,)),
)


@kernel
def trace_line(desk: Desk, end: int) -> int:
    length = 0
    while end != ROOT:
        desk.line[length] = end
        end = desk.search.nodes[end].parent
        length += 1
    return length


@kernel
def keep_needed_moves(desk: Desk, length: int, last: int, cut: bool) -> tuple[int, int]:
    """Count the moves that `line[last]` depends on, itself included, and the empty columns they use.

    With `cut`, they become the line.
    """
    nodes = desk.search.nodes
    columns = 1 << nodes[desk.line[last]].source
    kept = used = 0
    for step in range(last, length):
        node = nodes[desk.line[step]]
        touched = 1 << node.source | 1 << node.target
        if touched & columns:
            columns |= touched
            used += nodes[node.parent].empty - node.empty
            if cut:
                desk.line[kept] = desk.line[step]
            kept += 1
    return kept, used


@kernel
def cut_to_first_card(desk: Desk, length: int) -> int:
    """See a card as cheaply as the line allows: its other moves stay open, and may prove wrong."""
    nodes = desk.search.nodes
    best, least = NO_NODE, 0
    for step in range(length):
        node = nodes[desk.line[step]]
        if node.turning > nodes[node.parent].turning:
            moves, used = keep_needed_moves(desk, length, step, np.bool_(False))
            cost = moves + MOVES_AN_EMPTY_COLUMN_IS_WORTH * used
            if best == NO_NODE or cost <= least:
                best, least = step, cost
    return length if best == NO_NODE else keep_needed_moves(desk, length, best, np.bool_(True))[0]


@kernel
def add_action(plan: Plan, table: Table, action: int) -> None:
    plan.actions[plan.length], plan.before[plan.length] = action, fingerprint(table)
    plan.length += 1


@kernel
def write_line(desk: Desk, length: int, plan: Plan) -> bool:
    """Play the line on the trial table, into the plan. Stop, and say so, if a card turns up."""
    table, places = desk.trial, desk.places
    copy_table(desk.table, table)
    plan.length = plan.played = 0
    for index in range(COLUMNS):
        places[index] = index
    for step in range(length - 1, -1, -1):
        node = desk.search.nodes[desk.line[step]]
        source, target = np.int64(places[node.source]), np.int64(places[node.target])
        action = move_action(source, target)
        if table.columns[target].height == 0 and node.count < table.columns[source].run:
            # A split goes to the leftmost empty column, which then plays the target's part.
            leftmost = rules.leftmost_empty(table)
            for index in range(COLUMNS):
                places[index] = target if places[index] == leftmost else places[index]
            places[node.target] = target = leftmost
            action = split_action(source, node.count)
        add_action(plan, table, action)
        rules.move(table, source, target, np.int64(node.count))
        if is_turning(table.columns[source]) or is_turning(table.columns[target]):
            return True
    return False


@kernel
def most_foundations(search: Search) -> int:
    best = ROOT
    for number in range(search.count):
        if search.nodes[number].completed > search.nodes[best].completed:
            best = number
    return best


@kernel
def make_plan(desk: Desk, judge: Judge, effort: Effort, plan: Plan) -> None:
    """Plan from `desk.table` as far as a new card, a deal or the end, so that play cannot loop."""
    search, table = desk.search, desk.table
    hidden = 0
    for index in range(len(table.unseen)):
        hidden += table.unseen[index]
    # The network judges chances; with nothing hidden there are none, only a puzzle to solve.
    trust = judge.trust if hidden > 0 else np.float32(0)
    for last_chance in (False, True):
        positions = effort.last_chance if last_chance else effort.positions
        explore(search, judge, table, positions, trust, last_chance)
        if search.best_end != NO_NODE:
            break
        trust = np.float32(0)
    desk.end = search.best_end

    end = most_foundations(search) if desk.end == NO_NODE else desk.end
    length = cut_to_first_card(desk, trace_line(desk, end))
    if write_line(desk, length, plan):
        return
    if desk.end != NO_NODE and table.deals_left > 0:
        add_action(plan, desk.trial, np.int64(DEAL))
    elif plan.length == 0:
        add_action(plan, table, np.int64(RESIGN) if table.deals_left == 0 else any_fill(table))


@kernel
def any_fill(table: Table) -> int:
    """A move into an empty column that empties no other, for when no search reached a deal."""
    tallest = 0
    for index in range(COLUMNS):
        if table.columns[index].height > table.columns[tallest].height:
            tallest = index
    if table.columns[tallest].run > 1:
        return split_action(tallest, np.int64(1))
    return move_action(tallest, rules.leftmost_empty(table))


def effort_of(positions: int) -> np.ndarray:
    return np.array([(positions, LAST_CHANCE_SEARCHES * positions)], EFFORT)
