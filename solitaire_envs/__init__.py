"""Gymnasium environments for Spider and Poker Slide. Importing this package registers their ids."""

import importlib
from typing import TYPE_CHECKING, Any

from solitaire_envs.core.sampling import sample_actions
from solitaire_envs.registry.ids import ENV_IDS, register_game

if TYPE_CHECKING:
    from solitaire_envs.formats.decks import deck
    from solitaire_envs.simulator import Simulator, States
    from solitaire_envs.testing.conformance import check_game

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
_MODULES = {
    "Simulator": "simulator",
    "States": "simulator",
    "check_game": "testing.conformance",
    "deck": "formats.decks",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
