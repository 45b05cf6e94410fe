"""A fair tree search for Poker Slide: expectimax over guesses at the hidden cards."""

import argparse
from typing import Any

import gymnasium as gym
import numpy as np

ENV_ID = "solitaire_envs:PokerSlide-v0"
GUESSES = 3


def action_values(sandbox: Any, depth: int) -> dict[int, float]:
    """The points that each legal action is expected to gain within `depth` plays."""
    position = sandbox.clone_state()
    _, info = sandbox.observe()
    values = dict.fromkeys(np.flatnonzero(info["action_mask"]).tolist(), 0.0)
    guesses = GUESSES if depth > 1 else 1  # One play's points depend on no hidden card.
    for _ in range(guesses):
        # A clone holds the true stock, so a search that did not reshuffle it would be peeking.
        sandbox.restore_state(position)
        sandbox.resample_hidden()
        guess = sandbox.clone_state()
        for action in values:
            sandbox.restore_state(guess)
            _, gain, over, _, _ = sandbox.step(action)
            if depth > 1 and not over:
                gain += max(action_values(sandbox, depth - 1).values())
            values[action] += gain / guesses
    return values


def play(deal: int, depth: int) -> int:
    env: Any = gym.make(ENV_ID).unwrapped
    sandbox: Any = gym.make(ENV_ID).unwrapped
    env.reset(options={"deal": deal})
    sandbox.reset(seed=0)  # Seeds the guesses.
    over = False
    while not over:
        sandbox.restore_state(env.clone_state())
        values = action_values(sandbox, depth)
        _, _, over, _, info = env.step(max(values, key=values.__getitem__))
    return info["score"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=3)
    parser.add_argument("--depth", type=int, default=2)
    arguments = parser.parse_args()
    for deal in range(1_000_000, 1_000_000 + arguments.games):
        print(f"Validation deal {deal} scored {play(deal, arguments.depth)}.")
