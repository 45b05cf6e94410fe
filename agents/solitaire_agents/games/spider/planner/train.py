"""Train the network by TD(λ) on the ends of its own lines, on training deals.

Run this module with `python -m` and the arguments START OUT, to begin from the evaluator in START.
The same command carries on after a stop, from the last checkpoint and with no memory of games.
"""

import sys
import time
from collections import deque
from pathlib import Path

import numpy as np
import typer
from safetensors.numpy import load_file, save

from solitaire_agents.atomic import write_whole
from solitaire_agents.games.spider.planner.evaluators import (
    Evaluators,
    command_of,
    load_evaluator,
    save_evaluator,
)
from solitaire_agents.games.spider.planner.gradient import add_gradient
from solitaire_agents.games.spider.planner.network import (
    EVERY_STAGE,
    NETWORK,
    POINTS_AN_OUTPUT,
    UNITS,
)
from solitaire_agents.games.spider.planner.plan import effort_of
from solitaire_agents.games.spider.planner.selfplay import SelfPlay, training_deal
from solitaire_envs.errors import InputError
from solitaire_envs.spider.actions import COLUMNS
from solitaire_envs.spider.rules import FOUNDATIONS

GAMES_A_ROUND = 1000
GAMES_A_BATCH = 16
GAMES_BETWEEN_BATCHES = 4
GAMES_REMEMBERED = 25_000
AVERAGED_BATCHES = 1500  # The player uses a running mean of the weights, which is far less noisy.


class Learner:
    """AdamW over the network as one flat vector."""

    def __init__(self, evaluators: Evaluators, seed: int) -> None:
        net = evaluators["nets"][0].copy()
        if not evaluators["trust"].any():
            rng = np.random.default_rng(seed)
            net["inputs"] = rng.normal(0, 0.05, net["inputs"].shape)
            net["outputs"][:, EVERY_STAGE] = rng.normal(0, 0.05, net["outputs"].shape[-1])
        weights = net.view(np.float32)
        self.state = {
            "weights": weights,
            "average": weights.copy(),
            "mean": np.zeros_like(weights),
            "square": np.zeros_like(weights),
            "batches": np.zeros(1, np.int64),
        }
        self.scratch = np.zeros(2 * UNITS, np.float32)

    def learn(
        self,
        games: list[tuple[np.ndarray, float]],
        rate: float,
        decay: float,
        discount: float,
        trace_decay: float,
    ) -> None:
        weights, average, mean, square, batches = (
            self.state[name] for name in ("weights", "average", "mean", "square", "batches")
        )
        slope = np.zeros_like(weights)
        nets, slopes = weights.view(NETWORK), slope.view(NETWORK)
        for ends, final in games:
            add_gradient(nets, slopes, ends, final, discount, trace_decay, self.scratch)
        batches += 1
        count = int(batches[0])
        mean += 0.1 * (slope - mean)
        square += max(0.002, 1 / count) * (slope * slope - square)
        # The constant is large, so that a rare feature moves by its evidence and not a full step.
        weights -= rate * (mean / (np.sqrt(square) + 0.3) + decay * weights)
        average += (weights - average) / min(count / 4 + 1, AVERAGED_BATCHES)


def train(
    start: Path,
    out: Path,
    suits: int = 4,
    rounds: int = 20,
    positions: int = 1000,
    rate: float = 0.001,
    decay: float = 0.15,
    discount: float = 0.75,
    trace_decay: float = 0.5,
    trust: float = 0.7,
    margin: float = 12,
    seed: int = 2,
) -> None:
    """Play and learn for that many rounds of 1,000 games."""
    command = (
        f"train {start.name} --suits {suits} --positions {positions} --rate {rate} "
        f"--decay {decay} --discount {discount} --trace-decay {trace_decay} "
        f"--trust {trust} --margin {margin} --seed {seed}"
    )
    evaluators = load_evaluator(start, suits)
    learner, checkpoint = Learner(evaluators, seed), out.with_suffix(".checkpoint")
    if checkpoint.exists():
        if not command_of(out).startswith(f"{command} --rounds"):
            raise InputError(f"{out} was made by '{command_of(out)}'; write to another file")
        learner.state, evaluators = load_file(checkpoint), load_evaluator(out, suits)
    player, effort = SelfPlay(suits), effort_of(positions)
    memory: deque[tuple[np.ndarray, float]] = deque(maxlen=GAMES_REMEMBERED)
    formula = evaluators["formula"][0]
    won = float(FOUNDATIONS * formula["foundation"] + COLUMNS * formula["empty"]) / POINTS_AN_OUTPUT

    done = int(learner.state["batches"][0]) * GAMES_BETWEEN_BATCHES // GAMES_A_ROUND
    for number in range(done, rounds):
        rng = np.random.default_rng([seed, number])
        wins = 0
        for game in range(GAMES_A_ROUND):
            score = player.play(
                training_deal(seed, number * GAMES_A_ROUND + game), evaluators, effort
            )
            wins += score == FOUNDATIONS
            final = won if score == FOUNDATIONS else float(player.ends["formula"][-1])
            memory.append((player.ends.copy(), final))
            if (game + 1) % GAMES_BETWEEN_BATCHES == 0:
                batch = [memory[index] for index in rng.integers(len(memory), size=GAMES_A_BATCH)]
                learner.learn(batch, rate, decay, discount, trace_decay)
                evaluators["nets"] = learner.state["average"].view(NETWORK)
        # A new network only watches its first round.
        evaluators["trust"], evaluators["margin"] = trust, margin
        save_evaluator(evaluators, out, f"{command} --rounds {number + 1}")
        write_whole(checkpoint, save(learner.state))
        minutes = time.process_time() / 60
        print(f"round {number + 1}: {wins} wins, {minutes:.1f} CPU-minutes", file=sys.stderr)


if __name__ == "__main__":
    typer.run(train)
