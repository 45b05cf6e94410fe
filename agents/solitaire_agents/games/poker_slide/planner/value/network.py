"""A hidden layer over the chosen targets, for what a sum of separate entries cannot say.

Each input adds its embedding to the units. Half of the rectified units count for the value and
half against it, so there are no output weights.
"""

import numpy as np

from solitaire_agents.games.poker_slide.planner.value.features import Weights
from solitaire_agents.games.poker_slide.planner.value.workspace import UNITS, Workspace
from solitaire_envs.compiled import add_floats, inlined_kernel
from solitaire_envs.poker_slide.rules import LINES

HALF, QUARTER = UNITS // 2, UNITS // 4
SIGNS = np.repeat(np.array([1, -1], np.float32), HALF)
# The inputs are the lines' roles, then these two, then one for each chosen target.
RESERVES_INPUT, SPARES_INPUT, FIRST_TARGET_INPUT = range(LINES, LINES + 3)


@inlined_kernel
def input_count(workspace: Workspace) -> int:
    return FIRST_TARGET_INPUT + workspace.chosen_count


@inlined_kernel
def network_value(weights: Weights, workspace: Workspace) -> float:
    """Of the workspace's inputs. Its `units` are left as they were before rectifying."""
    units, terms = workspace.units, workspace.terms
    for unit in range(UNITS):
        units[unit] = 0
    for index in range(input_count(workspace)):
        add_floats(units, weights[workspace.inputs[index] :], UNITS)
    for unit in range(HALF):
        terms[unit] = max(units[unit], np.float32(0)) - max(units[HALF + unit], np.float32(0))
    add_floats(terms, terms[QUARTER:], QUARTER)
    total = np.float32(0)
    for unit in range(QUARTER):
        total += terms[unit]
    return float(total)
