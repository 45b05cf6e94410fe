"""The notation of the game behind an env id."""

import importlib

from solitaire_envs.errors import InputError
from solitaire_envs.notation import Notation, PositionFormat
from solitaire_envs.registry.ids import bare_id, load_game


def find_notation(env_id: str) -> Notation | None:
    module = load_game(env_id).notation
    return None if module is None else importlib.import_module(module).NOTATION


def notation_for(env_id: str) -> Notation:
    if (notation := find_notation(env_id)) is None:
        raise InputError(
            f"{bare_id(env_id)} has no typed moves, so it cannot be played by keyboard or as text"
        )
    return notation


def position_format_for(env_id: str) -> PositionFormat:
    notation = find_notation(env_id)
    if notation is None or notation.positions is None:
        raise InputError(f"{bare_id(env_id)} has no text for its positions")
    return notation.positions
