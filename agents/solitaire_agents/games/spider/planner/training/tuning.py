"""Fits the heuristic to the network, so that a search meets the network's best leaves sooner."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from solitaire_agents.games.spider.planner.config import Config
from solitaire_agents.games.spider.planner.plan import Plan
from solitaire_agents.games.spider.planner.planner import Planner
from solitaire_agents.games.spider.planner.training.selfplay import SelfPlay
from solitaire_agents.games.spider.planner.value import features
from solitaire_agents.games.spider.planner.value.network import HEURISTIC_SCALE
from solitaire_agents.games.spider.planner.value.weights import Weights
from solitaire_agents.games.spider.search.heuristic import Heuristic
from solitaire_envs.cards import KING
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.game import Array

Vector = NDArray[np.float64]

# Each weight's rough value, with which a new network trains, and how far a trial moves it.
HEURISTIC = {
    "link": (2.5, 0.7),
    "long_run": (0.18, 0.05),
    "off_suit": (-2.0, 0.7),
    "disorder": (0.0, 0.7),
    "king_on_cards": (-0.8, 1.5),
    "face_down": (-1.0, 0.8),
    "any_face_down": (-2.0, 1.5),
    "pieces": (-2.5, 2.0),
    "empty": (7.0, 3.0),
    "foundation": (62.0, 4.0),
    "reveal": (3.0, 1.5),
    "landing_rank": (1.0, 0.0),  # It stays, because no feature could make up for a change.
    "one_novel": (17.0, 5.0),
    "two_novel": (4.0, 2.0),
    "novel_margin": (1.0, 0.7),
    "held_empty": (-4.0, 2.5),
    "per_move": (0.0, 0.15),
    "log_odds": (33.0, 4.0),
    "trust": (0.0, 0.15),  # A network that has only begun to learn is no guide.
}
NODES = 4000
CONFIG = Config(NODES, NODES, card_candidates=1, deal_candidates=1, last_chance_nodes=NODES)
TRIALS_PER_STEP, SEARCHES_PER_TRIAL = 32, 4
RATE = 0.6  # In the distances that a trial moves.
MAX_CHANCE = 0.999  # Beyond this, a better leaf counts for nothing.


def untuned_weights() -> Weights:
    """The rough heuristic, and a network that only repeats it."""
    weights = Weights.zeros()[0]
    for name, (value, _) in HEURISTIC.items():
        weights["heuristic"][name] = value
    weights["network"]["heuristic_weights"] = 1
    return weights


def points_by_feature(heuristic: Heuristic) -> Vector:
    """What each feature adds to the heuristic's value: `column_value`, term by term."""
    points, links = np.zeros(features.FEATURES), np.arange(KING) - 1
    points[features.RUN_LENGTH] = heuristic["link"] * links + heuristic["long_run"] * links**2
    points[features.OFF_SUIT] = heuristic["off_suit"]
    points[features.DISORDER] = heuristic["disorder"]
    points[features.KING_AT[:-1]] = heuristic["king_on_cards"]
    hidden = np.arange(len(features.REVEAL_OVER))
    face_down = heuristic["face_down"] * hidden + heuristic["any_face_down"] * (hidden > 0)
    points[features.SHAPE], points[features.REVEAL_OVER] = face_down[:, None, None], face_down
    points[features.PIECES] = heuristic["pieces"] * np.sqrt(np.arange(len(features.PIECES)))
    points[features.EMPTY[0]] = heuristic["empty"]
    points[features.FOUNDATION[0]] = heuristic["foundation"]
    points[features.REVEAL[0]] = heuristic["reveal"]
    return points


def with_heuristic_moved(weights: Weights, shifts: Vector) -> Weights:
    """The network reads the heuristic, so its linear weights undo the move.

    That keeps its values, unless a column has more pieces than the features count.
    """
    moved = np.array([weights])[0]
    for (name, (_, distance)), shift in zip(HEURISTIC.items(), shifts, strict=True):
        moved["heuristic"][name] += distance * shift
    change = points_by_feature(moved["heuristic"]) - points_by_feature(weights["heuristic"])
    network = moved["network"]
    network["linear"] -= np.outer(change, network["heuristic_weights"]) / HEURISTIC_SCALE
    return moved


def positions_met(planner: Planner, env: SolitaireEnv, deals: range) -> tuple[Array, Vector]:
    """Each position for which the planner made a plan, and its chance there."""
    positions, chances = [], []
    for deal in deals:
        for seen in (game := SelfPlay(planner, env, deal)):
            planner.make_plan(game.plans, planner.config)
            positions.append(seen)
            chances.append(planner.chance)
    return np.array(positions), np.array(chances)


def log_odds_found(planner: Planner, weights: Weights, positions: Array) -> float:
    """The sum over a small search of each position."""
    planner.use(weights)
    no_plan, chances = Plan.zeros()[0], []
    for seen in positions:
        planner.read(seen)
        planner.search_real(no_plan, NODES)
        chances.append(planner.chance)
    return float(logit(np.clip(chances, 1 - MAX_CHANCE, MAX_CHANCE)).sum())


def tuned(weights: Weights, suits: int, env: SolitaireEnv, deals: range, steps: int) -> Weights:
    """By so many steps of an evolution strategy, on the uncertain positions of these deals."""
    planner, rng = Planner(suits, weights, CONFIG), np.random.default_rng(deals[0])
    positions, chances = positions_met(planner, env, deals)
    uncertainty = chances * (1 - chances)
    path = [np.zeros(len(HEURISTIC))]
    for _ in range(steps):
        trials, gains = rng.normal(size=(TRIALS_PER_STEP, len(HEURISTIC))), []
        for trial in trials:
            some = rng.choice(positions, SEARCHES_PER_TRIAL, p=uncertainty / uncertainty.sum())
            up, down = (with_heuristic_moved(weights, path[-1] + way) for way in (trial, -trial))
            gains.append(log_odds_found(planner, up, some) - log_odds_found(planner, down, some))
        gradient = np.array(gains) @ trials / TRIALS_PER_STEP
        path.append(path[-1] + RATE * gradient / (np.std(gains) or 1))
    # Steps are noisy, so it ends at the mean of the later ones.
    return with_heuristic_moved(weights, np.mean(path[len(path) // 2 :], axis=0))
