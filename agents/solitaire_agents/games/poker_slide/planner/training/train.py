"""The training loop, with its checkpoints."""

import sys
from pathlib import Path

import numpy as np

from solitaire_agents.games.poker_slide.planner.training.learning import first_weights, learn
from solitaire_agents.games.poker_slide.planner.value.features import WEIGHTS, Weights
from solitaire_agents.games.poker_slide.planner.value.weights import (
    SHIPPED,
    read_arrays,
    write_arrays,
    write_tables,
)
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import DEAL_SETS, whole_number

GAMES = 4_000_000
GAMES_PER_CHECKPOINT = 20_000
DEALS_PER_SEED = 2**32
FIRST_DEAL, DEALS = DEAL_SETS["train"]
CHECKPOINT = "checkpoint.safetensors"


def _resume(path: Path, seed: int, games: int) -> tuple[Weights, Weights, int]:
    """The weights, how often each has been moved, and the games played so far."""
    if not path.exists():
        return first_weights(seed), np.zeros(WEIGHTS, np.float32), 0
    arrays, metadata = read_arrays(path, {"weights": (WEIGHTS,), "visits": (WEIGHTS,)})
    played = metadata.get("games", "")
    if metadata.get("seed") != str(seed):
        raise InputError(
            f"{path} is of seed {metadata.get('seed')}, not {seed}: use another folder"
        )
    if not played.isdecimal() or int(played) > games:
        raise InputError(f"{path} has played {played} games: ask for at least as many")
    return arrays["weights"], arrays["visits"], int(played)


def train(folder: Path, games: int = GAMES, seed: int = 0) -> Path:
    """Write the planner's tables to FOLDER. With the defaults, they are the shipped ones.

    Run again, a stopped command carries on, and more GAMES extend a finished one.
    """
    games = whole_number("games", games, 1, DEALS_PER_SEED)
    seed = whole_number("seed", seed, 0, DEALS // DEALS_PER_SEED - 1)
    folder.mkdir(parents=True, exist_ok=True)
    weights, visits, played = _resume(folder / CHECKPOINT, seed, games)
    while played < games:
        count = min(GAMES_PER_CHECKPOINT, games - played)
        scores = learn(weights, visits, FIRST_DEAL + seed * DEALS_PER_SEED + played, count)
        played += count
        metadata = {"seed": str(seed), "games": str(played)}
        write_arrays(folder / CHECKPOINT, {"weights": weights, "visits": visits}, metadata)
        print(f"{played:,} of {games:,} games: mean score {scores.mean():.1f}", file=sys.stderr)
    tables = folder / SHIPPED.name
    write_tables(tables, weights, {"seed": str(seed), "games": str(games)})
    return tables
