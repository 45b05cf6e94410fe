"""One game on show, for `solitaire watch`, `play`, `replay`, `hint`, `follow` and `solve`."""

import math
import secrets
from collections.abc import Iterable, Mapping
from typing import Any, cast

import numpy as np
from rich.text import Text

from solitaire_agents.interface.agent import Agent, actions_of
from solitaire_agents.records import Header
from solitaire_agents.records.referee import result_of
from solitaire_envs import text
from solitaire_envs.cards import ENV_SUITS, Suits
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import load_game, rows_free, words
from solitaire_envs.notation import Position
from solitaire_envs.simulator import Simulator, States

# The caption; then a note, the prompt, an empty line, two lines of result and the shell's prompt.
ROWS_AROUND = 7


class Board:
    """A game under a header's rules, with the actions that led to its position."""

    def __init__(
        self,
        header: Header,
        options: Mapping[str, Any],
        mode: str = "ansi",
        suits: Suits = ENV_SUITS,
        position: Position | None = None,
    ) -> None:
        """The game begins as the reset `options` say or, with none, at the `position`."""
        self.header, self.options, self.suits = header, dict(options), suits
        self.counts_from = 0 if position is None else position.counts_from
        self.env = header.make_env(mode)
        self._game = cast(SolitaireEnv, self.env.unwrapped)
        if position is not None:
            self._game.set_starts(_drawn(header, position))
        self.go_to([])

    def go_to(self, actions: Iterable[int]) -> None:
        """Deal afresh and play these actions. Unlike a clone, that rewinds the step limit too."""
        self.observation, self.info = self.env.reset(options=self.options)
        self.actions: list[int] = []
        self._over = self.ended = False
        for action in actions:
            self.step(action)

    def step(self, action: int) -> None:
        self.observation, _, self._over, truncated, self.info = self.env.step(action)
        self.actions.append(int(action))
        self.ended = self._over or truncated

    def read_move(self, typed: str) -> list[int]:
        """The actions of a typed move, which is refused unless it can be played whole."""
        limit = self.header.env_kwargs["max_episode_steps"]
        steps_left = math.inf if limit == -1 else limit - len(self.actions)
        env_id = self.header.env_id
        return text.read_whole_move(env_id, self._game, typed, steps_left, self.counts_from)

    def spell_move(self, action: int) -> tuple[str, str]:
        """What to type for an action, and what it does, in the user's numbers and suits."""
        env_id = self.header.env_id
        typed, meaning = text.spell_move(env_id, self.observation, action, self.counts_from)
        return typed, self.suits.shown(meaning)

    def ask(self, agent: Agent, first: bool) -> int:
        """The agent's action in this position; `first` makes it start afresh."""
        batch = self.observation[None], self.info["action_mask"][None], np.array([first])
        return actions_of(agent, *batch).tolist()[0]

    def hidden_count(self) -> int:
        return int(np.count_nonzero(self._game.hidden_cards()))

    def result(self) -> tuple[int, str]:
        """The score that counts and the ending, as a record has them."""
        score, won = self.info["score"], self.info["is_success"]
        return result_of(self.header, self.actions, score, self._over, won)

    def summary(self) -> str:
        score, end = self.result()
        how = "Stopped at the step limit" if end == "truncated" else end.capitalize()
        return f"{how} after {words.plural(len(self.actions), 'move')}, with a score of {score}."

    def text(self, player: str) -> Text:
        """The position under a line that says whose game it is and how far it has come."""
        given = "given deck" if self.options else "given position"
        start = f"deal {self.options['deal']}" if "deal" in self.options else given
        parts = [self.header.env_id, start, player, f"move {len(self.actions)}"]
        if self.info["illegal"]:
            parts.append(f"action {self.actions[-1]} is illegal")
        caption = Text.styled(" " + " · ".join(parts), words.FAINT)
        return Text("\n").join([caption, self.drawing(ROWS_AROUND)])

    def drawing(self, rows_around: int) -> Text:
        """The position, in what is left of the terminal's height."""
        board = self._game.board(rows_free(rows_around), self.counts_from)
        return words.in_suits(board, self.suits)


def _drawn(header: Header, position: Position) -> States:
    """The position, with the cards that it does not know drawn at random."""
    rules = {name: header.env_kwargs[name] for name in load_game(header.env_id).rules}
    simulator = Simulator(header.env_id, obs_type="cards", open_cards=True, **rules)
    # Not the agent's seed, from which it could work the cards out.
    states = simulator.from_observations(position.open_observation()[None], secrets.randbits(63))
    if states.over[0]:
        raise InputError(f"in this position the game is over, with a score of {states.scores[0]}")
    return states
