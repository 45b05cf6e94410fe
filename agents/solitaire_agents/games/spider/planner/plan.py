"""A plan: a candidate's moves as the env's actions."""

import numpy as np

from solitaire_agents.games.spider.planner.candidates import MAX_MOVES, Candidate
from solitaire_agents.games.spider.planner.tree import Moves
from solitaire_envs.compiled import (
    Record,
    as_int,
    copy_record,
    field,
    kernel,
    merged_kernel,
    scramble,
)
from solitaire_envs.game import Array
from solitaire_envs.spider import rules
from solitaire_envs.spider.actions import COLUMNS, DEAL, RESIGN, move_action, split_action
from solitaire_envs.spider.repeats import column_key
from solitaire_envs.spider.rules import Table


class Plan(Record):
    """All that the planner remembers of a game."""

    length: int = field(np.int64)  # Of `actions`.
    played: int = field(np.int64)  # How many of them have been handed out.
    actions: Array = field(np.int64, MAX_MOVES + 1)
    before: Array = field(np.uint64, MAX_MOVES + 1)  # The table's fingerprint before each action.
    rest_length: int = field(np.int64)
    rest: Moves = field(np.int8, MAX_MOVES, 3)  # The line's other moves, for the next search.


class PlanWriter(Record):
    """An uncovered card has no code, so the table's `unseen` goes wrong. Nothing reads it."""

    table: Table = field(rules.Table)  # A copy of the real one, to try the moves on.
    places: Array = field(np.int8, COLUMNS)  # Where each of the line's columns is on it.


@kernel
def fingerprint(table: Table) -> np.uint64:
    key = np.uint64(table.deals_left)
    for index in range(COLUMNS):
        key = scramble(key + column_key(table.columns[index]))
    return key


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


@merged_kernel
def write_plan(
    writer: PlanWriter, real: Table, candidate: Candidate, then_deal: bool, plan: Plan
) -> None:
    """Turn the candidate's first moves into actions, and keep the rest of its line.

    With no move and no deal to make, the plan gives up or, with stock left, fills a column.
    """
    table, places = writer.table, writer.places
    copy_record(real, table)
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
