"""The notation of the game behind an env id."""

import importlib

from solitaire_envs.checks.arguments import whole_number
from solitaire_envs.errors import InputError
from solitaire_envs.notation import Notation, PositionFormat
from solitaire_envs.registry.ids import bare_id, load_game


def find_notation(env_id: str) -> Notation | None:
    module = load_game(env_id).notation
    return None if module is None else importlib.import_module(module).NOTATION


def notation_for(env_id: str, counts_from: int = 0) -> Notation:
    if (notation := find_notation(env_id)) is None:
        raise InputError(
            f"{bare_id(env_id)} has no typed moves, so it cannot be played by keyboard or as text"
        )
    if whole_number("counts_from", counts_from, 0, 1) == 0:
        return notation
    if notation.from_one is None:
        raise InputError(f"the moves of {bare_id(env_id)} cannot be counted from 1")
    return notation.from_one


def position_format_for(env_id: str, counts_from: int = 0) -> PositionFormat:
    positions = find_notation(env_id) and notation_for(env_id, counts_from).positions
    if not positions:
        raise InputError(f"{bare_id(env_id)} has no text for its positions")
    return positions
