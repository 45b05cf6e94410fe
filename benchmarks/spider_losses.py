"""Why a record's Spider games were lost: the solver finds the move after which no win was left.

    solitaire eval Spider-1Suit-v0 --agent planner --deals validation --out games.jsonl
    python benchmarks/spider_losses.py games.jsonl

The solver sees the hidden cards, so that move may have been a fair bet. Where it runs out of
effort, the position counts as lost.
"""

import bisect
import itertools
from collections import Counter
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import typer
from numpy.typing import NDArray

from solitaire_agents import make, records
from solitaire_envs.cards import FACE_DOWN, NO_CARD
from solitaire_envs.spider import OPEN_CARDS
from solitaire_envs.spider.actions import DEAL, FIRST_SPLIT, RESIGN, move_of

Observation = NDArray[np.int8]


def cause_of(observation: Observation, action: int) -> str:
    """What kind of action lost a game that could be won from the observation."""
    seen = OPEN_CARDS.split(observation)
    if action == RESIGN:
        return "resigned too early"
    if action == DEAL:
        return "the last deal" if seen["deals_left"] == 1 else "an earlier deal"
    if seen["deals_left"] == 0 and not (seen["columns"] == FACE_DOWN).any():
        return "the search missed a line, with no card hidden"
    when = "before the last deal" if seen["deals_left"] else "after the last deal"
    fills = action >= FIRST_SPLIT or seen["columns"][move_of(action)[1], 0] == NO_CARD
    return f"{'a column filled' if fills else 'another move'} {when}"


def cause_of_loss(env: gym.Env[Any, Any], solver: Any, game: records.GameRecord) -> str:
    if game.end == "truncated":
        return "the step limit"
    observations = [env.reset(options=game.options)[0]]
    observations += [env.step(action)[0] for action in game.actions[:-1]]

    def is_lost(step: int) -> bool:
        env.reset(options=game.options)
        for action in game.actions[:step] + solver.solve(observations[step]).actions:
            info = env.step(action)[-1]
        return not info["is_success"]

    # A position that leads to a win can itself be won, so the lost ones come last.
    last_hope = bisect.bisect_left(range(len(observations)), True, key=is_lost) - 1
    if last_hope < 0:
        return "no win found from the start"
    return cause_of(observations[last_hope], game.actions[last_hope])


def main(record: Path, losses: int = 100, effort: float = 0.01) -> None:
    """Sort the record's first losses by cause, with the solver at that effort."""
    env_id = records.read_header(record).env_id
    env = gym.make(env_id, obs_type="cards", open_cards=True).unwrapped
    solver = make("solver", env_id, effort=effort)
    lost = itertools.islice((game for game in records.read_games(record) if not game.won), losses)
    for cause, count in Counter(cause_of_loss(env, solver, game) for game in lost).most_common():
        print(f"{count:4} {cause}")


if __name__ == "__main__":
    typer.run(main)
