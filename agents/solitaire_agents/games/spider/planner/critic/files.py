"""Critics on disk: a safetensors file with the network's arrays."""

from pathlib import Path

import numpy as np

from solitaire_agents.games.spider.planner.critic.network import CRITIC
from solitaire_agents.storage.tensor_files import (
    check_format,
    check_shapes,
    read_tensors,
    write_tensors,
)
from solitaire_envs.game import Array

FORMAT = "1"
SHIPPED_CRITIC = Path(__file__).parents[1] / "weights" / "1-suit-critic.safetensors"
_SHAPES = {name: CRITIC[name].shape for name in CRITIC.names or ()}


def save_critic(critics: Array, path: Path, command: str) -> None:
    tensors = {name: critics[name][0].copy() for name in _SHAPES}
    write_tensors(path, tensors, {"format_version": FORMAT, "command": command})


def load_critic(path: Path) -> Array:
    """As an array of one."""
    tensors, notes = read_tensors(path)
    check_format(path, notes.get("format_version"), FORMAT)
    check_shapes(path, tensors, _SHAPES)
    return np.array([tuple(tensors[name] for name in _SHAPES)], CRITIC)
