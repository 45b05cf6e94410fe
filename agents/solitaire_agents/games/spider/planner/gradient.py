"""What the network learns: how much the formula will still gain, with later deals discounted.

Every game teaches it something, where a win is too rare a signal at four suits.
"""

from typing import Any

from numpy.typing import NDArray

from solitaire_agents.games.spider.planner.network import (
    EVERY_STAGE,
    OUTPUT_OF_UNIT,
    UNITS,
    Network,
    Vector,
    add_to,
    add_up,
    output_of,
    set_outputs,
    units_of,
)
from solitaire_envs.compiled import entry, kernel
from solitaire_envs.game import Record

LARGEST_ERROR = 3.0  # Larger ones count as this much, so that a few lucky games cannot rule.


@kernel
def expected_gain(net: Network, end: Record, units: Vector, outputs: Vector) -> float:
    set_outputs(net, end.stage, outputs)
    return add_up(net, end.stage, end.features, units) + output_of(units, outputs)


@kernel
def propagate(slope: Network, end: Record, error: float, units: Vector, outputs: Vector) -> None:
    """Add one position's gradient. `outputs` is overwritten with the error at each unit."""
    for unit in range(UNITS):
        level = max(units[unit], 0)
        slope.outputs[end.stage, OUTPUT_OF_UNIT[unit]] += error * level
        slope.outputs[EVERY_STAGE, OUTPUT_OF_UNIT[unit]] += error * level
        outputs[unit] *= error * (level > 0)
    for index in range(end.features.count):
        feature = end.features.numbers[index]
        first, count = units_of(end.features.groups[index])
        add_to(slope.inputs[feature, :count], outputs[first:])
        slope.direct[end.stage, feature] += error
        slope.direct[EVERY_STAGE, feature] += error


@entry
def add_gradient(
    nets: NDArray[Any],
    slopes: NDArray[Any],
    ends: NDArray[Any],
    final_formula: float,
    discount: float,
    trace_decay: float,
    scratch: Vector,
) -> None:
    """Add to `slopes` the gradient of one game's squared errors against its λ-returns."""
    units, outputs = scratch[:UNITS], scratch[UNITS:]
    next_formula, later_gain, next_stage = final_formula, 0.0, 0
    for index in range(len(ends) - 1, -1, -1):
        end = ends[index]
        target = (
            next_formula - end.formula + later_gain * (discount if end.stage > next_stage else 1)
        )
        gain = expected_gain(nets[end.kind], end, units, outputs)
        error = min(max(gain - target, -LARGEST_ERROR), LARGEST_ERROR)
        propagate(slopes[end.kind], end, error, units, outputs)
        later_gain = trace_decay * target + (1 - trace_decay) * gain
        next_formula, next_stage = end.formula, end.stage
