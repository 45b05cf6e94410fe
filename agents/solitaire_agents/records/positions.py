"""The positions of a recorded game, as its player could see them."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.records.lines import GameRecord, Header


class Positions(NamedTuple):
    """A row before each action, and one for the end."""

    observations: NDArray[np.int8]  # With `obs_type="cards"`, and never with open cards.
    masks: NDArray[np.int8]  # Empty at the end, unless the game was left unfinished.


def positions_of(header: Header, game: GameRecord) -> Positions:
    """The game must have been verified."""
    seen = {"obs_type": "cards", "open_cards": False, "max_episode_steps": -1}
    env = dataclasses.replace(header, env_kwargs=header.env_kwargs | seen).make_env()
    steps: list[tuple[Any, ...]] = [env.reset(options=game.options), *map(env.step, game.actions)]
    return Positions(
        np.array([step[0] for step in steps]), np.array([step[-1]["action_mask"] for step in steps])
    )
