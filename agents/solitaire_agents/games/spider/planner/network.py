"""The network that corrects the formula: one hidden layer, whose inputs add up column by column."""

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.spider.planner.features import (
    FEATURES,
    FIRST_SUIT,
    GROUPS,
    STAGES,
    WHOLE,
    Features,
)
from solitaire_agents.games.spider.planner.formula import FORMULA
from solitaire_envs.compiled import kernel
from solitaire_envs.game import Record, record

Network = Record
Evaluator = Record
Vector = NDArray[np.float32]

WHOLE_UNITS, GROUP_UNITS = 32, 4
UNITS = WHOLE_UNITS + (GROUPS - 1) * GROUP_UNITS
# Which output weight each unit uses: the ranks share four, and so do the suits.
OUTPUT_OF_UNIT = np.concatenate(
    [
        np.arange(WHOLE_UNITS),
        *(
            WHOLE_UNITS + GROUP_UNITS * (group >= FIRST_SUIT) + np.arange(GROUP_UNITS)
            for group in range(1, GROUPS)
        ),
    ]
).astype(np.uint8)
EVERY_STAGE = STAGES  # The row of weights that is added to each stage's own.
POINTS_AN_OUTPUT = 25  # Formula points.

NETWORK = record(
    ("inputs", np.float32, (FEATURES, WHOLE_UNITS)),
    ("direct", np.float32, (STAGES + 1, FEATURES)),
    ("outputs", np.float32, (STAGES + 1, WHOLE_UNITS + 2 * GROUP_UNITS)),
)
BEFORE_DEAL, BEFORE_CARD = range(2)  # The two kinds of line end, which have a network each.
# An end's value is its formula plus `trust` times the gain that its network expects.
EVALUATOR = record(
    ("suits", np.int64),
    ("trust", np.float32),
    ("margin", np.float32),  # How far below the best by the formula an end may be chosen.
    ("formula", FORMULA),
    ("nets", NETWORK, (2,)),
)


@kernel
def units_of(group: int) -> tuple[int, int]:
    """The group's first unit, and how many it has."""
    if group == WHOLE:
        return 0, WHOLE_UNITS
    return WHOLE_UNITS + (group - 1) * GROUP_UNITS, GROUP_UNITS


@kernel
def add_up(net: Network, stage: int, features: Features, units: Vector) -> float:
    """Set each unit's input from the features, and return the sum of their direct weights."""
    for unit in range(len(units)):
        units[unit] = 0
    direct = np.float32(0)
    for index in range(features.count):
        feature = np.uint16(features.numbers[index])
        first, count = units_of(features.groups[index])
        add_to(units[first : first + count], net.inputs[feature])
        direct += net.direct[stage, feature] + net.direct[EVERY_STAGE, feature]
    return float(direct)


@kernel
def add_to(total: Vector, part: Vector) -> None:
    for unit in range(len(total)):
        total[unit] += part[unit]


@kernel
def set_outputs(net: Network, stage: int, outputs: Vector) -> None:
    for unit in range(UNITS):
        shared = OUTPUT_OF_UNIT[unit]
        outputs[unit] = net.outputs[stage, shared] + net.outputs[EVERY_STAGE, shared]


@kernel
def output_of(units: Vector, outputs: Vector) -> float:
    total = np.float32(0)
    for unit in range(UNITS):
        total += outputs[unit] * max(units[unit], np.float32(0))
    return float(total)
