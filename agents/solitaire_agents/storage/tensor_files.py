"""Reading and writing safetensors, the format of all stored weights. Reading one runs no code."""

import contextlib
import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from solitaire_agents.storage.atomic import write_whole
from solitaire_envs.errors import InputError

Tensors = dict[str, NDArray[Any]]

MAX_FILE_BYTES = 2**28


def write_tensors(
    path: Path, tensors: Mapping[str, NDArray[Any]], metadata: Mapping[str, str]
) -> None:
    write_whole(path, save(dict(tensors), dict(metadata)))


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with safe_open(path, "numpy") as file:
            yield file
    except (SafetensorError, TypeError) as error:  # The latter for a type that NumPy lacks.
        raise InputError(f"{path} is damaged, or not a safetensors file: {error}") from None


def read_metadata(path: Path) -> dict[str, str]:
    """From the file's header alone, whatever its size and the types of its tensors."""
    with _opened(path) as file:
        return file.metadata() or {}


def read_tensors(path: Path) -> tuple[Tensors, dict[str, str]]:
    """The arrays of a file, all finite, and its metadata."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES:,} bytes for weights")
    with _opened(path) as file:
        metadata = file.metadata() or {}
        tensors = {name: file.get_tensor(name).copy() for name in file.keys()}  # noqa: SIM118
    if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
        raise InputError(f"{path} holds numbers that are not finite")
    return tensors, metadata


def digest_of(source: Path | bytes) -> str:
    """What a record keeps to tell one file of weights, or one function's code, from another."""
    content = source.read_bytes() if isinstance(source, Path) else source
    return hashlib.sha256(content).hexdigest()[:16]


def check_format(
    path: Path, found: object, readable: object, advice: str = "upgrade solitaire-envs"
) -> None:
    if found != readable:
        raise InputError(
            f"{path} has format {found!r}, and this release reads format {readable}: {advice}"
        )


def check_shapes(path: Path, tensors: Tensors, shapes: Mapping[str, tuple[int, ...]]) -> None:
    if {name: tensor.shape for name, tensor in tensors.items()} != shapes:
        raise InputError(f"{path} does not hold the arrays {', '.join(shapes)} in full")
