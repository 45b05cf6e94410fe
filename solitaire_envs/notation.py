"""What a game needs in order to be played by keyboard."""

from collections.abc import Callable
from typing import NamedTuple

from solitaire_envs.core.episode import Array


class RefusedError(Exception):
    """A typed move cannot be made, for the reason given."""


class Notation(NamedTuple):
    """The mask decides what is legal. A notation only words the reason, from what a player sees."""

    reminder: str  # The moves, in half a line.
    help: str
    # (typed, "cards" observation, mask): the actions of a move, or None if the words are no move.
    read: Callable[[str, Array, Array], list[int] | None]
    # (legal action, "cards" observation): what to type, and what that does.
    spell: Callable[[int, Array], tuple[str, str]]
