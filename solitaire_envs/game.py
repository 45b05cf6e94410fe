"""What a game gives the adapters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_envs.cards import NAMES, Cards
from solitaire_envs.checks.arguments import one_of
from solitaire_envs.compiled import Record, field, varies
from solitaire_envs.compiled import record as record
from solitaire_envs.errors import InputError
from solitaire_envs.layout import Layout

Array = NDArray[Any]
# Records whose fields each game chooses. Code that knows the game uses the game's own classes.
GameState = Any  # It begins with `outcome_fields`.
GameSettings = Any
Observed = Any  # One observation, with the fields of its `Layout`.
# What is impossible about an observation: a key of `Reader.faults`, and the card or place it names.
Fault = tuple[int, int]
POSSIBLE = 0
# The kernels of a game.
Start = Callable[[GameState, Cards, GameSettings], None]
Step = Callable[[GameState, int, GameSettings], float]  # From a legal action to its reward.
Write = Callable[[GameState, Observed], None]  # The observation starts as zeros.
Update = Callable[[GameState, Observed], bool]
Read = Callable[[Observed, GameState, GameSettings], Fault]  # From "cards" to a zeroed state.


class Outcome(Record):
    """The fields of a game's state that the adapters read; `start` and `step` keep them true."""

    score: int = field(np.int16)
    over: bool = field(np.bool_)
    won: bool = field(np.bool_)
    legal: Array = varies()  # The action mask, as `int8`: all 0 exactly when the game is over.


def outcome_fields(actions: int) -> list[tuple[Any, ...]]:
    """The score, the ending and the action mask, with which a state's `record` begins."""
    return list((Outcome.fields | {"legal": field(np.int8, actions)}).items())


class Observation(NamedTuple):
    """One `obs_type`.

    Attributes:
        layout: its fields.
        write: the kernel `(state, zeroed observation)` that fills them with what the player sees.
        update: optional, to make `copy=False` faster. The kernel `(state, observation)` rewrites
            what the last step changed, in fields of `int8` or `float32`, and returns True; or it
            returns False, to have all of it written.
    """

    layout: Layout
    write: Write
    update: Update | None = None


class Stacks(NamedTuple):
    """An array of records in a state, whose unused room `States` then leave out.

    Each record begins with its number of cards, an `int8`, and ends with its array of cards.

    Attributes:
        path: the names of the fields that lead from the state to the array.
        cards: the most that they hold between them.
    """

    path: tuple[str, ...]
    cards: int


class Hidden(NamedTuple):
    """The places that can hide a card, as one row of codes with 0 where a place hides none.

    A card keeps its place in the row until it is turned up.

    Attributes:
        size: the length of the row.
        write: the kernel `(state, zeroed row)` that copies the hidden cards into the row.
        read: the kernel `(row, state)` that copies them back, in another order.
        deal: the action, if any, that turns up so many cards that `turns_up` cannot choose one.
    """

    size: int
    write: Callable[[GameState, Cards], None]
    read: Callable[[Cards, GameState], None]
    deal: int | None = None


class Reader(NamedTuple):
    """How a `"cards"` observation becomes a state again.

    Attributes:
        read: the kernel `(observation, zeroed state, settings)` that fills the state, with the
            unseen cards in the hidden places in any order. It returns `POSSIBLE, 0`, or a key of
            `faults` and a number. Its observation is within the layout's bounds, and no more.
        faults: for each key from 1, what is impossible, where `{number}` stands for that number
            and `{card}` for the card of that code.
    """

    read: Read
    faults: Mapping[int, str]


def refuse_fault(faults: Mapping[int, str], fault: Fault, index: int = 0, games: int = 1) -> None:
    """Raise if a reader found a fault, in observation `index` of a batch of `games`."""
    kind, number = fault
    if kind != POSSIBLE:
        cause = faults[kind].format(number=number, card=NAMES.get(number))
        position = "the position" if games == 1 else f"position {index}"
        raise InputError(f"{position} is impossible: {cause}")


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
    unseen: Callable[[GameState], list[Cards]]  # Views of the places whose cards are hidden.
    drawing: str  # The module that draws a state, imported on the first render.
    notation: str | None = None  # The module whose `NOTATION` reads and writes moves as text.
    resign: int | None = None  # The action that gives the game up.
    score_can_fall: bool = False  # If so, an unfinished game counts 0, so that stalling never pays.
    hidden: Hidden | None = None  # For `hidden_cards`, `open_cards`, `turns_up` and `reader`.
    reader: Reader | None = None  # For `Simulator.from_observations`.
    busy_bytes: int | None = None  # To prefetch, if most steps use only the start of the state.
    stacks: Stacks | None = None  # For smaller `States`.

    @property
    def actions(self) -> int:
        return self.state["legal"].shape[0]

    def part(self, name: str) -> Any:
        """An optional part, for a call that cannot do without it."""
        if (part := getattr(self, name)) is None:
            raise InputError(
                f"this needs the part {name!r}, which the game's Game lacks; "
                "docs/guides/adding-a-game.md shows how to write it"
            )
        return part

    def layout(self, obs_type: str, open_cards: bool = False) -> Layout:
        """The fields of an observation. With `open_cards`, the last is `hidden`."""
        layout = self.observations[one_of("obs_type", obs_type, self.observations)].layout
        return layout.with_hidden(self.part("hidden").size) if open_cards else layout

    def settings_array(self) -> Array:
        """The settings as an array of one record, which is how compiled code takes them."""
        return np.array([self.settings], self.settings.dtype)
