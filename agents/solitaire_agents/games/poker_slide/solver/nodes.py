"""The positions of the beam, and the compiled steps that rate and play them."""

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.poker_slide.planner.value.assignment import choose_targets
from solitaire_agents.games.poker_slide.planner.value.features import Shapes, Weights
from solitaire_agents.games.poker_slide.planner.value.ratings import (
    Ratings,
    base_value,
    rate_plays,
    score_last_plays,
)
from solitaire_agents.games.poker_slide.planner.value.targets import FOUR, KIND_BY_LOSSES, SLOTS
from solitaire_agents.games.poker_slide.planner.value.workspace import Workspace
from solitaire_envs.compiled import Record, as_int, entry, field, kernel, scramble
from solitaire_envs.game import Array
from solitaire_envs.poker_slide import rules
from solitaire_envs.poker_slide.actions import RESERVES
from solitaire_envs.poker_slide.rules import CELLS, STOCK

Nodes = NDArray[np.void]


class Node(Record):
    position: np.uint64 = field(np.uint64)  # A hash of the grid and the reserves.
    layout: np.uint64 = field(np.uint64)  # A hash of the chosen targets and where their cards are.
    plan: np.uint64 = field(np.uint64)  # A hash of the chosen straight flushes and their rows.
    table: rules.Table = field(rules.Table)
    transposed: bool = field(np.bool_)
    length: int = field(np.uint8)  # Of `line`.
    line: Array = field(np.uint8, STOCK + RESERVES)  # The actions that led here.


ILLEGAL = -1


@kernel
def pair_hash(target: int, value: int) -> np.uint64:
    return scramble(np.uint64(value * SLOTS + target))


@kernel
def set_hashes(weights: Weights, shapes: Shapes, workspace: Workspace, node: Node) -> None:
    table, after = node.table, workspace.after
    base_value(weights, shapes, workspace, table)
    choose_targets(workspace)
    node.position = node.layout = np.uint64(workspace.held * (RESERVES + 1) + workspace.unused)
    node.plan = np.uint64(0)
    for order in range(workspace.chosen_count):
        target = workspace.chosen[order]
        node.layout ^= pair_hash(target, after.keys[target])
        if KIND_BY_LOSSES[target, 0] != FOUR:
            node.plan ^= pair_hash(target, as_int(after.homes[target]))
    # The reserves are alike, so they all count as one more cell.
    for cell in range(CELLS + RESERVES):
        card = table.grid[cell] if cell < CELLS else table.reserves[cell - CELLS]
        node.position += scramble(np.uint64((min(cell, CELLS) + 1) * 256 + card))


@entry
def rate_all(
    weights: Weights, shapes: Shapes, workspace: Workspace, nodes: Nodes, ratings: Ratings
) -> None:
    """Rate each node's plays. One that ends the game gets the final score."""
    for index in range(len(nodes)):
        table = nodes[index].table
        rate_plays(weights, shapes, workspace, table, ratings[index])
        if table.turns_left == 1:
            score_last_plays(workspace, table, ratings[index])


@entry
def play_all(
    weights: Weights, shapes: Shapes, workspace: Workspace, nodes: Nodes, actions: NDArray[np.int64]
) -> None:
    """Play one legal action on each node."""
    for index in range(len(nodes)):
        node = nodes[index]
        rules.play(node.table, actions[index])
        node.line[node.length] = actions[index]
        node.length += 1
        set_hashes(weights, shapes, workspace, node)


@entry
def final_score(table: rules.Table, line: NDArray[np.int64], legal: NDArray[np.int8]) -> int:
    """Play a line on the table: its score if it is legal and ends the game, else `ILLEGAL`."""
    for index in range(len(line)):
        rules.mark_plays(table, legal)
        if not legal[line[index]]:
            return ILLEGAL
        rules.play(table, line[index])
    return rules.score_of(table) if rules.is_over(table) else ILLEGAL
