"""From `"cards"` observations back to states, through a game's `Reader`."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from solitaire_envs.cards import FACE_DOWN, FIRST_CARD, NO_CARD, Cards
from solitaire_envs.checks.arguments import as_array
from solitaire_envs.compiled import as_index, as_int, as_record, entry, fill, kernel
from solitaire_envs.core.hidden import HiddenRows, count_copies, cover, draw, workspace_for
from solitaire_envs.errors import InputError
from solitaire_envs.game import POSSIBLE, Array, Fault, Game, Hidden, Read, refuse_fault

NOT_HIDDEN, LEFT_OUT, NO_SUCH_PLACE = -1, -2, -3  # Apart from a game's own faults, which count up.
FAULTS = {
    NOT_HIDDEN: "{card} is among the hidden cards more often than the cards on show allow",
    LEFT_OUT: "place {number} of the field 'hidden' needs a card",
    NO_SUCH_PLACE: "place {number} of the field 'hidden' has a card, but none is hidden there",
}


def read_states(game: Game, observations: Any, seeds: Any = 0, open_cards: bool = False) -> Array:
    """The `game.state` records that look like a batch of `"cards"` observations.

    The hidden cards are drawn by `seeds`, one for each observation or one for all. With
    `open_cards` they are those of the field `hidden`, and only its `FACE_DOWN` places are drawn.
    """
    reader = game.part("reader")
    layout = game.layout("cards", open_cards)
    rows = layout.rows(observations)
    states = np.zeros(len(rows), game.state)
    read = _kernel(reader.read, game.part("hidden"), game.layout("cards").dtype)
    seeds = np.full(len(rows), seeds, np.uint64)
    index, fault = read(rows, game.settings_array(), seeds, workspace_for(game), states)
    refuse_fault(FAULTS | dict(reader.faults), fault, index, len(rows))
    return states


def apply_masks(game: Game, states: Array, masks: Any) -> None:
    """Give states that were read the env's own masks, and end those that have no legal action."""
    given = as_array("masks", masks)
    if given.shape != states["legal"].shape:
        raise InputError(f"masks must have shape {states['legal'].shape}, not {given.shape}")
    if not np.isin(given, (0, 1)).all():
        raise InputError("masks must hold only 0 and 1")
    allowed = states["legal"] != 0
    if game.resign is not None:  # A history can leave nothing else to do.
        allowed[:, game.resign] = ~states["over"]
    if len(wrong := np.argwhere((given != 0) & ~allowed)):
        index, action = wrong[0]
        raise InputError(
            f"mask {index} has action {action}, which is illegal in position {index}: "
            "give each observation its own mask, and the simulator the env's rules"
        )
    states["legal"], states["over"] = given, ~given.any(axis=1)


@kernel
def keep_known(known: Cards, cards: Cards, copies: Cards) -> Fault:
    """Put the known cards into a covered row, and take them from the `copies` left to draw."""
    for place in range(len(known)):
        card = as_int(known[place])
        if cards[place] == NO_CARD:
            if card != NO_CARD:
                return NO_SUCH_PLACE, place
        elif card >= FIRST_CARD:
            if copies[as_index(card)] == 0:
                return NOT_HIDDEN, card
            copies[as_index(card)] -= 1
            cards[place] = card
        elif card != FACE_DOWN:
            return LEFT_OUT, place
    return POSSIBLE, 0


@functools.cache
def _kernel(read: Read, hidden: Hidden, layout: np.dtype) -> Callable[..., tuple[int, Fault]]:
    write_hidden, read_hidden, shown = hidden.write, hidden.read, layout.itemsize

    @entry
    def read_observations(
        rows: Array, settings: Array, seeds: Array, workspaces: Array, states: Array
    ) -> tuple[int, Fault]:
        """The first impossible observation and its fault, if there is one."""
        work: HiddenRows = workspaces[0]
        for index in range(len(rows)):
            state = states[index]
            fault, number = read(as_record(rows[index], layout), state, settings[0])
            if fault != POSSIBLE:
                return index, (as_int(fault), as_int(number))
            fill(work.cards, NO_CARD)
            write_hidden(state, work.cards)
            count_copies(work.cards, work.copies)
            cover(work.cards)
            found = keep_known(rows[index][shown:], work.cards, work.copies)
            if found[0] != POSSIBLE:
                return index, found
            draw(work.cards, work.copies, work.pool, seeds[index])
            read_hidden(work.cards, state)
        return 0, (POSSIBLE, 0)

    return read_observations
