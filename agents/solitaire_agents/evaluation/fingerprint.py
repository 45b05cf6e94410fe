"""A hash of all that decides a built-in agent's play, so that its games need no second playing."""

import hashlib
import importlib.metadata
import time
from pathlib import Path

import solitaire_envs
from solitaire_agents.records.lines import Header

PACKAGES = Path(solitaire_envs.__file__).parent, Path(__file__).parents[1]
SUFFIXES = (".py", ".safetensors")
LIBRARIES = ("numba", "numpy", "stable-baselines3", "sb3-contrib", "torch")

_IMPORTED_AT = time.time()


def fingerprint(header: Header) -> str | None:
    """Of the header, which has the weights' digest, both packages' files and the libraries.

    `None` once a file has changed under this process, which may be running the old code.
    """
    parts = [header.to_line(), package_digest()]
    if any(_changed_at(file) > _IMPORTED_AT for file in _package_files()):
        return None
    for name in LIBRARIES:
        parts += [found.version for found in importlib.metadata.distributions(name=name)][:1]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def package_digest() -> str:
    """Of the source and the shipped weights, wherever they are installed."""
    hashes = (hashlib.sha256(file.read_bytes()).digest() for file in _package_files())
    return hashlib.sha256(b"".join(hashes)).hexdigest()


def _package_files() -> list[Path]:
    files = (file for package in PACKAGES for file in sorted(package.rglob("*")))
    return [file for file in files if file.suffix in SUFFIXES and file.is_file()]


def _changed_at(file: Path) -> float:
    found = file.stat()
    return max(found.st_mtime, found.st_ctime)  # An installer may keep a file's old mtime.
