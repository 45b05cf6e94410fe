"""A game that is played elsewhere, as far as the user has typed it in."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from solitaire_agents.cli.terminal.board import Board
from solitaire_agents.records import Header
from solitaire_envs import text
from solitaire_envs.cards import (
    FACE_DOWN,
    FIRST_CARD,
    NO_CARD,
    RANKS,
    SUIT_SYMBOLS,
    Cards,
    suit_count,
)
from solitaire_envs.for_agents import card_of, load_game, words, words_of
from solitaire_envs.notation import Position, RefusedError
from solitaire_envs.simulator import Simulator

# A card that shows in so many random arrangements of the unknown ones is sure to show.
ARRANGEMENTS = 256


class Entry(NamedTuple):
    """What the user typed at one prompt: moves, or the cards that they showed."""

    actions: tuple[int, ...] = ()
    cards: tuple[int, ...] = ()


class State(NamedTuple):
    board: Board  # Its unknown cards are drawn at random, and nothing shows them.
    position: Position  # What is known.
    waiting: tuple[int, ...] = ()  # Actions, the first of which turns up cards yet to be typed,
    places: tuple[int, ...] = ()  # which lie at these places of `position.hidden`.


class FollowedGame:
    def __init__(self, header: Header, start: str) -> None:
        """`start` is the text of the first position."""
        self.header, self.start, self.entries = header, start, list[Entry]()
        self._pack = load_game(header.env_id).pack
        self._simulator = Simulator(
            header.env_id, obs_type="cards", open_cards=True, **header.rule_options
        )
        position = text.read_position(header.env_id, start)
        self._states = [State(self._board_at(position), position)]

    @property
    def state(self) -> State:
        return self._states[-1]

    @property
    def takes_ranks(self) -> bool:
        """Whether a card is wanted, and its rank is enough."""
        return bool(self.state.places) and suit_count(self._pack) == 1

    def enter(self, entry: Entry) -> None:
        """Take it whole, or refuse it and change nothing."""
        board, position, waiting, places = self.state
        if len(entry.cards) != len(places) or bool(entry.actions) == bool(places):
            wanted = words.plural(len(places), "card") if places else "a move"
            raise RefusedError(f"That is {words.plural(len(entry.cards), 'card')}; type {wanted}.")
        self._check_unseen(entry.cards)
        hidden = position.hidden.copy()
        hidden[list(places)] = entry.cards
        self._states.append(
            self._play(board, position._replace(hidden=hidden), waiting + entry.actions)
        )
        self.entries.append(entry)

    def undo(self) -> None:
        del self.entries[-1], self._states[-1]

    def read_cards(self, typed: str) -> tuple[int, ...]:
        """In the user's suits. With one suit, a rank is enough."""
        suits = self.state.position.suits
        names = with_suits(words_of(typed), self._pack, suits.letters[0])
        return tuple(suits.in_env(card_of(name, f"card {n}")) for n, name in enumerate(names, 1))

    def _check_unseen(self, cards: tuple[int, ...]) -> None:
        position = self.state.position
        states = self._simulator.from_observations(position.open_observation()[None], seed=0)
        unseen = dict(enumerate(self._simulator.unseen(states).ravel().tolist(), FIRST_CARD))
        for card, typed in Counter(cards).items():
            left = unseen[card] - np.count_nonzero(position.hidden == card)
            if card not in self._pack:
                suits = " ".join(SUIT_SYMBOLS[: suit_count(self._pack)])
                raise RefusedError(f"{words.LABELS[card]} is not in this game's deck, of {suits}.")
            if typed > left:
                copies = f"only {left} more can show" if left else "every one has been seen"
                raise RefusedError(f"{words.LABELS[card]} cannot be there: {copies}.")

    def _play(self, board: Board, position: Position, actions: tuple[int, ...]) -> State:
        """As far as the first action that turns up a card which is not known."""
        for played, action in enumerate(actions):
            if not (0 <= action < len(mask := board.info["action_mask"]) and mask[action]):
                raise RefusedError(f"Action {action} is illegal.")
            arranged = np.tile(position.open_observation(), (ARRANGEMENTS, 1))
            states = self._simulator.from_observations(arranged, seed=0)
            after, _ = self._simulator.step(states, np.full(ARRANGEMENTS, action))
            shown = (self._simulator.hidden_cards(after) == NO_CARD).all(axis=0)
            if places := np.flatnonzero(shown & (position.hidden == FACE_DOWN)).tolist():
                return State(board, position, actions[played:], tuple(places))
            board = self._board_at(position)
            board.step(action)
            hidden = np.where(shown, NO_CARD, position.hidden).astype(np.int8)
            position = position._replace(observation=board.observation, hidden=hidden)
        return State(board, position)

    def _board_at(self, position: Position) -> Board:
        return Board(self.header, {}, suits=position.suits, position=position)


def with_suits(typed: list[str], pack: Cards, suit: str) -> list[str]:
    """The words, with the suit after each that is only a rank, if the pack has just one."""
    ranks = {*RANKS, "10"} if suit_count(pack) == 1 else set()
    return [word + suit if word.upper() in ranks else word for word in typed]
