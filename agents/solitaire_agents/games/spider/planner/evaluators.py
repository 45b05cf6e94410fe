"""Evaluators on disk: a safetensors file with the formula's weights and the network's."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.spider.planner.features import FORMAT_1_FEATURES, STAGES
from solitaire_agents.games.spider.planner.formula import WEIGHTS
from solitaire_agents.games.spider.planner.network import (
    EVALUATOR,
    GROUP_UNITS,
    NETWORK,
    WHOLE_UNITS,
)
from solitaire_agents.storage.tensor_files import (
    Tensors,
    check_format,
    check_shapes,
    read_tensors,
    write_tensors,
)

Evaluators = NDArray[Any]  # An array of one, which is how compiled code takes a record.

FORMAT = "2"
MARGIN = 12
_LAYERS = NETWORK.names or ()
_SHAPES = dict.fromkeys([*WEIGHTS, "margin"], (1,)) | {n: NETWORK[n].shape for n in _LAYERS}


def shipped_path(suits: int) -> Path:
    return Path(__file__).parent / "weights" / f"{suits}-suit.safetensors"


def first_evaluator(suits: int) -> Evaluators:
    """The formula alone."""
    evaluators = np.zeros(1, EVALUATOR)
    evaluators["suits"], evaluators["margin"] = suits, MARGIN
    evaluators["formula"] = tuple(WEIGHTS.values())
    evaluators["network"]["formula_weights"] = 1
    return evaluators


def save_evaluator(evaluators: Evaluators, path: Path, command: str) -> None:
    write_tensors(path, _tensors_of(evaluators), {"format_version": FORMAT, "command": command})


def load_evaluator(path: Path, suits: int) -> Evaluators:
    tensors, notes = read_tensors(path)
    if notes.get("format_version") == "1":
        tensors = _from_format_1(path, tensors)
    else:
        check_format(path, notes.get("format_version"), FORMAT)
    check_shapes(path, tensors, _SHAPES)
    evaluators = first_evaluator(suits)
    evaluators["margin"] = tensors["margin"]
    for name in WEIGHTS:
        evaluators["formula"][name] = tensors[name]
    for name in _LAYERS:
        evaluators["network"][name] = tensors[name]
    return evaluators


def _tensors_of(evaluators: Evaluators) -> Tensors:
    tensors = {name: evaluators["formula"][name].copy() for name in WEIGHTS}
    tensors |= {name: evaluators["network"][name][0].copy() for name in _LAYERS}
    return tensors | {"margin": evaluators["margin"].copy()}


def _from_format_1(path: Path, old: Tensors) -> Tensors:
    """Format 1 has no network, or one half as wide for each kind of end: they go side by side."""
    shapes: dict[str, tuple[int, ...]] = dict.fromkeys(WEIGHTS, (1,))
    whole, group, features = WHOLE_UNITS // 2, GROUP_UNITS // 2, FORMAT_1_FEATURES
    has_network = "inputs" in old
    if has_network:
        shapes |= {"trust": (1,), "margin": (1,), "inputs": (2, features, whole)}
        shapes |= {
            "direct": (2, STAGES + 1, features),
            "outputs": (2, STAGES + 1, whole + 2 * group),
        }
    check_shapes(path, {name: old[name] for name in old.keys() & shapes}, shapes)
    new = _tensors_of(first_evaluator(0)) | {name: old[name] for name in WEIGHTS}
    if not has_network:
        return new
    new["margin"] = old["margin"]
    for kind in range(2):
        # A rank's or a suit's features feed only the first few units of their row.
        units = np.r_[
            kind * group + np.arange(group),
            GROUP_UNITS + kind * (whole - group) + np.arange(whole - group),
        ]
        outputs = np.r_[
            units, WHOLE_UNITS + units[:group], WHOLE_UNITS + GROUP_UNITS + units[:group]
        ]
        new["inputs"][:features, units] = old["inputs"][kind]
        # The last row of each was added to that of every stage.
        direct, output = (
            old["trust"] * (old[n][kind, :-1] + old[n][kind, -1]) for n in ("direct", "outputs")
        )
        new["direct"][:features, kind::2] = direct.T
        new["outputs"][kind::2, outputs] = output
    return new
