"""The learned tables on disk, as safetensors, which runs no code."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from solitaire_agents.atomic import write_whole
from solitaire_agents.planner.poker_slide import features
from solitaire_agents.planner.poker_slide.features import Weights

FORMAT, VERSION = "poker-slide-planner", 1
SHIPPED = Path(__file__).with_name("tables.safetensors")


def write(path: Path, arrays: Mapping[str, NDArray[Any]], notes: Mapping[str, str]) -> None:
    """Replace the file in one step, so that an interruption leaves the old one whole."""
    write_whole(path, save(dict(arrays), {**notes, "format": FORMAT, "version": str(VERSION)}))


def read(
    path: Path, shapes: Mapping[str, tuple[int, ...]]
) -> tuple[dict[str, Weights], dict[str, str]]:
    """The arrays of a file that must hold exactly `shapes`, and its notes."""
    try:
        with safe_open(path, "numpy") as file:
            notes = file.metadata() or {}
            if notes.get("format") != FORMAT:
                raise ValueError(f"{path} is not a file of the Poker Slide planner")
            if notes.get("version") != str(VERSION):
                raise ValueError(
                    f"{path} has format version {notes.get('version')!r}, and this release reads "
                    f"version {VERSION}: upgrade solitaire-envs"
                )
            names = file.keys()
            if {name: tuple(file.get_slice(name).get_shape()) for name in names} != shapes:
                raise ValueError(f"{path} does not hold the arrays {', '.join(shapes)} in full")
            arrays = {name: file.get_tensor(name).astype(np.float32) for name in names}
    except SafetensorError as error:
        raise ValueError(f"{path} is damaged, or not a safetensors file: {error}") from error
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise ValueError(f"{path} holds numbers that are not finite")
    return arrays, notes


def write_tables(path: Path, weights: Weights, notes: Mapping[str, str]) -> None:
    write(path, features.split(weights.astype(np.float16)), notes)


def read_tables(path: Path) -> Weights:
    tables, _ = read(path, features.TABLE_SHAPES)
    return np.concatenate([tables[name].ravel() for name in features.TABLE_SHAPES])


@functools.cache
def shipped_weights() -> Weights:
    return read_tables(SHIPPED)
