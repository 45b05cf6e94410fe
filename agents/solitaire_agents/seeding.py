"""Randomness that depends on the agent's seed and one game, not on the batch or the worker."""

import hashlib

import numpy as np
from numpy.typing import ArrayLike, NDArray

from solitaire_agents.interface.agent import new_games
from solitaire_envs.compiled import GOLDEN_GAMMA, scramble
from solitaire_envs.for_agents import whole_number


def game_seed(seed: int, first_observation: NDArray[np.int8]) -> int:
    """A number below 2**64 with which to seed the play of one game."""
    content = b"%d " % seed + np.asarray(first_observation, np.int8).tobytes()
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest(), "little")


class GameStreams:
    """A SplitMix64 stream for each slot of a batch, begun afresh from `game_seed` in each game."""

    def __init__(self, seed: int) -> None:
        self._seed = whole_number("seed", seed, 0)
        self._states = np.empty(0, np.uint64)

    def uniform(
        self, observations: NDArray[np.int8], first: ArrayLike | None
    ) -> NDArray[np.float64]:
        """The next number in [0, 1) for each game. Call it once in every `act`."""
        begun = new_games(first, len(observations), len(self._states))
        states = np.resize(self._states, len(observations))
        for slot in np.flatnonzero(begun):
            states[slot] = game_seed(self._seed, observations[slot])
        self._states = states + GOLDEN_GAMMA
        bits = np.asarray(scramble(self._states))  # type: ignore[arg-type]
        return (bits >> np.uint64(11)) / 2**53
