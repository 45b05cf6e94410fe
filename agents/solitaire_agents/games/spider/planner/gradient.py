"""What the network learns: the chance of a win, and how it differs between one search's ends.

The best end's chance is learned from the game's λ-return. That alone is too noisy to tell close
ends apart, so their differences are learned from searches after equal cards, where luck cancels.
Both targets are evaluated afresh at each step, so that what is learned soon reaches earlier moves.
"""

import numpy as np

from solitaire_agents.games.spider.planner.features import WHOLE, feature_at
from solitaire_agents.games.spider.planner.network import (
    FORMULA_POINTS,
    GROUP_UNITS,
    OUTPUT_OF_UNIT,
    SUMS,
    UNITS,
    WHOLE_UNITS,
    Network,
    add_up,
    chance_of,
    first_unit,
    log_odds_of,
    set_outputs,
)
from solitaire_agents.games.spider.planner.selfplay import LOST, SIBLINGS, WON, Decision
from solitaire_envs.compiled import add_floats, entry, kernel
from solitaire_envs.game import Array, Record, record

FORWARD_PASS = record(
    ("sums", np.float32, (SUMS,)),
    ("outputs", np.float32, (UNITS,)),
    ("terms", np.float32, (UNITS,)),
    ("chance", np.float64),
    ("miss", np.float64),  # Against the mean chance after the drawn cards.
)


@kernel
def forward(network: Network, example: Record, kept: Record) -> None:
    add_up(network, example.features, kept.sums)
    set_outputs(network, example.head, kept.outputs)
    formula = example.formula
    odds = log_odds_of(network, example.head, formula, kept.sums, kept.outputs, kept.terms)
    kept.chance = chance_of(odds)


@kernel
def backward(slope: Network, example: Record, kept: Record, error: np.float32) -> None:
    """Add the gradient of one example's log-odds, times `error`."""
    head, errors = np.uint8(example.head), kept.terms
    slope.formula_weights[head] += error * example.formula / FORMULA_POINTS
    for unit in range(UNITS):
        level = max(kept.sums[unit], np.float32(0))
        slope.outputs[head, OUTPUT_OF_UNIT[unit]] += error * level
        errors[unit] = error * kept.outputs[unit] * (level > 0)
    for index in range(example.features.count):
        group, feature = feature_at(example.features, index)
        if group == WHOLE:
            add_floats(slope.inputs[feature], errors, WHOLE_UNITS)
        else:
            add_floats(slope.inputs[feature], errors[first_unit(group) :], GROUP_UNITS)
        slope.direct[feature, head] += error


@kernel
def mean_chance(network: Network, examples: Array, scratch: Record) -> float:
    total = 0.0
    for example in examples:
        if example.head in (LOST, WON):
            total += example.head == WON
        else:
            forward(network, example, scratch)
            total += scratch.chance
    return total / len(examples)


@entry
def add_gradient(
    networks: Array,
    slopes: Array,
    decision: Decision,
    target: float,
    contrast: float,
    passes: Array,
) -> float:
    """Add one decision's gradient to `slopes`, and return its best end's chance.

    `target` is that end's return, and `contrast` the weight of the differences against it.
    """
    network, draws = networks[0], decision.shape[1] - 1
    total = weights = 0.0
    for row in range(len(decision)):
        kept, weight = passes[row], decision[row, 0].weight
        outcome = mean_chance(network, decision[row, 1:], kept) if len(decision) > 1 else 0.0
        forward(network, decision[row, 0], kept)
        kept.miss = kept.chance - outcome
        total, weights = total + weight * kept.miss, weights + weight
    for row in range(len(decision)):
        end, kept = decision[row, 0], passes[row]
        error = kept.chance - target if row == 0 else 0.0
        if len(decision) > 1:
            error += contrast * np.sqrt(draws) * end.weight * (kept.miss - total / weights)
        backward(slopes[0], end, kept, np.float32(error))
    return passes[0].chance


def forward_passes() -> Array:
    return np.zeros(SIBLINGS, FORWARD_PASS)
