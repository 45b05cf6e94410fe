"""Tune the formula by CMA-ES on training deals: run this module with `python -m`.

Each generation's scores are kept beside the output, so the same command carries on after a stop.
"""

import json
import sys
from pathlib import Path

import numpy as np
import typer

from solitaire_agents.atomic import write_whole
from solitaire_agents.games.spider.planner.evaluators import (
    Evaluators,
    first_evaluator,
    save_evaluator,
)
from solitaire_agents.games.spider.planner.formula import FIRST_GUESS
from solitaire_agents.games.spider.planner.plan import effort_of
from solitaire_agents.games.spider.planner.selfplay import SelfPlay, training_deal
from solitaire_envs.core.extras import needs_extra

with needs_extra("dev"):
    import cma

START = np.array(list(FIRST_GUESS.values()))
# CMA-ES searches in these units.
STEPS = np.array([0.3 * abs(weight) + 0.6 * (abs(weight) > 0.2) for weight in START])
STEPS[list(FIRST_GUESS).index("foundation")] = 5
POPULATION = 24


def evaluator_at(point: np.ndarray, suits: int) -> Evaluators:
    evaluators = first_evaluator(suits)
    evaluators["formula"] = tuple(START + STEPS * point)
    return evaluators


def tune(
    out: Path,
    suits: int = 4,
    generations: int = 16,
    games: int = 50,
    positions: int = 1000,
    seed: int = 1,
) -> None:
    """Maximise mean foundations. All candidates of a generation play the same deals."""
    settings = f"--suits {suits} --games {games} --positions {positions} --seed {seed}"
    log = out.with_suffix(".json")
    kept = json.loads(log.read_text()) if log.exists() else {}
    scores = kept.setdefault(settings, [])
    player, effort = SelfPlay(suits), effort_of(positions)
    options = {"popsize": POPULATION, "seed": seed, "verbose": -9, "CMA_diagonal": True}
    strategy = cma.CMAEvolutionStrategy(np.zeros(len(START)), 1.0, options | {"CMA_cmean": 0.6})
    for generation in range(generations):
        points = strategy.ask()
        if generation == len(scores):
            deals = [training_deal(seed, generation * games + game) for game in range(games)]
            evaluators = [evaluator_at(point, suits) for point in points]
            scores.append([np.mean([player.play(d, j, effort) for d in deals]) for j in evaluators])
        strategy.tell(points, [-score for score in scores[generation]])
        command = f"tune {settings} --generations {generation + 1}"
        save_evaluator(evaluator_at(strategy.mean, suits), out, command)
        write_whole(log, json.dumps(kept).encode())
        print(f"{generation + 1}: {np.mean(scores[generation]):.2f} foundations", file=sys.stderr)


if __name__ == "__main__":
    typer.run(tune)
