"""Evaluation at scale, through the command: the same records however they are made, in flat memory.

Run it with `python benchmarks/scale.py`, on Linux or macOS, with the `ray` extra. Exit status 1
means that a check failed.
"""

import argparse
import filecmp
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from local_ray import local_cluster

SOLITAIRE = [sys.executable, "-m", "solitaire_agents.cli"]
MAX_GROWTH = 1.05
BYTES_PER_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024

Check = tuple[bool, str]


def start(
    env_id: str, games: int, out: Path, *options: str, env: dict[str, str] | None = None
) -> "subprocess.Popen[bytes]":
    arguments = ["eval", env_id, "--agent=greedy", f"--games={games}", f"--out={out}", "--json"]
    return subprocess.Popen([*SOLITAIRE, *arguments, *options], stdout=subprocess.PIPE, env=env)


def finish(process: "subprocess.Popen[bytes]") -> dict[str, Any]:
    """The evaluation's result, with its peak memory."""
    assert process.stdout is not None
    with process.stdout:
        output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return json.loads(output) | {"megabytes": usage.ru_maxrss * BYTES_PER_MAXRSS_UNIT / 1e6}


def kill_part_way(process: "subprocess.Popen[bytes]", out: Path, size: int) -> None:
    with process:
        while process.poll() is None and not (out.exists() and out.stat().st_size > size):
            time.sleep(0.002)
        process.kill()


def verify(record: Path) -> "subprocess.CompletedProcess[str]":
    command = [*SOLITAIRE, "replay", str(record), "--verify"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def with_one_score_raised(record: Path, line: int) -> Path:
    lines = record.read_text().splitlines()
    game = json.loads(lines[line - 1])
    lines[line - 1] = json.dumps(game | {"score": game["score"] + 1})
    edited = record.with_name("edited")
    edited.write_text("\n".join(lines))
    return edited


def checks(env_id: str, games: int, folder: Path) -> Iterator[Check]:
    one, two, ray, killed, long = (folder / name for name in ("1", "2", "ray", "killed", "long"))

    def same(record: Path, how: str) -> Check:
        return filecmp.cmp(one, record, shallow=False), f"{how}: the same bytes as one job"

    finish(start(env_id, 1, folder / "warm-up"))  # Compiling would raise the first peak.
    short = finish(start(env_id, games, one))
    speed = f"{games / short['cpu_seconds']:,.0f} games a CPU-second"
    yield short["games"] == games, f"one job: {games:,} games, {speed}"

    finish(start(env_id, games, two, "--jobs=2"))
    yield same(two, "two jobs")

    with local_cluster(cpus=2) as env:
        finish(start(env_id, games, ray, f"--ray={env['RAY_ADDRESS']}", env=env))
    yield same(ray, "Ray, two CPUs")

    kill_part_way(start(env_id, games, killed), killed, one.stat().st_size // 3)
    kept = finish(start(env_id, games, killed))["resumed"]
    yield 0 < kept < games, f"killed part of the way, after {kept:,} games"
    yield same(killed, "run again after the kill")

    before, after = short["megabytes"], finish(start(env_id, 10 * games, long))["megabytes"]
    peaks = f"{before:.1f} MB at {games:,} games, {after:.1f} MB at {10 * games:,}"
    yield after < MAX_GROWTH * before, f"peak memory: {peaks}"

    yield verify(one).returncode == 0, "the true record passes verification"
    line = games // 2 + 2
    refusal = verify(with_one_score_raised(one, line))
    caught = refusal.returncode != 0 and f"line {line} " in refusal.stdout + refusal.stderr
    yield caught, f"one score raised by a point fails verification, at line {line:,}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--env-id", default="PokerSlide-v0")
    parser.add_argument("--games", type=int, default=10_000)
    arguments = parser.parse_args()
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for holds, text in checks(arguments.env_id, arguments.games, Path(folder)):
            print("ok    " if holds else "FAILED", text, flush=True)
            failures += not holds
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
