"""The value function: a table's expected final score, and that after each play from it.

The value builds rows, and columns feed them: for the other way round, transpose the grid.
"""

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.poker_slide.planner.value import features
from solitaire_agents.games.poker_slide.planner.value.assignment import (
    chosen_value,
    evaluate_target,
)
from solitaire_agents.games.poker_slide.planner.value.features import (
    HANDS_COUNT_FROM,
    Shapes,
    Weights,
)
from solitaire_agents.games.poker_slide.planner.value.targets import (
    ENTRY,
    EXIT,
    HELD,
    SLIDING,
    pushed,
)
from solitaire_agents.games.poker_slide.planner.value.workspace import (
    SOURCES,
    Workspace,
    card_at,
    locate_targets,
)
from solitaire_envs.cards import NO_CARD
from solitaire_envs.compiled import inlined_kernel, kernel
from solitaire_envs.poker_slide import rules
from solitaire_envs.poker_slide.actions import (
    ACTIONS,
    ARROWS,
    FROM_STOCK,
    RESERVES,
    TO_RESERVE,
    push_action,
)
from solitaire_envs.poker_slide.hands import POINTS, hand_of
from solitaire_envs.poker_slide.rules import ARROW_CELLS, ARROW_LINES, CELLS, LINE_CELLS, LINES

Ratings = NDArray[np.float32]

UNRATED = -1e9

# The lines that a push changes: first the two through the cell by the arrow, then the others.
ENTRY_LINES, LINES_PER_PUSH = 2, ARROW_LINES.shape[1]
CHANGED_LINES = np.array(
    [
        sorted(lines, key=lambda line: cells[0] not in LINE_CELLS[line])
        for lines, cells in zip(ARROW_LINES, ARROW_CELLS, strict=True)
    ],
    np.int64,
)


@kernel
def counted_lines(workspace: Workspace) -> int:
    return LINES if workspace.unseen <= HANDS_COUNT_FROM else 0


@kernel
def base_value(weights: Weights, shapes: Shapes, workspace: Workspace, table: rules.Table) -> float:
    """Locate the targets, and return the value without the chosen ones and the reserves."""
    locate_targets(workspace, table)
    value = 0.0
    for index in range(workspace.live_count):
        target = workspace.live[index]
        value += evaluate_target(weights, shapes, workspace, target, workspace.after.keys[target])
    for line in range(counted_lines(workspace)):
        entry = features.hand_entry(workspace, line, table.hands[line])
        workspace.line_values[line] = weights[entry]
        value += workspace.line_values[line]
    return value


@kernel
def push_copy(workspace: Workspace, table: rules.Table, arrow: int) -> None:
    """Make the workspace's grid the table's, with the card in hand pushed in."""
    for cell in range(CELLS):
        workspace.grid[cell] = table.grid[cell]
    rules.push(workspace.grid, arrow, table.in_hand)


@inlined_kernel
def line_change(weights: Weights, workspace: Workspace, line: int) -> float:
    entry = features.hand_entry(workspace, line, hand_of(rules.line_of(workspace.grid, line)))
    return weights[entry] - workspace.line_values[line]


@inlined_kernel
def slide(weights: Weights, shapes: Shapes, workspace: Workspace, arrow: int) -> float:
    """Evaluate the targets that a push moves, and return the change in their base values."""
    workspace.after = workspace.before
    keys, cells, moved = workspace.before.keys, SLIDING[arrow] | EXIT[arrow], np.uint64(0)
    for index in range(workspace.live_count):
        target = workspace.moved[moved] = workspace.live[index]
        moved += np.uint64(keys[target] & cells != 0)
    change = 0.0
    for index in range(moved):
        target = workspace.moved[index]
        change += evaluate_target(weights, shapes, workspace, target, pushed(keys[target], arrow))
    return change


@inlined_kernel
def move_card(
    weights: Weights, shapes: Shapes, workspace: Workspace, source: int, move: int
) -> float:
    """Add `move` to the keys of a held card's targets. Return the change in their base values."""
    change = 0.0
    for index in range(workspace.source_counts[source]):
        target = workspace.source_targets[source, index]
        change += evaluate_target(
            weights, shapes, workspace, target, workspace.after.keys[target] + move
        )
    return change


@kernel
def rate_plays(
    weights: Weights, shapes: Shapes, workspace: Workspace, table: rules.Table, ratings: Ratings
) -> None:
    """Give each legal action the value of the table after it, before the next card shows."""
    for action in range(ACTIONS):
        ratings[action] = UNRATED
    base = base_value(weights, shapes, workspace, table)
    held, unused = workspace.held, workspace.unused
    if unused > 0:
        ratings[TO_RESERVE] = base + chosen_value(weights, workspace, held, unused - 1)
    workspace.before = workspace.after
    for arrow in range(ARROWS):
        # All but the card that enters is the same for every source.
        slid, sources_left = base + slide(weights, shapes, workspace, arrow), held
        if counted_lines(workspace):
            push_copy(workspace, table, arrow)
            for index in range(ENTRY_LINES, LINES_PER_PUSH):
                slid += line_change(weights, workspace, CHANGED_LINES[arrow, index])
        for source in range(SOURCES):
            if card_at(table, source) == NO_CARD:
                continue
            value = slid + move_card(weights, shapes, workspace, source, ENTRY[arrow] - HELD)
            if counted_lines(workspace):
                workspace.grid[ARROW_CELLS[arrow, 0]] = card_at(table, source)
                for index in range(ENTRY_LINES):
                    value += line_change(weights, workspace, CHANGED_LINES[arrow, index])
            value += chosen_value(weights, workspace, held - 1, unused)
            ratings[push_action(source, arrow)] = value
            sources_left -= 1
            if sources_left > 0:
                move_card(weights, shapes, workspace, source, HELD - ENTRY[arrow])


@kernel
def score_last_plays(workspace: Workspace, table: rules.Table, ratings: Ratings) -> None:
    """Give each play of the last stock card the final score that it leaves."""
    score = rules.score_of(table)
    if rules.first_unused_reserve(table) < RESERVES:
        ratings[TO_RESERVE] = score
    for arrow in range(ARROWS):
        push_copy(workspace, table, arrow)
        change = 0
        for index in range(LINES_PER_PUSH):
            line = CHANGED_LINES[arrow, index]
            change += (
                POINTS[hand_of(rules.line_of(workspace.grid, line))] - POINTS[table.hands[line]]
            )
        ratings[push_action(FROM_STOCK, arrow)] = score + change
