"""Gymnasium environments for Spider and Poker Slide. Importing this package registers their ids."""

import importlib
from typing import TYPE_CHECKING, Any

from solitaire_envs.core.sampling import sample_actions
from solitaire_envs.registry import ENV_IDS, deck, register_game

if TYPE_CHECKING:
    from solitaire_envs.conformance import check_game
    from solitaire_envs.simulator import Simulator, States

__all__ = [
    "ENV_IDS",
    "Simulator",
    "States",
    "check_game",
    "deck",
    "register_game",
    "sample_actions",
]

# These need numba, which registering the ids does without.
_MODULES = {"Simulator": "simulator", "States": "simulator", "check_game": "conformance"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
