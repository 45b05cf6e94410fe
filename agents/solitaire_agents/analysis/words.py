"""Values and lines, as a person reads them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.interface.analyst import Line, Row, Scale
from solitaire_agents.records.lines import Header
from solitaire_envs import text
from solitaire_envs.simulator import Simulator


def value_name(scale: Scale) -> str:
    return "Chance of a win" if scale.measure == "win" else "Expected score"


def number_format(scale: Scale) -> str:
    return ".1%" if scale.measure == "win" else ".1f"


class Speller:
    """Spells lines of actions. Only a line's last action shows a card, so it needs none of them."""

    def __init__(self, header: Header, counts_from: int = 0) -> None:
        self._env_id, self._counts_from = header.env_id, counts_from
        self._simulator = Simulator(header.env_id, obs_type="cards", **header.rule_options)

    def positions(self, observation: Row, actions: list[int]) -> NDArray[np.int8]:
        """The observation before each action."""
        states, seen = self._simulator.from_observations(observation[None], seed=0), []
        for action in actions:
            seen.append(self._simulator.observe(states)[0])
            states, _ = self._simulator.step(states, [action])
        return np.array(seen)

    def spell(self, observation: Row, actions: list[int]) -> list[tuple[str, str]]:
        """For each action, what to type and what it does."""
        steps = zip(self.positions(observation, actions), actions, strict=True)
        return [text.spell_move(self._env_id, *step, self._counts_from) for step in steps]

    def fields(self, observation: Row, line: Line) -> dict[str, Any]:
        """A line as the commands' JSON has it."""
        moves = [typed for typed, _ in self.spell(observation, line.actions)]
        return {"moves": moves, "actions": line.actions, "value": line.value}


def moves_text(moves: list[str], limit: int) -> str:
    more = " …" if len(moves) > limit else ""
    return ", ".join(moves[:limit]) + more
