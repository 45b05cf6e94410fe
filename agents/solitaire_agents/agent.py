"""What an agent is."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray


class Agent(Protocol):
    """A player that sees observations and masks, and never the env, its seed or the deal."""

    # The env arguments that it plays under: at most `obs_type` and `no_repeats`.
    env_kwargs: dict[str, Any]

    def act(
        self,
        observations: NDArray[np.int8],
        masks: NDArray[np.int8],
        first: NDArray[np.bool_] | None = None,
    ) -> NDArray[np.int64]:
        """One action for each game of a batch; any action for an ended game, whose mask is empty.

        `first` marks the games that have just begun, for agents that remember.
        """
