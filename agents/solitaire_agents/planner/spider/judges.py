"""Judges on disk: a safetensors file with the formula's weights and the network's."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save_file

from solitaire_agents.planner.spider.formula import FIRST_GUESS
from solitaire_agents.planner.spider.network import JUDGE, NETWORK

Judges = NDArray[np.void]  # An array of one, which is how compiled code takes a record.

FORMAT_VERSION = "1"
SUITS = (1, 2, 4)
_LAYERS = NETWORK.names or ()


def shipped_path(name: str) -> Path:
    return Path(__file__).parent / "weights" / f"{name}.safetensors"


def first_judge(suits: int) -> Judges:
    """The untuned formula, with no network."""
    judges = np.zeros(1, JUDGE)
    judges["suits"] = suits
    judges["formula"] = tuple(FIRST_GUESS.values())
    return judges


def save_judge(judges: Judges, path: Path, command: str) -> None:
    tensors = {name: judges["formula"][name].copy() for name in FIRST_GUESS}
    tensors["trust"] = judges["trust"].copy()
    if judges["trust"][0] > 0:
        tensors |= {name: judges["net"][name][0].copy() for name in _LAYERS}
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    save_file(tensors, partial, {"format_version": FORMAT_VERSION, "command": command})
    partial.replace(path)


def load_judge(path: Path, suits: int) -> Judges:
    judges = first_judge(suits)
    with safe_open(path, "numpy") as file:
        version = (file.metadata() or {}).get("format_version")
        if version != FORMAT_VERSION:
            raise ValueError(f"{path} has format {version}; this release reads {FORMAT_VERSION}")
        judges["trust"] = file.get_tensor("trust")
        for name in FIRST_GUESS:
            judges["formula"][name] = file.get_tensor(name)
        for name in _LAYERS if judges["trust"][0] > 0 else ():
            judges["net"][name] = file.get_tensor(name)
    return judges
