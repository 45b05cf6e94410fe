"""The rules of every game as pure functions over batches of positions, for search."""

from typing import Any

import numpy as np

from solitaire_envs.cards import FIRST_CARD, LAST_CARD, NAMES, NO_CARD
from solitaire_envs.checks.arguments import deal_numbers, one_per_game, whole_number, whole_numbers
from solitaire_envs.core import branching, episode, hidden
from solitaire_envs.core.batch import Batch
from solitaire_envs.core.reading import apply_masks, read_states
from solitaire_envs.core.states import (
    States,
    episodes_in,
    memory_of,
    packed,
    room_to_unpack,
    states_of,
    unpacked,
)
from solitaire_envs.errors import InputError
from solitaire_envs.game import Array

__all__ = ["Simulator", "States"]


class Simulator:
    """Steps any positions of one game, with no episode around them. Threads can share one.

    A `seed` is a whole number, from which each position gets a draw of its own; or an array with
    one for each position, whose draw then does not depend on the rest of the batch; or a NumPy
    `Generator`; or `None`, for a draw that cannot be repeated.

    Args:
        env_id: a registered id.
        **arguments: those of the env. A simulator has no resets and no step limit, and an illegal
            action always raises, so `deals`, `max_episode_steps`, `on_illegal` and
            `illegal_reward` have no effect.

    Attributes:
        layout: the fields of what `observe` gives.
    """

    def __init__(self, env_id: str, **arguments: Any) -> None:
        limit = arguments.pop("max_episode_steps", None)
        self._batch = Batch(env_id, 1, limit, episode.DISABLED, 1, **arguments)
        self.layout = self._batch.layout

    def deal(self, numbers: Any) -> States:
        """The opening positions of these deal numbers."""
        batch, numbers = self._batch, deal_numbers("numbers", numbers)
        memory, episodes = self._new(len(numbers))
        resets = np.zeros(len(numbers), episode.reset_dtype(batch.game))
        resets["kind"], resets["deal"] = episode.DEAL, numbers
        batch.kernels.restart(batch.games._replace(episodes=episodes, resets=resets)[:])
        return packed(batch.kind, memory)

    def from_observations(self, observations: Any, seed: Any = None, masks: Any = None) -> States:
        """Positions that look like these `"cards"` observations, whatever the own `obs_type`.

        The hidden cards are drawn uniformly, and apart for each row. With `open_cards` they are
        those of the field `hidden`, and only places that hold 1 (face down) there are drawn.

        Give the env's `masks` too. They show what the cards cannot: that a game was resigned, and
        which moves `no_repeats` forbids. A position whose mask is empty has ended.
        """
        batch = self._batch
        batch.game.part("reader")
        seen = batch.game.layout("cards", batch.open_cards).rows(observations)
        games = read_states(batch.game, seen, _seeds(seed, len(seen)), batch.open_cards)
        if masks is not None:
            apply_masks(batch.game, games, masks)
        memory, episodes = self._new(len(games))
        as_bytes = np.dtype((np.void, games.itemsize))  # NumPy would copy field by field.
        episodes["game"].view(as_bytes)[:] = games.view(as_bytes)
        episodes["deal"], episodes["ended"] = episode.NO_DEAL, games["over"]
        return packed(batch.kind, memory)

    def step(self, states: States, actions: Any, turns_up: Any = None) -> tuple[States, Array]:
        """The positions after one action each, and the rewards. `states` stay as they are.

        An ended game stays too, with reward 0, whatever its action.

        Args:
            states: the parents.
            actions: a legal action for each.
            turns_up: for each, the code of a hidden card, which the step then turns up if it turns
                one up; or 0 to choose none, as a Spider deal needs. Of two cards that one move
                turns up, it is the one that comes first in `hidden_cards`.
        """
        game, kind = self._batch.game, self._batch.kind
        parents = memory_of(kind, states)
        actions = one_per_game("actions", actions, len(parents))
        children, rewards = np.empty_like(parents), np.empty(len(parents))
        arguments = (
            parents,
            actions.astype(np.int64),
            self._batch.settings,
            children,
            rewards,
            *room_to_unpack(kind, children),
        )
        if turns_up is None:
            outcome, index = branching.stepper(game.step, kind.packing)(*arguments)
        else:
            step = branching.choosing_stepper(game.step, kind.packing, game.part("hidden"))
            turns_up = _card_codes(turns_up, len(parents))
            outcome, index = step(*arguments, turns_up, hidden.workspace_for(game))
        if outcome == branching.ILLEGAL:
            raise InputError(f"action {actions[index]} is illegal in position {index}; see masks")
        if outcome == branching.NOT_HIDDEN:
            raise InputError(
                f"turns_up has {NAMES[turns_up[index]]} for position {index}, where it is not "
                "hidden; see unseen(), or give 0 to choose no card"
            )
        if outcome == branching.MANY_CARDS:
            raise InputError(
                f"turns_up cannot choose the cards of a deal; give 0 for position {index}"
            )
        return states_of(kind, children), rewards

    def observe(self, states: States) -> Array:
        """What the env would show of each position."""
        batch = self._batch
        nodes = memory_of(batch.kind, states)
        observations, outputs = batch.new_observations(len(nodes))
        batch.kernels.observe_nodes(nodes, *room_to_unpack(batch.kind, nodes), *outputs)
        return observations

    def unseen(self, states: States) -> Array:
        """The copies of each card still hidden, as `(games, 13, 4)`: by rank, ace first, and suit.

        They give the odds of `turns_up`. Place `i` of a flattened row is the card of code `i + 4`.
        """
        return hidden.unseen(self._batch.game, self._episodes(states))

    def hidden_cards(self, states: States) -> Array:
        """The hidden cards' codes in place, and 0 elsewhere, as the envs give them."""
        return hidden.hidden_cards(self._batch.game, self._episodes(states))

    def resample_hidden(self, states: States, seed: Any = None) -> States:
        """The same positions with the hidden cards drawn again, whatever their order was."""
        kind = self._batch.kind
        memory = unpacked(kind, states)
        episodes = episodes_in(kind, memory)
        hidden.resample(self._batch.game, episodes, _seeds(seed, len(episodes)))
        episodes["deal"] = episode.NO_DEAL
        return packed(kind, memory)

    def _episodes(self, states: States) -> Array:
        return episodes_in(self._batch.kind, unpacked(self._batch.kind, states))

    def _new(self, count: int) -> tuple[Array, Array]:
        """Zeroed episodes, as bytes and as records."""
        memory = np.zeros((count, self._batch.kind.dtype.itemsize), np.uint8)
        return memory, episodes_in(self._batch.kind, memory)


def _seeds(seed: Any, games: int) -> Array:
    if isinstance(seed, list | tuple | range) or np.ndim(seed) > 0:
        return one_per_game("seed", whole_numbers("seed", seed, np.uint64), games)
    if seed is not None and not isinstance(seed, np.random.Generator):
        seed = whole_number("seed", seed, 0)
    return np.random.default_rng(seed).integers(2**64, size=games, dtype=np.uint64)


def _card_codes(given: Any, games: int) -> Array:
    cards = one_per_game("turns_up", given, games)
    wrong = (cards != NO_CARD) & ((cards < FIRST_CARD) | (cards > LAST_CARD))
    if wrong.any():
        raise InputError(
            f"turns_up has {cards[wrong][0]}, which is no card: codes run from {FIRST_CARD} to "
            f"{LAST_CARD}, and 0 chooses none"
        )
    return cards.astype(np.int8)
