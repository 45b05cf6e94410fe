"""Evaluators on disk: a safetensors file with the formula's weights and the network's."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save

from solitaire_agents.atomic import write_whole
from solitaire_agents.games.spider.planner.formula import FIRST_GUESS
from solitaire_agents.games.spider.planner.network import EVALUATOR, NETWORK
from solitaire_envs.errors import InputError

Evaluators = NDArray[Any]  # An array of one, which is how compiled code takes a record.

FORMAT_VERSION = "1"
_SETTINGS = ("trust", "margin")
_LAYERS = NETWORK.names or ()


def shipped_path(name: str) -> Path:
    return Path(__file__).parent / "weights" / f"{name}.safetensors"


def first_evaluator(suits: int) -> Evaluators:
    """The untuned formula, with no network."""
    evaluators = np.zeros(1, EVALUATOR)
    evaluators["suits"] = suits
    evaluators["formula"] = tuple(FIRST_GUESS.values())
    return evaluators


def save_evaluator(evaluators: Evaluators, path: Path, command: str) -> None:
    tensors = {name: evaluators["formula"][name].copy() for name in FIRST_GUESS}
    if evaluators["trust"][0] > 0:
        tensors |= {name: evaluators[name].copy() for name in _SETTINGS}
        tensors |= {name: evaluators["nets"][name][0].copy() for name in _LAYERS}
    write_whole(path, save(tensors, {"format_version": FORMAT_VERSION, "command": command}))


def command_of(path: Path) -> str:
    """The command that made an evaluator."""
    with safe_open(path, "numpy") as file:
        return (file.metadata() or {}).get("command", "")


def load_evaluator(path: Path, suits: int) -> Evaluators:
    evaluators = first_evaluator(suits)
    with safe_open(path, "numpy") as file:
        version = (file.metadata() or {}).get("format_version")
        if version != FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version!r}, and this release reads version "
                f"{FORMAT_VERSION}: upgrade solitaire-envs"
            )
        for name in FIRST_GUESS:
            evaluators["formula"][name] = file.get_tensor(name)
        if set(_LAYERS) <= set(file.keys()):
            for name in _SETTINGS:
                evaluators[name] = file.get_tensor(name)
            for name in _LAYERS:
                evaluators["nets"][name] = file.get_tensor(name)
    return evaluators
