"""From a search to the actions to play before the next new card."""

import numpy as np

from solitaire_agents.games.spider.planner.network import Evaluator
from solitaire_agents.games.spider.planner.rerank import BUFFERS, rerank
from solitaire_agents.games.spider.planner.search import (
    LONGEST_LINE,
    NO_NODE,
    ROOT,
    SEARCH,
    Search,
    explore,
)
from solitaire_agents.games.spider.planner.view import copy_table, fingerprint, is_turning
from solitaire_envs.compiled import as_int, kernel
from solitaire_envs.game import Record, record
from solitaire_envs.spider import rules
from solitaire_envs.spider.actions import COLUMNS, DEAL, RESIGN, move_action, split_action
from solitaire_envs.spider.rules import Table

Plan = Record
Workspace = Record
Effort = Record

MOST_ACTIONS = LONGEST_LINE + 2 * COLUMNS
MOVES_AN_EMPTY_COLUMN_IS_WORTH = 4
EVERY_COLUMN = 2**COLUMNS - 1  # As a set of bits.

# How many positions a search looks at.
EFFORT = record(
    ("usual", np.int64),
    ("thorough", np.int64),  # Before a deal, which buries what was missed, and after the last.
    ("last_chance", np.int64),  # Before giving up.
)
PLAN = record(
    ("length", np.int64),
    ("played", np.int64),
    ("actions", np.int64, (MOST_ACTIONS,)),
    ("before", np.uint64, (MOST_ACTIONS,)),  # The fingerprint of the table before each action.
    # The line's other moves, as source, target and count, for the next search to start from.
    ("rest_length", np.int64),
    ("rest", np.int8, (MOST_ACTIONS, 3)),
)
# Working memory, large but mostly untouched.
WORKSPACE = record(
    ("search", SEARCH),
    ("buffers", BUFFERS),
    ("table", rules.TABLE),
    ("trial", rules.TABLE),
    ("end", np.int64),  # The node that the plan heads for.
    ("line", np.int32, (MOST_ACTIONS,)),  # The nodes on the way there, last first.
    ("chosen", np.int32, (MOST_ACTIONS,)),  # Those of them to play now.
    ("places", np.int8, (COLUMNS,)),
)


@kernel
def trace_line(workspace: Workspace, end: int) -> int:
    length = 0
    while end != ROOT:
        workspace.line[length] = end
        end = workspace.search.nodes[end].parent
        length += 1
    return length


@kernel
def choose_moves(workspace: Workspace, length: int, last: int, columns: int) -> tuple[int, int]:
    """Choose the moves up to `line[last]` on which a set of columns depends.

    Returns how many they are, and how many empty columns they use up.
    """
    nodes = workspace.search.nodes
    count = used = 0
    for step in range(last, length):
        node = nodes[workspace.line[step]]
        touched = 1 << node.source | 1 << node.target
        if touched & columns:
            columns |= touched
            used += nodes[node.parent].empty - node.empty
            workspace.chosen[count] = workspace.line[step]
            count += 1
    return count, used


@kernel
def choose_first_card(workspace: Workspace, length: int) -> int:
    """See a card as cheaply as the line allows: its other moves stay open, and may prove wrong."""
    nodes = workspace.search.nodes
    last, columns, least = 0, EVERY_COLUMN, np.inf
    for step in range(length):
        node = nodes[workspace.line[step]]
        if node.turning > nodes[node.parent].turning:
            count, used = choose_moves(workspace, length, step, 1 << node.source)
            cost = count + MOVES_AN_EMPTY_COLUMN_IS_WORTH * used
            if cost <= least:
                last, columns, least = step, 1 << node.source, cost
    return choose_moves(workspace, length, last, columns)[0]


@kernel
def add_action(plan: Plan, table: Table, action: int) -> None:
    plan.actions[plan.length], plan.before[plan.length] = action, fingerprint(table)
    plan.length += 1


@kernel
def write_moves(workspace: Workspace, count: int, plan: Plan) -> bool:
    """Try the chosen moves out, into the plan. Stop, and say so, if a card turns up."""
    table, places = workspace.trial, workspace.places
    copy_table(workspace.table, table)
    plan.length = plan.played = 0
    for index in range(COLUMNS):
        places[index] = index
    for step in range(count - 1, -1, -1):
        node = workspace.search.nodes[workspace.chosen[step]]
        source, target = as_int(places[node.source]), as_int(places[node.target])
        action = move_action(source, target)
        if table.columns[target].height == 0 and node.count < table.columns[source].run:
            # A split goes to the leftmost empty column, which then plays the target's part.
            leftmost = rules.leftmost_empty(table)
            for index in range(COLUMNS):
                places[index] = target if places[index] == leftmost else places[index]
            places[node.target] = target = leftmost
            action = split_action(source, node.count)
        add_action(plan, table, action)
        node.played = True
        rules.move(table, source, target, as_int(node.count))
        if is_turning(table.columns[source]) or is_turning(table.columns[target]):
            return True
    return False


@kernel
def keep_rest(workspace: Workspace, length: int, plan: Plan) -> None:
    for step in range(length - 1, -1, -1):
        node = workspace.search.nodes[workspace.line[step]]
        if not node.played:
            move = plan.rest[plan.rest_length]
            move[0], move[1], move[2] = (
                workspace.places[node.source],
                workspace.places[node.target],
                node.count,
            )
            plan.rest_length += 1


@kernel
def most_foundations(search: Search) -> int:
    best = ROOT
    for number in range(search.count):
        if search.nodes[number].completed > search.nodes[best].completed:
            best = number
    return best


@kernel
def choose_end(workspace: Workspace, evaluator: Evaluator, effort: Effort, plan: Plan) -> int:
    search, table = workspace.search, workspace.table
    positions, every_split = effort.usual if table.deals_left > 0 else effort.thorough, False
    for _ in range(2):
        explore(
            search, evaluator.formula, table, plan.rest[: plan.rest_length], positions, every_split
        )
        if search.best_end == NO_NODE:
            positions, every_split = effort.last_chance, True
        elif search.nodes[search.best_end].turning == 0 < search.queued and table.deals_left > 0:
            positions = effort.thorough
        else:
            break
    return (
        NO_NODE
        if search.best_end == NO_NODE
        else rerank(workspace.buffers, search, evaluator, table)
    )


@kernel
def make_plan(workspace: Workspace, evaluator: Evaluator, effort: Effort, plan: Plan) -> None:
    """Plan as far as a new card, a deal or the end, so that play cannot loop."""
    search, table = workspace.search, workspace.table
    workspace.end = choose_end(workspace, evaluator, effort, plan)
    end = most_foundations(search) if workspace.end == NO_NODE else workspace.end
    length = trace_line(workspace, end)
    plan.rest_length = 0
    if write_moves(workspace, choose_first_card(workspace, length), plan):
        keep_rest(workspace, length, plan)
        return
    if workspace.end != NO_NODE and table.deals_left > 0:
        add_action(plan, workspace.trial, as_int(DEAL))
    elif plan.length == 0:
        add_action(plan, table, as_int(RESIGN) if table.deals_left == 0 else any_fill(table))


@kernel
def any_fill(table: Table) -> int:
    """A move into an empty column that empties no other, for when no search reached a deal."""
    tallest = 0
    for index in range(COLUMNS):
        if table.columns[index].height > table.columns[tallest].height:
            tallest = index
    if table.columns[tallest].run > 1:
        return split_action(tallest, as_int(1))
    return move_action(tallest, rules.leftmost_empty(table))


def effort_of(positions: int) -> np.ndarray:
    return np.array([(positions, 6 * positions, 25 * positions)], EFFORT)
