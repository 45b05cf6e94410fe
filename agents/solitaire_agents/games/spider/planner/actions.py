"""From a candidate's moves to the env's actions."""

import numpy as np

from solitaire_agents.games.spider.planner.candidates import MOST_MOVES
from solitaire_agents.games.spider.planner.view import fingerprint
from solitaire_envs.compiled import as_int, copy_record, entry, kernel
from solitaire_envs.game import Array, Record, record
from solitaire_envs.spider import rules
from solitaire_envs.spider.actions import COLUMNS, DEAL, RESIGN, move_action, split_action
from solitaire_envs.spider.rules import Table

Plan = Record

PLAN = record(
    ("length", np.int64),
    ("played", np.int64),
    ("actions", np.int64, (MOST_MOVES + 1,)),
    ("before", np.uint64, (MOST_MOVES + 1,)),  # The fingerprint of the table before each action.
    # The line's other moves, as source, target and count, for the next search to start from.
    ("rest_length", np.int64),
    ("rest", np.int8, (MOST_MOVES, 3)),
)


@kernel
def add_action(plan: Plan, table: Table, action: int) -> None:
    """A line without some of its moves can come back to a position: then the loop is cut out."""
    before = fingerprint(table)
    for step in range(plan.length):
        if plan.before[step] == before:
            plan.length = step
            break
    plan.actions[plan.length], plan.before[plan.length] = action, before
    plan.length += 1


@entry
def write_plan(workspaces: Array, candidates: Array, then_deal: bool, plans: Array) -> None:
    """Turn the first candidate's first moves into actions, and keep the rest of its line.

    With no move and no deal to make, the plan gives up or, with stock left, fills a column.
    """
    candidate, plan = candidates[0], plans[0]
    table, places = workspaces[0].trial, workspaces[0].places
    copy_record(workspaces[0].table, table)
    plan.length = plan.played = 0
    for index in range(COLUMNS):
        places[index] = index
    for step in range(candidate.first_moves):
        move = candidate.moves[step]
        source, target, count = as_int(places[move[0]]), as_int(places[move[1]]), as_int(move[2])
        action = move_action(source, target)
        if table.columns[target].height == 0 and count < table.columns[source].run:
            # A split goes to the leftmost empty column, which then plays the target's part.
            leftmost = rules.leftmost_empty(table)
            for index in range(COLUMNS):
                places[index] = target if places[index] == leftmost else places[index]
            places[move[1]] = target = leftmost
            action = split_action(source, count)
        add_action(plan, table, action)
        rules.move(table, source, target, count)
    if then_deal:
        add_action(plan, table, as_int(DEAL))
    elif plan.length == 0:
        add_action(plan, table, as_int(RESIGN) if table.deals_left == 0 else any_fill(table))
    rest = candidate.moves[candidate.first_moves : candidate.length]
    plan.rest_length = len(rest)
    for step in range(len(rest)):
        move = plan.rest[step]
        move[0], move[1], move[2] = places[rest[step, 0]], places[rest[step, 1]], rest[step, 2]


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
