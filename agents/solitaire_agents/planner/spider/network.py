"""The network that corrects the formula: one hidden layer, whose inputs add up column by column.

A move changes two columns, so judging it takes two subtractions and two additions of vectors.
"""

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from solitaire_agents.planner.spider.features import (
    FACTS,
    FIRST_SUIT,
    GROUPS,
    STAGES,
    WHOLE,
    Facts,
)
from solitaire_agents.planner.spider.formula import FORMULA
from solitaire_envs.compiled import OPTIONS, kernel
from solitaire_envs.game import Record, record

Network = Judge = Record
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
LOGITS_A_FORMULA_POINT = 0.04

NETWORK = record(
    ("inputs", np.float32, (FACTS, WHOLE_UNITS)),
    ("direct", np.float32, (STAGES + 1, FACTS)),
    ("outputs", np.float32, (STAGES + 1, WHOLE_UNITS + 2 * GROUP_UNITS)),
)
# A position's value, as the logit of a win, is its formula plus `trust` times its network.
JUDGE = record(("suits", np.int64), ("trust", np.float32), ("formula", FORMULA), ("net", NETWORK))


@kernel
def units_of(group: int) -> tuple[int, int]:
    """The group's first unit, and how many it has."""
    if group == WHOLE:
        return 0, WHOLE_UNITS
    return WHOLE_UNITS + (group - 1) * GROUP_UNITS, GROUP_UNITS


@kernel
def add_up(net: Network, stage: int, facts: Facts, units: Vector) -> float:
    """Set each unit's input from the facts, and return the sum of their direct weights."""
    for unit in range(len(units)):
        units[unit] = 0
    direct = np.float32(0)
    for index in range(facts.count):
        fact = np.uint16(facts.facts[index])
        first, count = units_of(facts.groups[index])
        add_to(units[first : first + count], net.inputs[fact])
        direct += net.direct[stage, fact] + net.direct[EVERY_STAGE, fact]
    return direct


@kernel
def add_to(total: Vector, part: Vector) -> None:
    for unit in range(len(total)):
        total[unit] += part[unit]


@kernel
def set_outputs(net: Network, stage: int, scale: float, outputs: Vector) -> None:
    for unit in range(UNITS):
        shared = OUTPUT_OF_UNIT[unit]
        outputs[unit] = scale * (net.outputs[stage, shared] + net.outputs[EVERY_STAGE, shared])


@register_jitable(fastmath=True, **OPTIONS)  # Lets the sum be taken eight units at a time.
def output_after(
    outputs: Vector, units: Vector, less: Vector, more: Vector, fewer: Vector, extra: Vector
) -> float:
    """The hidden layer's output once two columns' inputs have been exchanged for two others'."""
    total = np.float32(0)
    for unit in range(UNITS):
        level = units[unit] - less[unit] + more[unit] - fewer[unit] + extra[unit]
        total += outputs[unit] * max(level, np.float32(0))
    return total
