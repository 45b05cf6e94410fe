"""One game on show, for `solitaire watch`, `play` and `replay`."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from rich.text import Text

from solitaire_agents.agent import Agent, actions_of
from solitaire_agents.records import Header
from solitaire_agents.records.referee import result_of
from solitaire_envs.drawing import words


class Board:
    """A game under a header's rules, with the actions that led to its position."""

    def __init__(self, header: Header, options: Mapping[str, Any], mode: str = "ansi") -> None:
        self.header, self.options = header, dict(options)
        self.env = header.make_env(mode)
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

    def ask(self, agent: Agent, first: bool) -> int:
        """The agent's action in this position; `first` makes it start afresh."""
        batch = self.observation[None], self.info["action_mask"][None], np.array([first])
        return actions_of(agent, *batch).tolist()[0]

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
        start = f"deal {self.options['deal']}" if "deal" in self.options else "given deck"
        parts = [self.header.env_id, start, player, f"move {len(self.actions)}"]
        if self.info["illegal"]:
            parts.append(f"action {self.actions[-1]} is illegal")
        caption = Text.styled(" " + " · ".join(parts), words.FAINT)
        return Text("\n").join([caption, Text.from_ansi(str(self.env.render()).rstrip("\n"))])
