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

from solitaire_agents.learning.own_policies import PolicyLike, is_own, name_and_class
from solitaire_agents.learning.settings import STORED_SETTINGS, Settings, choose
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

# The user's classes that this process has written weights of, by the run or file and their name.
_written_here: dict[tuple[Path, str], type[torch.nn.Module]] = {}


@dataclasses.dataclass
class Weights:
    settings: Settings
    tensors: dict[str, torch.Tensor]
    # A row for each checkpoint up to these weights: steps, CPU-seconds and validation results.
    curve: list[dict[str, float]]
    # The settings and the last such row of each run that they started from, the oldest first.
    ancestors: list[dict[str, Any]]
    digest: str | None = None  # Of the file that they were read from.
    own_loop: bool = False  # From `save_weights`: there is no curve, and most settings are unused.

    @property
    def lineage(self) -> list[dict[str, Any]]:
        last = {"own_loop": True} if self.own_loop else self.curve[-1]
        return [*self.ancestors, {"settings": self.settings.to_json(), **last}]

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
            "settings": self.settings.to_json(),
            "curve": self.curve,
            "ancestors": self.ancestors,
            "own_loop": self.own_loop,
        }
        arrays = {name: tensor.numpy() for name, tensor in self.tensors.items()}
        write_tensors(path, arrays, {METADATA_KEY: json.dumps(about)})


def load_weights(policy: torch.nn.Module, source: str | os.PathLike[str]) -> None:
    """Start a policy or a raw network from a run's best weights, a file, or an env id's."""
    read_weights(path_of(source)).give_to(policy, source)


def remember_class(path: Path, settings: Settings) -> None:
    """Let this process load what it writes at `path` without being given the class again."""
    if settings.own_class:
        _written_here[path.resolve(), settings.policy] = settings.own_class


def with_class(stored: Settings, source: Path, given: PolicyLike | None, option: str) -> Settings:
    """The stored settings, with the class that they name if it is the user's.

    `option` is how the command line names a class, for the advice.
    """
    name, own_class = stored.policy, None
    if given is not None:
        name, own_class = name_and_class(stored.env_id, given)
    elif is_own(name):
        places = source.resolve(), source.resolve().parent
        known = [_written_here[at, name] for at in places if (at, name) in _written_here]
        if not known:
            raise InputError(
                f"{source} needs the class {name}, and a file may not choose what code runs: if "
                f"you trust that class, name it with {option}{name}, or as policy in Python"
            )
        own_class = known[0]
    # The module may differ, as when a script's class is imported later.
    class_names = name.rpartition(":")[2], own_class and own_class.__name__
    if is_own(name) != is_own(stored.policy) or stored.policy.rpartition(":")[2] not in class_names:
        raise InputError(f"{source} has policy={stored.policy!r}, not {name!r}")
    return choose(**stored.to_json(), own_class=own_class)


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
            "to play other weights, load them and write them with learning.save_weights"
        )
    arrays, metadata = read_tensors(path)
    about = read_json(metadata[METADATA_KEY], path)
    tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
    try:
        settings = read_settings(about, path)
        weights = Weights(settings, tensors, about["curve"], about["ancestors"], digest_of(path))
        weights.own_loop = about.get("own_loop") is True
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
            one_of("the name of a setting", name, STORED_SETTINGS)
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
