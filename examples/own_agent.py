"""Your own agent: it plays Poker Slide for flushes, with a row for each suit.

Run this file, or: solitaire eval PokerSlide-v0 --agent examples.own_agent:SuitSorter
"""

import numpy as np
from numpy.typing import NDArray

import solitaire_agents
from solitaire_envs.poker_slide import FEATURES
from solitaire_envs.poker_slide.actions import FROM_STOCK, LEFT, arrow_at, push_action


class SuitSorter:
    def __init__(self, env_id: str, seed: int = 0) -> None:
        self.env_kwargs = {"obs_type": "features"}

    def act(
        self,
        observations: NDArray[np.int8],
        masks: NDArray[np.int8],
        first: NDArray[np.bool_] | None = None,
    ) -> NDArray[np.int64]:
        suits = FEATURES.split(observations)["hand_suit"].argmax(axis=1)
        return np.array([push_action(FROM_STOCK, arrow_at(LEFT, suit)) for suit in suits])


def first_legal(observation: NDArray[np.int8], mask: NDArray[np.int8]) -> int:
    """A plain function of one game will do as well."""
    return int(mask.argmax())


if __name__ == "__main__":
    for agent in (SuitSorter("PokerSlide-v0"), first_legal):
        result = solitaire_agents.evaluate(agent, "PokerSlide-v0", games=200, deals="validation")
        print(f"{result.agent} scored {result.mean_score:.1f} on average.")
