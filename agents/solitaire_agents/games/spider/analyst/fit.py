"""Fits the calibration to the planner's own games.

python -m solitaire_agents.games.spider.analyst.fit RECORD
"""

from pathlib import Path

import numpy as np
import scipy
from scipy.special import expit, logit

from solitaire_agents.console.script import run_script
from solitaire_agents.games.spider.analyst.analyst import SpiderAnalyst
from solitaire_agents.games.spider.analyst.calibration import (
    IDENTITY,
    Calibration,
    calibrated,
    save_calibration,
)
from solitaire_agents.games.spider.analyst.outcomes import Outcomes
from solitaire_agents.games.spider.planner.value.weights import chosen_weights
from solitaire_agents.records import read_header
from solitaire_agents.records.coverage import set_of
from solitaire_agents.records.positions import positions_of
from solitaire_agents.records.referee import verified_games
from solitaire_envs.cards import suit_count
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import load_game

# For each time that cards showed: what might have, and the real cards' chance. Then the result.
Game = tuple[list[tuple[Outcomes, float]], bool]

EFFORT = 0.25
ROUNDS = 3  # The targets depend on the calibration, and settle at once.
SMOOTHING = 20  # The penalty for a squared difference between neighbouring stages.


def games_of(record: Path, analyst: SpiderAnalyst) -> list[Game]:
    header, games = read_header(record), []
    for place, game in verified_games(record):
        if game.deal is None or set_of(game.deal) != "train":
            raise InputError(f"{place} is not on a training deal")
        seen = positions_of(header, game).observations
        shown = map(analyst.outcomes, seen, game.actions, seen[1:])
        games.append(([step for step in shown if step is not None], game.won))
    return games


def targets_of(games: list[Game], calibration: Calibration) -> list[tuple[int, float, float]]:
    """The deals left and the chance after each new card, with the result less the luck to come."""
    rows = []
    for steps, won in games:
        target = float(won)
        for outcomes, real in reversed(steps):
            if 0 < real < 1:
                rows.append((outcomes.deals_left, real, target))
            values = calibrated(calibration, outcomes.deals_left, np.append(outcomes.chances, real))
            target -= values[-1] - outcomes.odds @ values[:-1]
    return rows


def regression(rows: list[tuple[int, float, float]]) -> Calibration:
    """Logistic, with an intercept and a slope for each stage."""
    stages, chances, targets = map(np.array, zip(*rows, strict=True))

    def loss(numbers: Calibration) -> float:
        calibration = numbers.reshape(IDENTITY.shape)
        log_odds = calibration[stages, 0] + calibration[stages, 1] * logit(chances)
        # Squared, since a target may lie outside 0 to 1, where the cross-entropy has no minimum.
        errors = ((expit(log_odds) - targets) ** 2).sum()
        return errors + SMOOTHING * errors / len(rows) * (np.diff(calibration, axis=0) ** 2).sum()

    return scipy.optimize.minimize(loss, IDENTITY.ravel()).x.reshape(IDENTITY.shape)


def fit(record: Path) -> None:
    """Calibrate the weights that played RECORD, a record of the planner on training deals.

    The calibration is written beside the weights, as NAME.calibration.json.
    """
    header = read_header(record)
    if header.agent != "planner" or not header.env_id.startswith("Spider"):
        raise InputError(f"{record} is not a record of the Spider planner")
    file = header.agent_kwargs.get("weights")
    games, calibration = games_of(record, SpiderAnalyst(header.env_id, EFFORT, file)), IDENTITY
    for _ in range(ROUNDS):
        calibration = regression(targets_of(games, calibration))
    suits = suit_count(load_game(header.env_id).pack)
    save_calibration(calibration, chosen_weights(suits, file))


if __name__ == "__main__":
    run_script(fit)
