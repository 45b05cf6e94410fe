"""What a game provides so that its moves and positions can be written as text."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from solitaire_envs.cards import ENV_SUITS, Cards, Suits
from solitaire_envs.errors import InputError
from solitaire_envs.game import Array, Game


class RefusedError(InputError):
    """A typed move cannot be made, for the reason given."""


class Position(NamedTuple):
    """A position as it was written.

    Attributes:
        observation: the `"cards"` observation, in the env's suits.
        hidden: the field `hidden` of `open_cards`, with `FACE_DOWN` for each card that is not
            known.
        open_cards: whether the text lists hidden cards, and does not just count them.
        suits: the suits that it was written in.
        lines: the line of each thing that a fault of the game's `Reader` can name, such as
            `"column 3"` or `"KS"`.
        counts_from: the number that the text gives its first column or row: 0 or 1.
        assumptions: in sentences, what the reader took for granted where the text is silent.
    """

    observation: Array
    hidden: Cards
    open_cards: bool
    suits: Suits = ENV_SUITS
    lines: Mapping[str, int] = {}
    counts_from: int = 0
    assumptions: tuple[str, ...] = ()

    def open_observation(self) -> Array:
        """The observation under `open_cards`."""
        return np.concatenate([self.observation, self.hidden])


class PositionFormat(NamedTuple):
    """A game's positions as text. The game's `Reader` checks that they are possible.

    Attributes:
        help: how to read the text, in a few lines.
        write: from a `"cards"` observation and its field `hidden`, or `None`, to the text.
        read: from the text, with its comments cut, and the game's pack to the `Position`.
            It raises an `InputError` that begins with the line.
        look_like_columns: whether a deck whose cards stand in groups of these sizes shows the
            table, and not the order of dealing. A size of 0 is a hole in a row of cards.
    """

    help: str
    write: Callable[[Array, Cards | None], str]
    read: Callable[[str, Cards], Position]
    look_like_columns: Callable[[list[int]], bool] = lambda sizes: False


class Notation(NamedTuple):
    """The `NOTATION` of the module that `Game.notation` names.

    The mask decides what is legal. A notation only words the reason, from what a player sees.

    Attributes:
        reminder: the moves, in half a line.
        help: the rules and the moves, in at most 15 lines.
        read: from what was typed (in lower case, with single spaces), the `"cards"` observation
            and the mask to the move's actions. It returns `None` if the words are no move, and
            raises `RefusedError` if the move is illegal.
        spell: from a legal action and the `"cards"` observation to what to type, and what that
            does in words.
        positions: the text of positions, if the game has one.
        numbering: a sentence that says how columns and rows are numbered.
        instructions: from the `Game` to its rules and moves in full. `help` serves without it.
        from_one: this notation with columns and rows counted from 1, if a `Position` can count
            so. The `text` and `text_within` of the game's drawing then take `counts_from` too.
    """

    reminder: str
    help: str
    read: Callable[[str, Array, Array], list[int] | None]
    spell: Callable[[int, Array], tuple[str, str]]
    positions: PositionFormat | None = None
    numbering: str = ""
    instructions: Callable[[Game], str] | None = None
    from_one: "Notation | None" = None
