"""The gradient of the network's cross-entropy against λ-returns, over whole games."""

import math

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.planner.spider.network import (
    EVERY_STAGE,
    OUTPUT_OF_UNIT,
    UNITS,
    Network,
    Vector,
    add_to,
    add_up,
    set_outputs,
    units_of,
)
from solitaire_envs.compiled import entry, kernel
from solitaire_envs.game import Record


@kernel
def chance_of_win(net: Network, end: Record, units: Vector, outputs: Vector) -> float:
    logit = end.formula + add_up(net, end.stage, end.facts, units)
    set_outputs(net, end.stage, np.float32(1), outputs)
    for unit in range(UNITS):
        logit += outputs[unit] * max(units[unit], 0)
    return 1 / (1 + math.exp(-logit))


@kernel
def propagate(slope: Network, end: Record, error: float, units: Vector, outputs: Vector) -> None:
    """Add one position's gradient. `outputs` is overwritten with the error at each unit."""
    for unit in range(UNITS):
        level = max(units[unit], 0)
        slope.outputs[end.stage, OUTPUT_OF_UNIT[unit]] += error * level
        slope.outputs[EVERY_STAGE, OUTPUT_OF_UNIT[unit]] += error * level
        outputs[unit] *= error * (level > 0)
    for index in range(end.facts.count):
        fact = end.facts.facts[index]
        first, count = units_of(end.facts.groups[index])
        add_to(slope.inputs[fact, :count], outputs[first:])
        slope.direct[end.stage, fact] += error
        slope.direct[EVERY_STAGE, fact] += error


@entry
def add_gradient(
    nets: NDArray[np.void],
    slopes: NDArray[np.void],
    ends: NDArray[np.void],
    outcome: float,
    trace_decay: float,
    scratch: Vector,
) -> float:
    """Add a game's gradient to `slopes`, and return its squared error against the outcome."""
    units, outputs = scratch[:UNITS], scratch[UNITS:]
    target, squared_error = outcome, 0.0
    for index in range(len(ends) - 1, -1, -1):
        chance = chance_of_win(nets[0], ends[index], units, outputs)
        propagate(slopes[0], ends[index], chance - target, units, outputs)
        squared_error += (chance - outcome) ** 2
        target = trace_decay * target + (1 - trace_decay) * chance
    return squared_error
