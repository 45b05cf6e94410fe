"""The evaluator: a network with one hidden layer, whose inputs add up column by column.

It gives the log-odds of a win from a line's end, as a correction to the formula. Each number of
deals left and kind of end has a head of its own.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.spider.planner.features import (
    FEATURES,
    FIRST_SUIT,
    GROUPS,
    STAGES,
    WHOLE,
    Features,
    feature_at,
)
from solitaire_agents.games.spider.planner.formula import FORMULA
from solitaire_envs.compiled import add_floats, inlined_kernel, kernel
from solitaire_envs.game import Record, record

Network = Record
Evaluator = Record
Vector = NDArray[np.float32]

HEADS = 2 * STAGES
WHOLE_UNITS, GROUP_UNITS = 64, 8
UNITS = WHOLE_UNITS + (GROUPS - 1) * GROUP_UNITS
HALF, QUARTER, EIGHTH = UNITS // 2, UNITS // 4, UNITS // 8
# A position's sums: the input of each hidden unit, then the direct weights for each head.
SUMS = UNITS + HEADS
OUTPUTS = WHOLE_UNITS + 2 * GROUP_UNITS
# Which output weight each unit uses: the ranks share theirs, and so do the suits.
OUTPUT_OF_UNIT = np.concatenate(
    [
        np.arange(WHOLE_UNITS),
        *(
            WHOLE_UNITS + GROUP_UNITS * (group >= FIRST_SUIT) + np.arange(GROUP_UNITS)
            for group in range(1, GROUPS)
        ),
    ]
).astype(np.uint8)
FORMULA_POINTS = 25  # To one unit of log-odds, before training.

NETWORK = record(
    ("inputs", np.float32, (FEATURES, WHOLE_UNITS)),
    ("direct", np.float32, (FEATURES, HEADS)),
    ("outputs", np.float32, (HEADS, OUTPUTS)),
    ("formula_weights", np.float32, (HEADS,)),
)
EVALUATOR = record(
    ("suits", np.int64),
    ("margin", np.float32),  # How far below the best by the formula an end may be chosen.
    ("formula", FORMULA),
    ("network", NETWORK),
)


@inlined_kernel
def head_of(deals_left: int, kind: int) -> int:
    return 2 * deals_left + kind


@inlined_kernel
def first_unit(group: int) -> np.uint64:
    """Of a rank's or a suit's group."""
    return np.uint64(WHOLE_UNITS + (group - 1) * GROUP_UNITS)


@kernel
def add_up(network: Network, features: Features, sums: Vector) -> None:
    for unit in range(SUMS):
        sums[unit] = 0
    add_to_sums(network, features, sums)


@inlined_kernel
def add_to_sums(network: Network, features: Features, sums: Vector) -> None:
    for index in range(features.count):
        group, feature = feature_at(features, index)
        if group == WHOLE:
            add_floats(sums, network.inputs[feature], WHOLE_UNITS)
        else:
            add_floats(sums[first_unit(group) :], network.inputs[feature], GROUP_UNITS)
        add_floats(sums[UNITS:], network.direct[feature], HEADS)


@kernel
def set_outputs(network: Network, head: int, outputs: Vector) -> None:
    for unit in range(UNITS):
        outputs[unit] = network.outputs[head, OUTPUT_OF_UNIT[unit]]


@inlined_kernel
def sum_of_units(terms: Vector) -> float:
    """Folds the terms in halves, which vectorises and adds in the same order on every machine."""
    add_floats(terms, terms[HALF:], HALF)
    add_floats(terms, terms[QUARTER:], QUARTER)
    add_floats(terms, terms[EIGHTH:], EIGHTH)
    total = np.float32(0)
    for unit in range(EIGHTH):
        total += terms[unit]
    return float(total)


@inlined_kernel
def log_odds_of(
    network: Network, head: int, formula: float, sums: Vector, outputs: Vector, terms: Vector
) -> float:
    """`outputs` are the head's, and `terms` is scratch space."""
    for unit in range(UNITS):
        terms[unit] = outputs[unit] * max(sums[unit], np.float32(0))
    prior = network.formula_weights[head] * formula / FORMULA_POINTS
    return prior + sums[UNITS + head] + sum_of_units(terms)


@inlined_kernel
def chance_of(log_odds: Any) -> Any:
    return 1 / (1 + np.exp(-log_odds))
