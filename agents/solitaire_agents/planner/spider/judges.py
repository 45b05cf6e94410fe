"""Judges on disk: a safetensors file with the formula's weights and the network's."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save

from solitaire_agents.atomic import write_whole
from solitaire_agents.planner.spider.formula import FIRST_GUESS
from solitaire_agents.planner.spider.network import JUDGE, NETWORK

Judges = NDArray[Any]  # An array of one, which is how compiled code takes a record.

FORMAT_VERSION = "1"
_SETTINGS = ("trust", "margin")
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
    if judges["trust"][0] > 0:
        tensors |= {name: judges[name].copy() for name in _SETTINGS}
        tensors |= {name: judges["nets"][name][0].copy() for name in _LAYERS}
    write_whole(path, save(tensors, {"format_version": FORMAT_VERSION, "command": command}))


def command_of(path: Path) -> str:
    """The command that made a judge."""
    with safe_open(path, "numpy") as file:
        return (file.metadata() or {}).get("command", "")


def load_judge(path: Path, suits: int) -> Judges:
    judges = first_judge(suits)
    with safe_open(path, "numpy") as file:
        version = (file.metadata() or {}).get("format_version")
        if version != FORMAT_VERSION:
            raise ValueError(
                f"{path} has format version {version!r}, and this release reads version "
                f"{FORMAT_VERSION}: upgrade solitaire-envs"
            )
        for name in FIRST_GUESS:
            judges["formula"][name] = file.get_tensor(name)
        if set(_LAYERS) <= set(file.keys()):
            for name in _SETTINGS:
                judges[name] = file.get_tensor(name)
            for name in _LAYERS:
                judges["nets"][name] = file.get_tensor(name)
    return judges
