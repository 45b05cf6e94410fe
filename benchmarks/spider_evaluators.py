"""Compare evaluators of the Spider planner on the same validation deals, each against the first."""

import time
from pathlib import Path

import numpy as np
import typer
from scipy import stats

from solitaire_agents.games.spider.planner.evaluators import load_evaluator
from solitaire_agents.games.spider.planner.plan import effort_of
from solitaire_agents.games.spider.planner.selfplay import SelfPlay
from solitaire_envs.core.arguments import DEAL_SETS
from solitaire_envs.spider.rules import FOUNDATIONS


def main(evaluators: list[Path], suits: int = 4, games: int = 1000, positions: int = 1000) -> None:
    player, effort = SelfPlay(suits), effort_of(positions)
    first, _ = DEAL_SETS["validation"]
    baseline = None
    for path in evaluators:
        evaluator = load_evaluator(path, suits)
        player.play(first, evaluator, effort)  # Compiles, outside the timing.
        start = time.process_time()
        scores = np.array([player.play(first + game, evaluator, effort) for game in range(games)])
        won = (scores == FOUNDATIONS).astype(float)
        line = f"{path.stem}: {won.mean():.1%} won, {scores.mean():.2f} foundations, "
        line += f"{(time.process_time() - start) / games:.3f} CPU-seconds a game"
        if baseline is None:
            baseline = won
        else:
            low, high = stats.ttest_rel(won, baseline).confidence_interval()
            line += f"; wins {(won - baseline).mean():+.1%} [{low:+.1%}, {high:+.1%}]"
        print(line, flush=True)


if __name__ == "__main__":
    typer.run(main)
