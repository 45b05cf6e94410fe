"""From the value network's chances to the planner's real chances.

The network learns from games without expectimax, so it values a weaker player than the planner.
"""

import json
from pathlib import Path

import numpy as np

from solitaire_agents.games.spider.planner.expectimax import Chances
from solitaire_agents.games.spider.planner.value.features import STAGES
from solitaire_agents.storage.atomic import write_whole
from solitaire_agents.storage.tensor_files import digest_of
from solitaire_envs.errors import InputError
from solitaire_envs.game import Array

Calibration = Array  # For each number of deals left, an intercept and a slope on the log-odds.
IDENTITY = np.tile([0.0, 1.0], (STAGES, 1))
SUFFIX = ".calibration.json"


def calibrated(calibration: Calibration, deals_left: int, chances: Chances) -> Chances:
    """A game that the search has proved won or lost stays so."""
    intercept, slope = calibration[deals_left]
    won = np.exp(intercept) * chances**slope  # The same line in log-odds, with no infinities.
    return won / (won + (1 - chances) ** slope)


def save_calibration(calibration: Calibration, weights: Path) -> None:
    fields = {"weights": digest_of(weights), "by_deals_left": calibration.round(3).tolist()}
    write_whole(weights.with_suffix(SUFFIX), f"{json.dumps(fields)}\n".encode())


def load_calibration(weights: Path) -> Calibration:
    """The one beside a weights file. Weights without one keep the network's own chances."""
    path = weights.with_suffix(SUFFIX)
    if not path.exists():
        return IDENTITY
    try:
        fields = json.loads(path.read_bytes())
        if fields["weights"] == digest_of(weights):
            return np.array(fields["by_deals_left"], float).reshape(IDENTITY.shape)
    except (ValueError, KeyError, TypeError):
        pass
    raise InputError(f"{path} is not a calibration of {weights}; fit it again, or delete it")
