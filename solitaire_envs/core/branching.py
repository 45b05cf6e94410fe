"""The simulator's step: from parents, which stay as they are, to their children."""

import functools
from collections.abc import Callable

import numpy as np

from solitaire_envs.cards import NO_CARD, Cards
from solitaire_envs.compiled import (
    as_int,
    draw_below,
    entry,
    fill,
    kernel,
    merged_kernel,
    scramble,
)
from solitaire_envs.core.episode import NO_DEAL, BatchSettings, Episode
from solitaire_envs.core.packing import Packing, pack, unpack
from solitaire_envs.game import Array, GameState, Hidden, Step

NOWHERE = -1
# Why a call stopped, if it did.
DONE, ILLEGAL, NOT_HIDDEN, MANY_CARDS = range(4)


@kernel
def is_allowed(game: GameState, action: int) -> bool:
    return game.over or (0 <= action < len(game.legal) and game.legal[action] != 0)


@merged_kernel
def play(step: Step, child: Episode, action: int, settings: BatchSettings) -> float:
    """Step a copy of a parent, which leaves the episode of any env that it was cloned from."""
    reward = 0.0 if child.game.over else step(child.game, action, settings.game)
    child.steps, child.cloned, child.ended = 0, False, child.game.over
    return reward


@functools.cache
def stepper(step: Step, packing: Packing) -> Callable[..., tuple[int, int]]:
    is_packed = packing.stacks > 0

    @entry
    def step_parents(
        parents: Array,
        actions: Array,
        settings: Array,
        children: Array,
        rewards: Array,
        memory: Array,  # These two are from `states.room_to_unpack`.
        episodes: Array,
    ) -> tuple[int, int]:
        """`DONE`, or why a position is refused; and its index."""
        for index in range(len(parents)):
            row = 0 if is_packed else index
            unpack(packing, parents[index], memory[row])
            child = episodes[row]
            if not is_allowed(child.game, actions[index]):
                return ILLEGAL, index
            rewards[index] = play(step, child, actions[index], settings[0])
            if is_packed:
                pack(packing, memory[row], children[index])
        return DONE, 0

    return step_parents


@kernel
def first_turned_up(before: Cards, after: Cards) -> int:
    for place in range(len(before)):
        if before[place] != NO_CARD and after[place] == NO_CARD:
            return place
    return NOWHERE


@kernel
def any_hidden(cards: Cards) -> bool:
    hidden = 0
    for card in cards:
        hidden |= card
    return hidden != NO_CARD


@kernel
def place_of(cards: Cards, wanted: int) -> int:
    """Where a copy of the card is hidden, or `NOWHERE`.

    The row's own order picks the copy. Always taking the first would leave the rest not uniform.
    """
    copies, stream = 0, np.uint64(0)
    for card in cards:
        copies += card == wanted
        stream = stream * np.uint64(61) + np.uint64(card)
    if copies > 0:
        _, skipped = draw_below(scramble(stream), np.uint64(copies))
        for place in range(len(cards)):
            skipped -= cards[place] == wanted
            if skipped < 0:
                return place
    return NOWHERE


@functools.cache
def choosing_stepper(
    step: Step, packing: Packing, hidden: Hidden
) -> Callable[..., tuple[int, int]]:
    write_hidden, read_hidden = hidden.write, hidden.read
    is_packed = packing.stacks > 0
    deal = NOWHERE if hidden.deal is None else hidden.deal

    @entry
    def step_parents_choosing(
        parents: Array,
        actions: Array,
        settings: Array,
        children: Array,
        rewards: Array,
        memory: Array,
        episodes: Array,
        turns_up: Array,
        workspaces: Array,
    ) -> tuple[int, int]:
        """The rules say which place a step turns up: step, put the card there, and step again."""
        before, after = workspaces[0].cards, workspaces[0].after
        for index in range(len(parents)):
            row = 0 if is_packed else index
            scratch, child = memory[row], episodes[row]
            unpack(packing, parents[index], scratch)
            action = actions[index]
            card = NO_CARD if child.game.over else as_int(turns_up[index])
            if not is_allowed(child.game, action):
                return ILLEGAL, index
            if card != NO_CARD:
                if action == deal:
                    return MANY_CARDS, index
                fill(before, NO_CARD)
                write_hidden(child.game, before)
            rewards[index] = play(step, child, action, settings[0])
            if card != NO_CARD:
                fill(after, NO_CARD)
                write_hidden(child.game, after)
                turned, source = first_turned_up(before, after), place_of(before, card)
                if source == NOWHERE and any_hidden(before):
                    return NOT_HIDDEN, index
                if turned != NOWHERE and before[turned] != card:
                    before[turned], before[source] = card, before[turned]
                    unpack(packing, parents[index], scratch)
                    read_hidden(before, child.game)
                    child.deal = NO_DEAL
                    rewards[index] = play(step, child, action, settings[0])
            if is_packed:
                pack(packing, scratch, children[index])
        return DONE, 0

    return step_parents_choosing
