"""What a game gives the adapters."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from solitaire_envs.cards import Cards
from solitaire_envs.layout import Layout

# One element of a structured array. Compiled code reads its fields as attributes.
Record = Any
# The kernels of a game.
Start = Callable[[Record, Cards, Record], None]  # (state, deck, settings)
Step = Callable[[Record, int, Record], float]  # (state, legal action, settings) -> reward
Write = Callable[[Record, Record], None]  # (state, zeroed record of the layout's dtype)


@functools.cache
def record(*fields: tuple[Any, ...]) -> np.dtype:
    """The dtype of a record with these `(name, type[, shape])` fields.

    Equal ones are one object, or numba would compare them field by field on every call.
    """
    return np.dtype(list(fields), align=True)


def outcome_fields(actions: int) -> list[tuple[Any, ...]]:
    """The fields of a game's state that the adapters read; `start` and `step` keep them true."""
    return [
        ("score", np.int16),
        ("over", np.bool_),
        ("won", np.bool_),
        ("legal", np.int8, (actions,)),  # The action mask: all 0 exactly when the game is over.
    ]


class Observation(NamedTuple):
    layout: Layout
    write: Write


@dataclass(frozen=True)
class Game:
    """A game under one choice of its own arguments."""

    pack: Cards  # The unshuffled deck.
    state: np.dtype  # Includes `outcome_fields`.
    settings: np.void  # The game's arguments, as a record that its kernels read.
    rules: Mapping[str, Any]  # Those arguments that change what is legal.
    start: Start
    step: Step
    observations: Mapping[str, Observation]  # By `obs_type`.
    unseen: Callable[[Record], list[Cards]]  # Views of the places whose cards are hidden.
    drawing: str  # The module that draws a state, imported on the first render.
    notation: str | None = None  # The module whose `NOTATION` reads and writes moves as text.
    resign: int | None = None  # The action that gives the game up.
    score_can_fall: bool = False  # If so, an unfinished game counts 0, so that stalling never pays.

    @property
    def actions(self) -> int:
        return self.state["legal"].shape[0]
