"""The scratch record on which a table is valued, and how a table is read into it."""

import numpy as np

from solitaire_agents.games.poker_slide.planner.value.targets import (
    CARD_TARGETS,
    DEAD,
    GONE,
    HELD,
    SLOTS,
    TARGETS,
    kind_of,
)
from solitaire_envs.cards import FIRST_CARD, NO_CARD
from solitaire_envs.compiled import Record, field, kernel
from solitaire_envs.game import Array
from solitaire_envs.poker_slide import rules
from solitaire_envs.poker_slide.actions import FROM_STOCK, RESERVES, SIZE
from solitaire_envs.poker_slide.rules import CELLS, LINES, STOCK

STAGE_BY_UNSEEN = np.searchsorted([1, 2, 3, 5, 7, 9, 12, 15, 18, 21, 24], np.arange(STOCK))
PHASE_BY_UNSEEN = np.searchsorted([3, 9, 15, 21], np.arange(STOCK))
STAGES, PHASES = int(STAGE_BY_UNSEEN[-1]) + 1, int(PHASE_BY_UNSEEN[-1]) + 1
SOURCES = 1 + RESERVES
TARGETS_PER_CARD = CARD_TARGETS.shape[1]
UNITS = 32  # Of the network.


class TargetValues(Record):
    """Each array has a slot for each target."""

    keys: Array = field(np.int32, SLOTS)  # Where its cards are, as `targets.py` describes.
    base_values: Array = field(np.float32, SLOTS)  # What it adds, chosen or not.
    gains: Array = field(np.float32, SLOTS)  # What it adds besides, if chosen.
    priorities: Array = field(np.int16, SLOTS)  # For being chosen.
    homes: Array = field(np.int16, SLOTS)  # The row where it is easiest to gather.


class Workspace(Record):
    # Of the table:
    before: TargetValues = field(TargetValues)
    unseen: int = field(np.int64)  # Cards.
    stage: int = field(np.int64)
    phase: int = field(np.int64)
    held: int = field(np.int64)  # Cards in hand or in a reserve.
    unused: int = field(np.int64)  # Reserves.
    live_count: int = field(np.int64)
    live: Array = field(np.uint8, SLOTS)  # The targets that can still be made.
    source_counts: Array = field(np.uint8, SOURCES)  # How many of those each held card is in,
    source_targets: Array = field(np.uint8, SOURCES, TARGETS_PER_CARD)  # and which.
    line_values: Array = field(np.float32, LINES)  # Of each line's hand as it stands.
    # Of the play that is being rated:
    after: TargetValues = field(TargetValues)
    open_priorities: Array = field(np.int16, SLOTS)  # Of the targets that can still be chosen.
    moved: Array = field(np.uint8, SLOTS)  # The targets that the push moves.
    chosen_count: int = field(np.int64)
    chosen: Array = field(np.uint8, SIZE)
    entries: Array = field(np.uint64, LINES + 2 + SIZE)  # Lines' roles, reserves, needs, choices.
    inputs: Array = field(np.uint64, LINES + 2 + SIZE)  # Where the network's embeddings start.
    units: Array = field(np.float32, UNITS)
    terms: Array = field(np.float32, UNITS // 2)
    grid: Array = field(np.int8, CELLS)


@kernel
def card_at(table: rules.Table, source: int) -> int:
    return table.in_hand if source == FROM_STOCK else table.reserves[source - 1]


@kernel
def is_live(workspace: Workspace, target: int) -> bool:
    return target < TARGETS and kind_of(target, workspace.after.keys[target]) != DEAD


@kernel
def locate(workspace: Workspace, card: int, place: int) -> None:
    for index in range(TARGETS_PER_CARD):
        workspace.after.keys[CARD_TARGETS[np.uint8(card), index]] += place


@kernel
def locate_targets(workspace: Workspace, table: rules.Table) -> None:
    """Find every target's cards. A card in hand counts as if it lay in a reserve."""
    after = workspace.after
    for target in range(SLOTS):
        after.keys[target] = after.priorities[target] = after.base_values[target] = 0
    for cell in range(CELLS):
        locate(workspace, table.grid[cell], 1 << cell)
    for card in range(rules.CARDS):
        if table.discarded[card]:
            locate(workspace, FIRST_CARD + card, GONE)
    workspace.held = workspace.live_count = 0
    for source in range(SOURCES):
        card, count = card_at(table, source), 0
        if card != NO_CARD:
            locate(workspace, card, HELD)
            workspace.held += 1
            for index in range(TARGETS_PER_CARD):
                target = workspace.source_targets[source, count] = CARD_TARGETS[card, index]
                count += is_live(workspace, target)
        workspace.source_counts[source] = count
    for target in range(TARGETS):
        workspace.live[workspace.live_count] = target
        workspace.live_count += is_live(workspace, workspace.live[workspace.live_count])
    workspace.unused = RESERVES - rules.first_unused_reserve(table)
    workspace.unseen = table.turns_left - (table.in_hand != NO_CARD)
    workspace.stage = STAGE_BY_UNSEEN[workspace.unseen]
    workspace.phase = PHASE_BY_UNSEEN[workspace.unseen]
