"""A policy's weights as one safetensors file, with JSON that says what they are and what made them.

Reading one runs no code, unlike reading an SB3 `.zip`, which holds pickles.
"""

import dataclasses
import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from stable_baselines3.common.policies import BasePolicy

from solitaire_agents.learning.settings import Settings, choose
from solitaire_agents.registry.descriptions import DESCRIPTIONS, description_of
from solitaire_agents.storage.tensor_files import (
    check_format,
    digest_of,
    read_metadata,
    read_tensors,
    write_tensors,
)
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import one_of

FORMAT = 1
METADATA_KEY = "solitaire"
BEST = "best.safetensors"
IMITATED = "warm-started by imitating the planner"
POLICY, OPTIMIZER = "policy.", "optimizer."
NETWORK = f"{POLICY}network."
# Where the time goes. Rollouts are the policy's play and SB3's bookkeeping, without the envs.
PHASES = ("env", "rollout", "update", "validation", "imitation")
CURVE_COLUMNS = ("steps", "win_rate", "mean_score", *(f"{p}_seconds" for p in ("cpu", *PHASES)))


@dataclasses.dataclass
class Weights:
    settings: Settings
    tensors: dict[str, torch.Tensor]
    # A row for each checkpoint up to these weights: steps, CPU-seconds and validation results.
    curve: list[dict[str, float]]
    # The settings and the last such row of each run that they started from, the oldest first.
    ancestors: list[dict[str, Any]]
    digest: str | None = None  # Of the file that they were read from.

    @property
    def lineage(self) -> list[dict[str, Any]]:
        return [*self.ancestors, {"settings": dataclasses.asdict(self.settings), **self.curve[-1]}]

    @property
    def imitated(self) -> bool:
        return any(run["settings"]["imitate"] for run in self.lineage)

    @property
    def note(self) -> str:
        """What to say beside their results."""
        return IMITATED if self.imitated else ""

    def part(self, prefix: str) -> dict[str, torch.Tensor]:
        named = self.tensors.items()
        return {name.removeprefix(prefix): part for name, part in named if name.startswith(prefix)}

    def give_to(self, policy: torch.nn.Module, source: object) -> None:
        """Copy the weights into a policy or its network, or leave it as it was if they misfit."""
        state = self.part(POLICY if isinstance(policy, BasePolicy) else NETWORK)
        if _shapes(state) != _shapes(policy.state_dict()):
            settings = self.settings
            width = f" of width {settings.tuning['width']}" if "width" in settings.tuning else ""
            raise InputError(
                f"the weights of {source} do not fit here: they are of {settings.algo}'s "
                f"'{settings.policy}' policy{width} for {settings.env_id}"
            )
        policy.load_state_dict(state)

    def write(self, path: Path) -> None:
        about = {
            "format": FORMAT,
            "settings": dataclasses.asdict(self.settings),
            "curve": self.curve,
            "ancestors": self.ancestors,
        }
        arrays = {name: tensor.numpy() for name, tensor in self.tensors.items()}
        write_tensors(path, arrays, {METADATA_KEY: json.dumps(about)})


def load_weights(policy: torch.nn.Module, source: str | os.PathLike[str]) -> None:
    """Start a policy or a raw network from a run's best weights, a file, or an env id's."""
    read_weights(path_of(source)).give_to(policy, source)


def path_of(source: str | os.PathLike[str]) -> Path:
    return shipped_path(str(source)) if source in DESCRIPTIONS else Path(source)


def shipped_path(env_id: str) -> Path:
    if (path := description_of(env_id).weights) is None:
        raise InputError(f"{env_id} has no shipped weights; train some with solitaire train")
    return path


def file_of(source: Path) -> Path:
    return source / BEST if source.is_dir() else source


def read_weights(source: Path) -> Weights:
    """The weights in a file, or the best of a run's folder."""
    path = file_of(source)
    if source.suffix == ".zip" and source.is_file():
        raise InputError(
            f"{source} is not opened: an SB3 .zip holds pickles, which run their author's code. "
            "If you trust it, load it in an agent of your own"
        )
    if not path.is_file():
        raise InputError(f"{source} is neither a weights file nor a run with a {BEST}")
    if METADATA_KEY not in read_metadata(path):
        raise InputError(
            f"{path} is a safetensors file, but not from solitaire train: "
            "to play other weights, load them in an agent of your own"
        )
    arrays, metadata = read_tensors(path)
    about = read_json(metadata[METADATA_KEY], path)
    tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
    try:
        settings = read_settings(about, path)
        weights = Weights(settings, tensors, about["curve"], about["ancestors"], digest_of(path))
        _check_history(weights)
    except (LookupError, TypeError) as error:
        raise InputError(f"{path} is damaged, or not from solitaire train: {error}") from None
    return weights


def read_json(text: str | bytes, path: Path) -> dict[str, Any]:
    """The JSON of a run or of weights, if this release can read it."""
    try:
        about = json.loads(text)
        version = about["format"]
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path} is damaged, or not from solitaire train: its JSON breaks at "
            f"line {error.lineno}, column {error.colno} ({error.msg})"
        ) from None
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{path} is damaged, or not from solitaire train") from None
    if isinstance(version, str):
        raise InputError(f"{path} is damaged: its format must be a number, not {version!r}")
    check_format(path, version, FORMAT)
    return about


def read_settings(about: Mapping[str, Any], path: Path) -> Settings:
    try:
        # A `module:` prefix would import what the file names.
        if ":" in about["settings"]["env_id"]:
            raise InputError("the env id has a module prefix")
        for name in about["settings"]:
            one_of("the name of a setting", name, Settings.__annotations__)
        return choose(**about["settings"])
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} has bad settings: {error}") from None


def _check_history(weights: Weights) -> None:
    """Raise now what reading the curve or the ancestors would raise in the middle of a run."""
    numbers = [row[column] for row in weights.curve for column in CURVE_COLUMNS]
    numbers += [run["settings"]["imitate"] for run in weights.lineage]
    if not all(isinstance(number, int | float) and math.isfinite(number) for number in numbers):
        raise TypeError("its curve holds something other than numbers")


def _shapes(tensors: Mapping[str, torch.Tensor]) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in tensors.items()}
