"""The learned tables on disk, as safetensors, which runs no code."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.poker_slide.planner.value import features
from solitaire_agents.games.poker_slide.planner.value.features import Weights
from solitaire_agents.storage.tensor_files import (
    check_format,
    check_shapes,
    read_tensors,
    write_tensors,
)
from solitaire_envs.errors import InputError

FORMAT, VERSION = "poker-slide-planner", 2
SHIPPED = Path(__file__).parents[1] / "tables.safetensors"


def write_arrays(
    path: Path, arrays: Mapping[str, NDArray[Any]], metadata: Mapping[str, str]
) -> None:
    """Replace the file in one step, so that an interruption leaves the old one whole."""
    write_tensors(path, arrays, {**metadata, "format": FORMAT, "version": str(VERSION)})


def read_arrays(
    path: Path, shapes: Mapping[str, tuple[int, ...]]
) -> tuple[dict[str, Weights], dict[str, str]]:
    """The arrays of a file that must hold exactly `shapes`, and its metadata."""
    arrays, metadata = read_tensors(path)
    if metadata.get("format") != FORMAT:
        raise InputError(f"{path} is not a file of the Poker Slide planner")
    check_format(path, metadata.get("version"), str(VERSION))
    check_shapes(path, arrays, shapes)
    return {name: array.astype(np.float32) for name, array in arrays.items()}, metadata


def write_tables(path: Path, weights: Weights, metadata: Mapping[str, str]) -> None:
    write_arrays(path, features.split(weights.astype(np.float16)), metadata)


def read_tables(path: Path) -> Weights:
    tables, _ = read_arrays(path, features.TABLE_SHAPES)
    return np.concatenate([tables[name].ravel() for name in features.TABLE_SHAPES])


@functools.cache
def shipped_weights() -> Weights:
    return read_tables(SHIPPED)
