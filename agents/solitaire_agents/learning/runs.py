"""The folder of a run."""

import contextlib
import csv
import dataclasses
import io
import json
import platform
import shutil
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout

from solitaire_agents.atomic import write_whole
from solitaire_agents.learning.settings import Settings
from solitaire_agents.learning.weights import (
    BEST,
    CURVE_COLUMNS,
    FORMAT,
    Weights,
    read_json,
    read_settings,
    read_weights,
)
from solitaire_envs.errors import InputError

ABOUT, CHECKPOINT, LOCK = "run.json", "checkpoint.safetensors", ".lock"
CURVE_TABLE, CURVE_PICTURE, TENSORBOARD = "curve.csv", "curve.png", "tensorboard"
LARGEST_ABOUT = 2**20
PACKAGES = (
    "solitaire-envs",
    "gymnasium",
    "numba",
    "numpy",
    "sb3-contrib",
    "stable-baselines3",
    "torch",
)


def check_free(folder: Path, overwrite: bool) -> None:
    """A new run needs an empty folder, or leave to replace the run that is in it."""
    if (folder / ABOUT).exists():
        if not overwrite:
            raise InputError(
                f"{folder} already holds a run: carry it on with --resume, "
                "replace it with --overwrite, or choose another --out"
            )
        stored_settings(folder)  # Another program's run.json is no leave to delete anything.
    elif folder.exists() and {file.name for file in folder.iterdir()} - {LOCK, f"{ABOUT}.partial"}:
        raise InputError(f"{folder} is not empty and holds no run: choose another --out")


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"another process is training in {folder}") from None
    with lock:
        yield


def clear(folder: Path) -> None:
    """Remove what a run wrote, and nothing else."""
    for name in (CHECKPOINT, BEST, CURVE_TABLE, CURVE_PICTURE):
        (folder / name).unlink(missing_ok=True)
    if (folder / TENSORBOARD).exists():
        shutil.rmtree(folder / TENSORBOARD)


def stored_settings(folder: Path) -> Settings:
    path = folder / ABOUT
    if not path.is_file():
        raise InputError(f"there is no run to resume in {folder}: it has no {ABOUT}")
    if path.stat().st_size > LARGEST_ABOUT:
        raise InputError(f"{path} is over the limit of {LARGEST_ABOUT:,} bytes")
    return read_settings(read_json(path.read_bytes(), path), path)


def last_checkpoint(folder: Path) -> Weights | None:
    return read_weights(folder / CHECKPOINT) if (folder / CHECKPOINT).exists() else None


def write_about(folder: Path, settings: Settings, imitated: bool, device: str) -> None:
    about = {
        "format": FORMAT,
        "settings": dataclasses.asdict(settings),
        "imitated": imitated,
        "device": device,
        "versions": {"python": platform.python_version()} | {p: version(p) for p in PACKAGES},
    }
    write_whole(folder / ABOUT, (json.dumps(about, indent=2) + "\n").encode())


def write_curve_table(folder: Path, curve: list[dict[str, float]]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, CURVE_COLUMNS, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(curve)
    write_whole(folder / CURVE_TABLE, text.getvalue().encode())
