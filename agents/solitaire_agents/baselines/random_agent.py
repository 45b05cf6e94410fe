"""The floor: every legal action is as likely as any other, resigning included."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.interface.agent import checked_masks
from solitaire_agents.seeding import GameStreams
from solitaire_envs.for_agents import load_game


class RandomAgent:
    def __init__(self, env_id: str, seed: int = 0) -> None:
        self.env_kwargs: dict[str, Any] = {}
        self._actions = load_game(env_id).actions
        self._streams = GameStreams(seed)

    def act(
        self,
        observations: NDArray[np.int8],
        masks: NDArray[np.int8],
        first: NDArray[np.bool_] | None = None,
    ) -> NDArray[np.int64]:
        legal = checked_masks(masks, len(observations), self._actions) != 0
        legal_so_far = legal.cumsum(axis=1, dtype=np.int16)
        skipped = (self._streams.uniform(observations, first) * legal_so_far[:, -1]).astype(
            np.int16
        )
        return (legal_so_far > skipped[:, None]).argmax(axis=1)
