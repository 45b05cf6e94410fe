"""Train the evaluator on the planner's own games, on training deals.

Run this module with `python -m`. The same command carries on after a stop, from the last checkpoint
and with no memory of earlier games.
"""

import sys
import time
from collections import deque
from pathlib import Path

import numpy as np
import typer

from solitaire_agents.games.spider.planner.budget import Budget
from solitaire_agents.games.spider.planner.evaluators import (
    first_evaluator,
    load_evaluator,
    save_evaluator,
)
from solitaire_agents.games.spider.planner.learner import Learner, torch
from solitaire_agents.games.spider.planner.plan import Planner
from solitaire_agents.games.spider.planner.selfplay import (
    Game,
    first_training_deal,
    play_and_study,
    training_env,
)
from solitaire_agents.storage.tensor_files import read_tensors, write_tensors
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import positive_number, whole_number
from solitaire_envs.spider.rules import DEALS

GAMES_A_ROUND = 500
GAMES_A_STEP = 8  # One step follows each game.
GAMES_REMEMBERED = 3000  # About 3 GB.
TRACE_DECAY = 0.7
CONTRAST = 8.0  # Differences between ends are about that much less noisy than returns.


def train(
    out: Path,
    suits: int = 4,
    rounds: int = 20,
    positions: int = 1000,
    seed: int = 2,
    start: Path | None = None,
    sure: float = 1,
    handicap: int = 0,
) -> None:
    """Play and learn for that many rounds of 500 games, from nothing or from the file START.

    Nine games in ten stop at a chance of SURE, which leaves the time to those that are in doubt.
    Games begin with up to HANDICAP deals, which gives an easy pack some losses to learn from.
    """
    env, first_deal = training_env(suits), first_training_deal(seed)
    positions = whole_number("positions", positions, 100, 100_000)
    sure = positive_number("sure", sure, 1)
    handicap = whole_number("handicap", handicap, 0, DEALS - 1)
    command = f"train --suits {suits} --positions {positions} --seed {seed}"
    command += "" if sure == 1 else f" --sure {sure:g}"
    command += "" if handicap == 0 else f" --handicap {handicap}"
    command += "" if start is None else f" --start {start.name}"
    evaluators = first_evaluator(suits) if start is None else load_evaluator(start, suits)
    torch.set_num_threads(1)
    learner, checkpoint = Learner(seed, evaluators), out.with_suffix(".checkpoint")
    if checkpoint.exists():
        state, notes = read_tensors(checkpoint)
        if notes.get("command") != command:
            raise InputError(f"{checkpoint} is not of '{command}'; write to another file")
        learner.restore(state)
    budget = Budget(positions, 6 * positions, 25 * positions, after_card=200, after_deal=800)
    planner = Planner(evaluators, budget)
    memory: deque[Game] = deque(maxlen=GAMES_REMEMBERED)

    for number in range(learner.steps // GAMES_A_ROUND, rounds):
        rng, wins = np.random.default_rng([seed, number]), 0.0
        # A new network only watches its first round, and learns from the results alone.
        watches = number == 0 and start is None
        for game in range(number * GAMES_A_ROUND, (number + 1) * GAMES_A_ROUND):
            if not watches:
                evaluators["network"] = learner.average
            # A handicap lasts for ten games, so that each has one played to the end.
            decade, place = divmod(game, 10)
            stop = sure if place else 1
            deals = decade % (handicap + 1)
            memory.append(play_and_study(planner, env, first_deal + game, stop, deals))
            wins += memory[-1][1]
            games = [memory[index] for index in rng.integers(len(memory), size=GAMES_A_STEP)]
            learner.learn(games, *((1.0, 0.0) if watches else (TRACE_DECAY, CONTRAST)))
        evaluators["network"] = learner.average
        save_evaluator(evaluators, out, f"{command} --rounds {number + 1}")
        write_tensors(checkpoint, learner.state(), {"command": command})
        minutes = time.process_time() / 60
        print(f"round {number + 1}: {wins:.0f} wins, {minutes:.1f} CPU-minutes", file=sys.stderr)


if __name__ == "__main__":
    typer.run(train)
