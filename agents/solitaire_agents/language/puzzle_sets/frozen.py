"""The test sets' files: JSON Lines, compressed."""

import gzip
import json
from collections.abc import Iterable
from pathlib import Path

from solitaire_agents.language.puzzle_sets.selection import Puzzle
from solitaire_agents.storage.atomic import write_whole
from solitaire_envs.errors import InputError

# Scores on different sets cannot be compared, so a set that is made again gets the next version.
VERSION = 1
SIZE = 500


def file_name(env_id: str) -> str:
    return f"{env_id}.{VERSION}.jsonl.gz"


def load(env_id: str) -> list[Puzzle]:
    path = Path(__file__).with_name(file_name(env_id))
    if not path.exists():
        raise InputError(f"{env_id} has no test puzzles; ask for deals='validation'")
    return [Puzzle(**json.loads(line)) for line in gzip.decompress(path.read_bytes()).splitlines()]


def save(path: Path, puzzles: Iterable[Puzzle]) -> None:
    lines = "".join(f"{json.dumps(puzzle._asdict())}\n" for puzzle in puzzles)
    write_whole(path, gzip.compress(lines.encode(), mtime=0))
