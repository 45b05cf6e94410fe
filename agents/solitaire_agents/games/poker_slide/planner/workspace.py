"""The scratch record on which a table is valued, and how a table is read into it."""

import numpy as np

from solitaire_agents.games.poker_slide.planner.features import (
    PHASE_BY_UNSEEN,
    STAGE_BY_UNSEEN,
    Workspace,
)
from solitaire_agents.games.poker_slide.planner.targets import (
    CARD_TARGETS,
    DEAD,
    GONE,
    HELD,
    SLOTS,
    TARGETS,
    kind_of,
)
from solitaire_envs.cards import FIRST_CARD, NO_CARD
from solitaire_envs.compiled import kernel
from solitaire_envs.game import record
from solitaire_envs.poker_slide import rules
from solitaire_envs.poker_slide.actions import FROM_STOCK, RESERVES, SIZE
from solitaire_envs.poker_slide.rules import CELLS, LINES

SOURCES = 1 + RESERVES
TARGETS_A_CARD = CARD_TARGETS.shape[1]

TARGET_VALUES = record(
    ("keys", np.int32, (SLOTS,)),
    ("base_values", np.float32, (SLOTS,)),  # What a target adds, chosen or not.
    ("gains", np.float32, (SLOTS,)),  # What it adds besides, if chosen.
    ("priorities", np.int16, (SLOTS,)),
    ("homes", np.int16, (SLOTS,)),
)
WORKSPACE = record(
    # Of the table:
    ("before", TARGET_VALUES),
    ("unseen", np.int64),
    ("stage", np.int64),
    ("phase", np.int64),
    ("held", np.int64),
    ("unused", np.int64),
    ("live_count", np.int64),
    ("live", np.uint8, (SLOTS,)),
    ("source_counts", np.uint8, (SOURCES,)),
    ("source_targets", np.uint8, (SOURCES, TARGETS_A_CARD)),  # The live ones of each held card.
    ("line_values", np.float32, (LINES,)),
    # Of the play that is being rated:
    ("after", TARGET_VALUES),
    ("open_priorities", np.int16, (SLOTS,)),
    ("moved", np.uint8, (SLOTS,)),
    ("chosen_count", np.int64),
    ("chosen", np.uint8, (SIZE,)),
    ("entries", np.uint64, (LINES + 1 + SIZE,)),  # The lines' roles, the needs and the choices.
    ("grid", np.int8, (CELLS,)),
)


@kernel
def card_at(table: rules.Table, source: int) -> int:
    return table.in_hand if source == FROM_STOCK else table.reserves[source - 1]


@kernel
def is_live(workspace: Workspace, target: int) -> bool:
    return target < TARGETS and kind_of(target, workspace.after.keys[target]) != DEAD


@kernel
def locate(workspace: Workspace, card: int, place: int) -> None:
    for index in range(TARGETS_A_CARD):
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
            for index in range(TARGETS_A_CARD):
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
