"""Which targets get a row, and what they are worth together.

Each living target bids what it would gain in its home row. The highest bid wins, then the highest
that needs neither that row nor those cards, and so on.
"""

import numpy as np

from solitaire_agents.planner.poker_slide import features
from solitaire_agents.planner.poker_slide.features import (
    ALWAYS,
    CHOSEN,
    ROLE_BITS,
    ROLE_SETS,
    Shapes,
    Survey,
    Weights,
)
from solitaire_agents.planner.poker_slide.shapes import NO_ROW
from solitaire_agents.planner.poker_slide.targets import (
    APART,
    CARDS_NEEDED,
    SLOTS,
    held_of,
    kind_of,
)
from solitaire_envs.compiled import kernel
from solitaire_envs.poker_slide.actions import SIZE
from solitaire_envs.poker_slide.rules import CELLS, LINES

# A bid is a target's gain in quarter points, above the bits of its number: 15 bits in all, so
# that one vector instruction compares sixteen bids.
BIDS_A_POINT, HIGHEST_BID = 4, 511
BIDS_A_LEVEL = (HIGHEST_BID + 1) * SLOTS // features.BID_LEVELS

ROW_CELLS = (1 << SIZE) - 1
# By home row, then for `NO_ROW`: the cells in or above it, and in or below it.
DOWN_TO = np.array([(1 << SIZE * (row + 1)) - 1 for row in range(SIZE)] + [0])
UP_TO = np.array([(1 << CELLS) - (1 << SIZE * row) for row in range(SIZE)] + [0])

# By a row's roles: how many cards have one, and what the top row adds to the five columns' roles.
_roles = np.arange(ROLE_SETS)
_by_card = _roles >> np.arange(SIZE)[:, None] & (1 | 1 << SIZE)
CARDS_WITH_ROLES = np.count_nonzero(_by_card, axis=0).astype(np.uint8)
COLUMN_ROLES = (_by_card << ROLE_BITS * np.arange(SIZE)[:, None]).sum(axis=0)


@kernel
def appraise(weights: Weights, shapes: Shapes, survey: Survey, target: int, key: int) -> float:
    """Enter a target's bid under a new key, and return the change in its worth."""
    after = survey.after
    pattern, outline, home = features.target_entries(shapes, survey, target, key)
    gain = weights[pattern + CHOSEN] + weights[outline + CHOSEN]
    worth = weights[pattern + ALWAYS] + weights[outline + ALWAYS]
    change = worth - after.worth[target]
    bid = max(0, min(int(gain * BIDS_A_POINT), HIGHEST_BID))
    after.keys[target], after.worth[target], after.gains[target] = key, worth, gain
    after.bids[target], after.homes[target] = bid * SLOTS + target, home
    return change


@kernel
def choose_targets(survey: Survey) -> None:
    after, best = survey.after, np.int16(0)
    for target in range(SLOTS):
        survey.open_bids[target] = after.bids[target]
        best = max(best, after.bids[target])
    count = 0
    while best >= SLOTS:
        winner = survey.chosen[count] = np.uint8(best & SLOTS - 1)
        count += 1
        if count == SIZE:
            break
        row = np.int16(-1 if after.homes[winner] == NO_ROW else after.homes[winner])
        best = np.int16(0)
        for target in range(SLOTS):
            elsewhere = np.int16(-np.int16(after.homes[target] != row))
            bid = np.int16(survey.open_bids[target] & APART[winner, target] & elsewhere)
            survey.open_bids[target] = bid
            best = max(best, bid)
    survey.chosen_count = count


@kernel
def entry_count(survey: Survey) -> int:
    return LINES + 1 + survey.chosen_count


@kernel
def chosen_value(weights: Weights, survey: Survey) -> float:
    """Choose the targets. Return their gains, plus the `entries` for how they get on together."""
    choose_targets(survey)
    after, value = survey.after, np.float32(0)
    going_down = going_up = needed = held = columns = 0
    for order in range(survey.chosen_count):
        target = survey.chosen[order]
        key, home = after.keys[target], np.uint8(after.homes[target])
        kind, level = kind_of(target, key), after.bids[target] // BIDS_A_LEVEL
        survey.entries[LINES + 1 + order] = features.choice_entry(survey, order, kind, level)
        value += after.gains[target]
        going_down |= key & DOWN_TO[home]
        going_up |= key & UP_TO[home]
        needed += CARDS_NEEDED[kind]
        held += held_of(key)
    for row in range(SIZE):
        roles = going_down >> SIZE * row & ROW_CELLS | (going_up >> SIZE * row & ROW_CELLS) << SIZE
        survey.entries[row] = features.row_entry(survey, roles)
        columns += COLUMN_ROLES[roles] << row
        needed -= CARDS_WITH_ROLES[roles]
    for column in range(SIZE):
        roles = columns >> ROLE_BITS * column & ROLE_SETS - 1
        survey.entries[SIZE + column] = features.column_entry(survey, column, roles)
    survey.entries[LINES] = features.needs_entry(survey, needed - held, held)
    for index in range(entry_count(survey)):
        value += weights[survey.entries[index]]
    return float(value)
