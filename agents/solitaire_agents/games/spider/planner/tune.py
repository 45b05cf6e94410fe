"""Fit the formula to the network, so that a search meets sooner the ends that the network likes.

Run this module with `python -m`. The network's values stay as they are, unless a column has more
pieces than the features count.
"""

import sys
from pathlib import Path

import numpy as np
import typer
from numpy.typing import NDArray
from scipy.special import logit

from solitaire_agents.games.spider.planner import features
from solitaire_agents.games.spider.planner.actions import PLAN
from solitaire_agents.games.spider.planner.budget import Budget
from solitaire_agents.games.spider.planner.evaluators import (
    Evaluators,
    load_evaluator,
    save_evaluator,
)
from solitaire_agents.games.spider.planner.formula import Formula
from solitaire_agents.games.spider.planner.network import FORMULA_POINTS
from solitaire_agents.games.spider.planner.plan import Planner
from solitaire_agents.games.spider.planner.selfplay import (
    first_training_deal,
    play_plan,
    training_env,
)
from solitaire_envs.cards import KING
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.for_agents import whole_number
from solitaire_envs.game import Array
from solitaire_envs.spider import CARDS

Vector = NDArray[np.float64]

# How far a trial moves each weight. `taker` stays, because no feature could make up for it.
SPREADS = {
    "link": 0.7,
    "long_run": 0.05,
    "off_suit": 0.7,
    "disorder": 0.7,
    "king_on_cards": 1.5,
    "face_down": 0.8,
    "any_face_down": 1.5,
    "pieces": 2.0,
    "empty": 3.0,
    "foundation": 4.0,
    "turning": 1.5,
    "one_novel": 5.0,
    "two_novel": 2.0,
    "novel_margin": 0.7,
    "held_empty": 2.5,
}
GAMES, TRIALS_A_STEP, SEARCHES_A_TRIAL, POSITIONS_A_SEARCH = 200, 32, 8, 600
RATE = 1.2  # In spreads.
MARGIN = 18  # Wider than in training, where it costs more time than it gains.
SURE = 0.999  # Beyond this chance, a better end counts for nothing.


def worth_of_features(formula: Formula) -> Vector:
    """What each feature adds to the formula's value of a position: `column_worth`, term by term."""
    worth, links = np.zeros(features.FEATURES), np.arange(KING) - 1
    worth[features.RUN_LENGTH] = formula["link"] * links + formula["long_run"] * links**2
    worth[features.OFF_SUIT] = formula["off_suit"]
    worth[features.DISORDER] = formula["disorder"]
    worth[features.KING_AT[:-1]] = formula["king_on_cards"]
    hidden = np.arange(len(features.TURNING_OVER))
    face_down = formula["face_down"] * hidden + formula["any_face_down"] * (hidden > 0)
    worth[features.SHAPE], worth[features.TURNING_OVER] = face_down[:, None, None], face_down
    worth[features.PIECES] = formula["pieces"] * np.sqrt(np.arange(len(features.PIECES)))
    worth[features.EMPTY[0]] = formula["empty"]
    worth[features.FOUNDATION[0]] = formula["foundation"]
    worth[features.TURNING[0]] = formula["turning"]
    return worth


def with_formula_moved(evaluators: Evaluators, shifts: Vector) -> Evaluators:
    """By that many spreads. The network reads the formula, so its direct weights undo the move."""
    moved = evaluators.copy()
    for (name, spread), shift in zip(SPREADS.items(), shifts, strict=True):
        moved["formula"][name] += spread * shift
    change = worth_of_features(moved["formula"][0]) - worth_of_features(evaluators["formula"][0])
    network = moved["network"][0]
    network["direct"] -= np.outer(change, network["formula_weights"]) / FORMULA_POINTS
    return moved


def positions_met(planner: Planner, env: SolitaireEnv, deals: range) -> tuple[Array, Vector]:
    """Each position for which the planner made a plan, and its chance there."""
    positions, chances = [], []
    for deal in deals:
        observation, _ = env.reset(options={"deal": deal})
        plans, over = np.zeros(1, PLAN), False
        while not over:
            positions.append(observation.view(CARDS.dtype)[0])
            planner.read(positions[-1])
            planner.make_plan(plans)
            chances.append(planner.chance)
            observation, over, _ = play_plan(env, plans[0])
    return np.array(positions), np.array(chances)


def log_odds_found(planner: Planner, evaluators: Evaluators, positions: Array) -> float:
    """The sum over a small search of each position."""
    planner.evaluators, no_plan, chances = evaluators, np.zeros(1, PLAN)[0], []
    for position in positions:
        planner.read(position)
        planner.search_real(no_plan, POSITIONS_A_SEARCH)
        chances.append(planner.chance)
    return float(logit(np.clip(chances, 1 - SURE, SURE)).sum())


def tune(start: Path, out: Path, suits: int = 4, steps: int = 200, seed: int = 4) -> None:
    """Write START with a tuned formula to OUT, by that many steps of an evolution strategy."""
    env, first_deal = training_env(suits), first_training_deal(seed)
    steps = whole_number("steps", steps, 1, 100_000)
    evaluators, rng = load_evaluator(start, suits), np.random.default_rng(seed)
    evaluators["margin"] = MARGIN
    planner = Planner(evaluators, Budget(*[POSITIONS_A_SEARCH] * 5))
    positions, chances = positions_met(planner, env, range(first_deal, first_deal + GAMES))
    doubts = chances * (1 - chances)

    path = [np.zeros(len(SPREADS))]
    for _ in range(steps):
        trials, gains = rng.normal(size=(TRIALS_A_STEP, len(SPREADS))), []
        for trial in trials:
            some = rng.choice(positions, SEARCHES_A_TRIAL, p=doubts / doubts.sum())
            up, down = (with_formula_moved(evaluators, path[-1] + way) for way in (trial, -trial))
            gains.append(log_odds_found(planner, up, some) - log_odds_found(planner, down, some))
        slope = np.array(gains) @ trials / TRIALS_A_STEP
        path.append(path[-1] + RATE * slope / (np.std(gains) or 1))
    # Single steps are noisy.
    tuned = with_formula_moved(evaluators, np.mean(path[len(path) // 2 :], axis=0))
    command = f"tune {start.name} --suits {suits} --steps {steps} --seed {seed}"
    save_evaluator(tuned, out, command)
    for name in SPREADS:
        print(f"{name} {tuned['formula'][name][0]:.2f}", file=sys.stderr)


if __name__ == "__main__":
    typer.run(tune)
