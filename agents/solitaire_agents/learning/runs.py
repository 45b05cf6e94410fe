"""The folder of a run."""

import contextlib
import json
import logging
import math
import platform
import shutil
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

from solitaire_agents.console.printable import printable
from solitaire_agents.learning.curve import curve_picture, curve_table
from solitaire_agents.learning.logs import event_files
from solitaire_agents.learning.settings import Settings
from solitaire_agents.learning.weights import (
    BEST,
    FORMAT,
    Weights,
    read_json,
    read_settings,
    read_weights,
)
from solitaire_agents.storage.atomic import write_whole
from solitaire_agents.storage.locks import open_locked
from solitaire_envs.errors import InputError

ABOUT, CHECKPOINT, LOCK = "run.json", "checkpoint.safetensors", ".lock"
CURVE_TABLE, CURVE_PICTURE, TENSORBOARD = "curve.csv", "curve.png", "tensorboard"
STAGING = ".new"  # Holds a run until it has a checkpoint, so that a failure costs no older run.
MAX_ABOUT_BYTES = 2**20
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
    """A new run needs an empty folder, or permission to replace the run that is in it."""
    if (folder / ABOUT).exists():
        if not overwrite:
            raise InputError(
                f"{folder} already holds a run: carry it on with --resume, "
                "replace it with --overwrite, or choose another --out"
            )
        stored_settings(folder)  # Another program's run.json is no permission to delete anything.
    elif folder.exists() and {*folder.iterdir()} - {
        folder / LOCK,
        *folder.glob(f"{ABOUT}*.partial"),
    }:
        raise InputError(f"{folder} is not empty and holds no run: choose another --out")


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder against other trainers, and leave no run in it half replaced."""
    refusal = f"another process is training in {folder}: stop it, or choose another --out"
    with open_locked(folder / LOCK, refusal):
        settle(folder)  # After a kill, which can leave files half written too.
        for name in ABOUT, BEST, CHECKPOINT, CURVE_TABLE, CURVE_PICTURE:
            _remove(*folder.glob(f"{name}.*.partial"))
        try:
            yield
        finally:
            settle(folder)


def writing_to(folder: Path) -> Path:
    """Where the next checkpoint goes: the first into `STAGING`, and later ones into the folder."""
    return folder / STAGING if (folder / STAGING).exists() else folder


def settle(folder: Path) -> None:
    """Move a staged run into the folder if it has a checkpoint, and discard it if not.

    No step needs disk space, and the checkpoint moves last, so a second call ends a cut-off one.
    """
    staging = folder / STAGING
    if not staging.exists():
        return
    if (staging / CHECKPOINT).exists():
        if (staging / ABOUT).exists():
            remove_logs(folder, _listed_logs(folder))
        _remove(folder / CURVE_TABLE, folder / CURVE_PICTURE)
        for name in BEST, ABOUT, CHECKPOINT:
            if (staging / name).exists():
                (staging / name).replace(folder / name)
    else:
        remove_logs(folder, _listed_logs(staging))
    shutil.rmtree(staging)


def _remove(*paths: Path) -> None:
    for path in paths:
        with contextlib.suppress(OSError):  # Gone already or, on Windows, open in a viewer.
            path.unlink()


def own_logs(folder: Path) -> set[str]:
    """The names of the TensorBoard files that the folder's run wrote."""
    return _listed_logs(folder) & event_files(folder / TENSORBOARD)


def remove_logs(folder: Path, names: set[str]) -> None:
    logs = folder / TENSORBOARD
    _remove(*(logs / name for name in names & event_files(logs)))


def _listed_logs(folder: Path) -> set[str]:
    listed = _read_about(folder).get("logs") if (folder / ABOUT).exists() else None
    # Runs of 0.1.0 have no list, so any file may be the user's.
    return set(map(str, listed)) if isinstance(listed, list) else set()


def _read_about(folder: Path) -> dict[str, Any]:
    path = folder / ABOUT
    if not path.is_file():
        raise InputError(f"there is no run to resume in {folder}: it has no {ABOUT}")
    if path.stat().st_size > MAX_ABOUT_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_ABOUT_BYTES:,} bytes")
    return read_json(path.read_bytes(), path)


def stored_settings(folder: Path) -> Settings:
    return read_settings(_read_about(folder), folder / ABOUT)


def checkpoint_to_resume(folder: Path, stored: Settings) -> Weights | None:
    """The last checkpoint; `None` for a run that has made none, and so has nothing to lose."""
    if not (folder / CHECKPOINT).exists():
        for name in BEST, CURVE_TABLE:
            if (folder / name).exists():
                raise InputError(
                    f"{folder / CHECKPOINT} is gone, and starting again would overwrite {name}: "
                    "put it back, train on from the best weights with --init and another --out, "
                    "or start again with --overwrite"
                )
        return None
    last = read_weights(folder / CHECKPOINT)
    # The steps may differ, since `--resume --steps` writes them before its first checkpoint.
    now, then = stored.by_name, last.settings.by_name | {"steps": stored.steps}
    if changed := [name for name in then | now if now.get(name) != then.get(name)]:
        changes = (f"{name}={now.get(name)!r} for {then.get(name)!r}" for name in changed)
        raise InputError(
            f"{folder / ABOUT} differs from the checkpoint's settings, with {', '.join(changes)}: "
            "change it back, or start a new run from this one with --init and another --out"
        )
    return last


def best_score(folder: Path) -> float:
    """Of the best weights themselves, which a kill can leave ahead of the last checkpoint."""
    best = folder / BEST
    return read_weights(best).curve[-1]["mean_score"] if best.exists() else -math.inf


def write_about(
    folder: Path, settings: Settings, imitated: bool, device: str, logs: set[str]
) -> None:
    about = {
        "format": FORMAT,
        "settings": settings.to_json(),
        "imitated": imitated,
        "device": device,
        "versions": {"python": platform.python_version()} | {p: version(p) for p in PACKAGES},
        "logs": sorted(logs),
    }
    write_whole(folder / ABOUT, (json.dumps(about, indent=2) + "\n").encode())


def write_curve(folder: Path, last: Weights, with_picture: bool) -> None:
    """The checkpoint holds the curve too, so a copy that cannot be written stops nothing."""
    copies = {CURVE_TABLE: curve_table} | ({CURVE_PICTURE: curve_picture} if with_picture else {})
    for name, content_of in copies.items():
        try:
            write_whole(folder / name, content_of(last))
        except OSError as error:
            logging.getLogger(__name__).warning(
                "%s is out of date (%s). If a program has it open, close it: the next "
                "checkpoint, or --resume, writes it again.",
                printable(folder / name),
                error.strerror,
            )
