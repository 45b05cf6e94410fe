"""Target assignment: which targets get a row, and their joint value.

A live target's priority is what it would gain in its home row. The highest priority is assigned
first, then the highest that needs neither that row nor those cards, and so on.
"""

import numpy as np

from solitaire_agents.games.poker_slide.planner.value import features
from solitaire_agents.games.poker_slide.planner.value.features import (
    ALWAYS,
    CHOSEN,
    ROLE_BITS,
    ROLE_SETS,
    Shapes,
    Weights,
)
from solitaire_agents.games.poker_slide.planner.value.network import (
    FIRST_TARGET_INPUT,
    RESERVES_INPUT,
    SPARES_INPUT,
    network_value,
)
from solitaire_agents.games.poker_slide.planner.value.shapes import NO_ROW
from solitaire_agents.games.poker_slide.planner.value.targets import (
    CARDS_NEEDED,
    DISJOINT,
    SLOTS,
    held_of,
    kind_of,
)
from solitaire_agents.games.poker_slide.planner.value.workspace import Workspace
from solitaire_envs.compiled import as_index, inlined_kernel, kernel
from solitaire_envs.poker_slide.actions import SIZE
from solitaire_envs.poker_slide.rules import CELLS, LINES

# A priority is a target's gain in quarter points, above the bits of its number: 15 bits in all, so
# that one vector instruction compares sixteen priorities.
PRIORITIES_PER_POINT, TOP_PRIORITY = 4, 511
PRIORITIES_PER_LEVEL = (TOP_PRIORITY + 1) * SLOTS // features.PRIORITY_LEVELS

# The joint entries are the lines' roles, then these two, then one for each chosen target.
RESERVES_ENTRY, NEEDS_ENTRY, FIRST_CHOICE_ENTRY = range(LINES, LINES + 3)

ROW_CELLS = (1 << SIZE) - 1
# By home row, then for `NO_ROW`: the cells in or above it, and in or below it.
DOWN_TO = np.array([(1 << SIZE * (row + 1)) - 1 for row in range(SIZE)] + [0])
UP_TO = np.array([(1 << CELLS) - (1 << SIZE * row) for row in range(SIZE)] + [0])

# By a row's roles: how many cards have one, and what the top row adds to the five columns' roles.
_roles = np.arange(ROLE_SETS)
_by_card = _roles >> np.arange(SIZE)[:, None] & (1 | 1 << SIZE)
CARDS_WITH_ROLES = np.count_nonzero(_by_card, axis=0).astype(np.uint8)
COLUMN_ROLES = (_by_card << ROLE_BITS * np.arange(SIZE)[:, None]).sum(axis=0)


@inlined_kernel
def evaluate_target(
    weights: Weights, shapes: Shapes, workspace: Workspace, target: int, key: int
) -> float:
    """Store a target's values for a new key, and return the change in its base value."""
    after = workspace.after
    pattern, outline, home = features.target_entries(shapes, workspace, target, key)
    gain = weights[pattern + CHOSEN] + weights[outline + CHOSEN]
    base = weights[pattern + ALWAYS] + weights[outline + ALWAYS]
    change = base - after.base_values[target]
    priority = max(0, min(int(gain * PRIORITIES_PER_POINT), TOP_PRIORITY))
    after.keys[target], after.base_values[target], after.gains[target] = key, base, gain
    after.priorities[target], after.homes[target] = priority * SLOTS + target, home
    return change


@inlined_kernel
def choose_targets(workspace: Workspace) -> None:
    after, best = workspace.after, np.int16(0)
    for target in range(SLOTS):
        workspace.open_priorities[target] = after.priorities[target]
        best = max(best, after.priorities[target])
    count = 0
    while best >= SLOTS:
        winner = workspace.chosen[count] = np.uint8(best & SLOTS - 1)
        count += 1
        if count == SIZE:
            break
        row = np.int16(-1 if after.homes[winner] == NO_ROW else after.homes[winner])
        best = np.int16(0)
        for target in range(SLOTS):
            elsewhere = np.int16(-np.int16(after.homes[target] != row))
            priority = np.int16(
                workspace.open_priorities[target] & DISJOINT[winner, target] & elsewhere
            )
            workspace.open_priorities[target] = priority
            best = max(best, priority)
    workspace.chosen_count = count


@kernel
def entry_count(workspace: Workspace) -> int:
    return FIRST_CHOICE_ENTRY + workspace.chosen_count


@inlined_kernel
def chosen_value(weights: Weights, workspace: Workspace, held: int, unused: int) -> float:
    """Choose the targets. Return their gains plus their joint value with the reserves.

    `held` and `unused` count the reserves that are full and those that are still to be used.
    """
    choose_targets(workspace)
    after, entries, inputs = workspace.after, workspace.entries, workspace.inputs
    value = np.float32(0)
    going_down = going_up = needed = needed_held = columns = 0
    for order in range(workspace.chosen_count):
        target = workspace.chosen[order]
        key, home = after.keys[target], as_index(after.homes[target])
        kind, level = kind_of(target, key), after.priorities[target] // PRIORITIES_PER_LEVEL
        entries[FIRST_CHOICE_ENTRY + order] = features.choice_entry(workspace, order, kind, level)
        home_cells = DOWN_TO[home] & UP_TO[home]
        inputs[FIRST_TARGET_INPUT + order] = features.target_input(key, kind, home, home_cells)
        value += after.gains[target]
        going_down |= key & DOWN_TO[home]
        going_up |= key & UP_TO[home]
        needed += CARDS_NEEDED[kind]
        needed_held += held_of(key)
    for row in range(SIZE):
        roles = going_down >> SIZE * row & ROW_CELLS | (going_up >> SIZE * row & ROW_CELLS) << SIZE
        entries[row] = features.row_entry(workspace, roles)
        inputs[row] = features.line_input(row, roles)
        columns += COLUMN_ROLES[roles] << row
        needed -= CARDS_WITH_ROLES[roles]
    for column in range(SIZE):
        roles = columns >> ROLE_BITS * column & ROLE_SETS - 1
        entries[SIZE + column] = features.column_entry(workspace, column, roles)
        inputs[SIZE + column] = features.line_input(SIZE + column, roles)
    needed_unseen = needed - needed_held
    entries[NEEDS_ENTRY] = features.needs_entry(workspace, needed_unseen, needed_held)
    entries[RESERVES_ENTRY] = features.reserves_entry(workspace, held, unused)
    inputs[SPARES_INPUT] = features.spares_input(
        workspace.unseen - needed_unseen, held - needed_held
    )
    inputs[RESERVES_INPUT] = features.reserves_input(workspace, held, unused)
    for index in range(entry_count(workspace)):
        value += weights[entries[index]]
    return float(value + network_value(weights, workspace))
