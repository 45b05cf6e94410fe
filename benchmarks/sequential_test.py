"""Whether a change to a planner wins more, by a sequential test on luck-adjusted validation deals.

    python benchmarks/sequential_test.py Spider-4Suit-v0 --set weights=runs/new/4-suit.safetensors
    python benchmarks/sequential_test.py Spider-4Suit-v0 --base ../checkout-before-the-change

Both sides play the same deals, each in a process of its own, until the generalised sequential
probability ratio test decides between no gain and a gain of `--gain`. Each side's games are kept
in the folder under a hash of its code and settings, so a stopped test carries on, and later tests
reuse the base's games. The exit status is 0 only if the change is accepted.
"""

import contextlib
import json
import math
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from solitaire_agents.cli.options import parse_settings
from solitaire_agents.registry.analysts import scale_of

CHECKOUT = Path(__file__).resolve().parents[1]
ERROR_RATE = 0.05  # Of each kind.
BOUND = math.log((1 - ERROR_RATE) / ERROR_RATE)
MIN_GAMES = 100  # Fewer can miss the rare games that make most of the variance.
GAINS = {"win": 0.02, "score": 3.0}

# Prints a line for each validation deal in turn: the result, the luck and the CPU-seconds of play.
PLAYER = """
import hashlib, itertools, json, sys, tempfile
from pathlib import Path
from solitaire_agents import evaluate, make, records
from solitaire_agents.analysis.games import Reviewer, result_of
from solitaire_agents.evaluation.fingerprint import package_digest
from solitaire_agents.registry.analysts import scale_of
from solitaire_agents.storage.atomic import write_whole
from solitaire_envs.for_agents import DEAL_SETS

env_id, keywords, folder = json.loads(sys.argv[1])
agent, scale = make("planner", env_id, **keywords), scale_of(env_id)
name = repr((package_digest(), getattr(agent, "digest", None), sorted(keywords.items())))
kept = Path(folder, f"{env_id}-{hashlib.sha256(name.encode()).hexdigest()[:12]}.json")
rows = json.loads(kept.read_text()) if kept.exists() else []
for number in itertools.count():
    if number == len(rows):
        with tempfile.TemporaryDirectory() as scratch:
            out, deal = Path(scratch, "game.jsonl"), DEAL_SETS["validation"][0] + number
            seconds = evaluate(agent, env_id, 1, first_deal=deal, out=out).cpu_seconds
            header, game = records.read_header(out), records.find_game(out)
        luck = Reviewer(header, scale.review_effort).luck(game)
        rows.append([result_of(scale, game), luck, seconds])
        write_whole(kept, json.dumps(rows).encode())
    print(json.dumps(rows[number]), flush=True)
"""


@contextlib.contextmanager
def games_of(checkout: Path, *arguments: Any) -> Iterator[Iterator[list[float]]]:
    if not (checkout / "agents" / "solitaire_agents").is_dir():
        raise typer.BadParameter(f"{checkout} is not a checkout")
    packages = os.pathsep.join(map(str, [checkout.resolve(), checkout.resolve() / "agents"]))
    # Python would look in the current folder first, which may be the other checkout.
    command = [sys.executable, "-c", f"import sys; del sys.path[0]{PLAYER}", json.dumps(arguments)]
    variables = os.environ | {"PYTHONPATH": packages}
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            yield map(json.loads, process.stdout)
        finally:
            process.kill()


def log_likelihood_ratio(gaps: np.ndarray, gain: float) -> float:
    """Of a mean of `gain` against one of 0, for normal gaps with the sample's variance."""
    return len(gaps) * gain * (gaps.mean() - gain / 2) / max(gaps.var(), 1e-12)


def main(
    env_id: str,
    settings: Annotated[list[str] | None, typer.Option("--set", help="NAME=VALUE")] = None,
    base: Annotated[Path, typer.Option(help="The checkout to beat.")] = CHECKOUT,
    base_set: Annotated[list[str] | None, typer.Option(help="NAME=VALUE")] = None,
    gain: Annotated[float | None, typer.Option(help="0.02 in wins, or 3 points.")] = None,
    max_games: int = 5000,
    folder: Path = Path("runs/sequential"),
) -> None:
    gain = GAINS[scale_of(env_id).measure] if gain is None else gain
    rows, verdict = [], "Undecided"
    with (
        games_of(CHECKOUT, env_id, parse_settings(settings), str(folder)) as changed,
        games_of(base, env_id, parse_settings(base_set), str(folder)) as unchanged,
    ):
        while len(rows) < max_games and verdict == "Undecided":
            if (pair := next(zip(changed, unchanged, strict=False), None)) is None:
                sys.exit("A player has failed.")
            rows.append(pair)
            results, lucks, seconds = np.transpose(rows)  # Each by side and game.
            gaps = np.subtract(*(results - lucks))
            ratio = log_likelihood_ratio(gaps, gain)
            if len(rows) >= MIN_GAMES and abs(ratio) >= BOUND:
                verdict = "Accepted" if ratio > 0 else "Rejected"
            if len(rows) % 20 == 0:
                print(f"{len(rows)} games: ratio {ratio:+.2f} of ±{BOUND:.2f}", file=sys.stderr)
    print(f"{verdict} after {len(rows)} games, at a log-likelihood ratio of {ratio:+.2f}.")
    print(f"Gain less luck: {gaps.mean():+.4g} ± {gaps.std() / math.sqrt(len(gaps)):.2g} (1 s.e.)")
    for name, result, time in zip(("Change", "Base"), results, seconds, strict=True):
        print(f"{name}: {result.mean():.4g}, in {time.mean():.2f} CPU-seconds a game")
    sys.exit(verdict != "Accepted")


if __name__ == "__main__":
    typer.run(main)
