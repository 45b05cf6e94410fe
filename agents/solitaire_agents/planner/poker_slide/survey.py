"""The scratch record on which a table is valued, and how a table is read into it."""

import numpy as np

from solitaire_agents.planner.poker_slide.features import PHASE_BY_UNSEEN, STAGE_BY_UNSEEN, Survey
from solitaire_agents.planner.poker_slide.targets import (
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

APPRAISALS = record(
    ("keys", np.int32, (SLOTS,)),
    ("worth", np.float32, (SLOTS,)),  # Whether chosen or not.
    ("gains", np.float32, (SLOTS,)),  # If chosen.
    ("bids", np.int16, (SLOTS,)),
    ("homes", np.int16, (SLOTS,)),
)
SURVEY = record(
    # Of the table:
    ("before", APPRAISALS),
    ("unseen", np.int64),
    ("stage", np.int64),
    ("phase", np.int64),
    ("held", np.int64),
    ("unused", np.int64),
    ("living_count", np.int64),
    ("living", np.uint8, (SLOTS,)),
    ("source_counts", np.uint8, (SOURCES,)),
    ("source_targets", np.uint8, (SOURCES, TARGETS_A_CARD)),  # The living ones of each held card.
    ("line_values", np.float32, (LINES,)),
    # Of the play that is being rated:
    ("after", APPRAISALS),
    ("open_bids", np.int16, (SLOTS,)),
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
def is_living(survey: Survey, target: int) -> bool:
    return target < TARGETS and kind_of(target, survey.after.keys[target]) != DEAD


@kernel
def locate(survey: Survey, card: int, place: int) -> None:
    for index in range(TARGETS_A_CARD):
        survey.after.keys[CARD_TARGETS[np.uint8(card), index]] += place


@kernel
def take_survey(survey: Survey, table: rules.Table) -> None:
    """Find every target's cards. A card in hand counts as if it lay in a reserve."""
    for target in range(SLOTS):
        survey.after.keys[target] = survey.after.bids[target] = survey.after.worth[target] = 0
    for cell in range(CELLS):
        locate(survey, table.grid[cell], 1 << cell)
    for card in range(rules.CARDS):
        if table.discarded[card]:
            locate(survey, FIRST_CARD + card, GONE)
    survey.held = survey.living_count = 0
    for source in range(SOURCES):
        card, count = card_at(table, source), 0
        if card != NO_CARD:
            locate(survey, card, HELD)
            survey.held += 1
            for index in range(TARGETS_A_CARD):
                target = survey.source_targets[source, count] = CARD_TARGETS[card, index]
                count += is_living(survey, target)
        survey.source_counts[source] = count
    for target in range(TARGETS):
        survey.living[survey.living_count] = target
        survey.living_count += is_living(survey, survey.living[survey.living_count])
    survey.unused = RESERVES - rules.first_unused_reserve(table)
    survey.unseen = table.turns_left - (table.in_hand != NO_CARD)
    survey.stage, survey.phase = STAGE_BY_UNSEEN[survey.unseen], PHASE_BY_UNSEEN[survey.unseen]
