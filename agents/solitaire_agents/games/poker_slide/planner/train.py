"""Learn the planner's tables: run this module with `python -m`, and give it `--out DIR`.

With the defaults this makes the shipped tables. The same command resumes an interrupted run, and a
larger `--games` extends a finished one, with the same result as one unbroken run.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from solitaire_agents.games.poker_slide.planner import storage
from solitaire_agents.games.poker_slide.planner.features import WEIGHTS, Weights
from solitaire_agents.games.poker_slide.planner.learning import first_weights, learn
from solitaire_agents.records.printable import printable
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import DEAL_SETS, whole_number

GAMES = 800_000
GAMES_A_CHECKPOINT = 20_000
DEALS_A_SEED = 2**32
FIRST_DEAL, DEALS = DEAL_SETS["train"]
CHECKPOINT = "checkpoint.safetensors"


def _resume(path: Path, seed: int, games: int) -> tuple[Weights, Weights, int]:
    """The weights, how often each has been moved, and the games played so far."""
    if not path.exists():
        return first_weights(), np.zeros(WEIGHTS, np.float32), 0
    arrays, notes = storage.read(path, {"weights": (WEIGHTS,), "visits": (WEIGHTS,)})
    played = notes.get("games", "")
    if notes.get("seed") != str(seed):
        raise InputError(f"{path} is of seed {notes.get('seed')}, not {seed}: use another folder")
    if not played.isdecimal() or int(played) > games:
        raise InputError(f"{path} has played {played} games: ask for at least as many")
    return arrays["weights"], arrays["visits"], int(played)


def train(out: Path, games: int = GAMES, seed: int = 0) -> Path:
    """Learn from `games` training deals in all, and return the path of the tables."""
    games = whole_number("games", games, 1, DEALS_A_SEED)
    seed = whole_number("seed", seed, 0, DEALS // DEALS_A_SEED - 1)
    out.mkdir(parents=True, exist_ok=True)
    weights, visits, played = _resume(out / CHECKPOINT, seed, games)
    while played < games:
        count = min(GAMES_A_CHECKPOINT, games - played)
        scores = learn(weights, visits, FIRST_DEAL + seed * DEALS_A_SEED + played, count)
        played += count
        notes = {"seed": str(seed), "games": str(played)}
        storage.write(out / CHECKPOINT, {"weights": weights, "visits": visits}, notes)
        print(f"{played:,} of {games:,} games: mean score {scores.mean():.1f}", file=sys.stderr)
    tables = out / storage.SHIPPED.name
    storage.write_tables(tables, weights, {"seed": str(seed), "games": str(games)})
    return tables


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}.train", description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="folder of the run")
    parser.add_argument("--games", type=int, default=GAMES, help="in all (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="picks the deals (default: 0)")
    try:
        print(printable(train(**vars(parser.parse_args(arguments)))))
    except (InputError, OSError) as error:
        parser.exit(2, f"train: {printable(error)}\n")


if __name__ == "__main__":
    main()
