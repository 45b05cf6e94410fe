"""A fair tree search on the simulator: expectimax over guesses at the hidden cards.

Run this file, or: solitaire eval PokerSlide-v0 --agent examples.tree_search:Expectimax
"""

import argparse

import numpy as np
from numpy.typing import NDArray

import solitaire_agents
from solitaire_agents.seeding import game_seed
from solitaire_envs import Simulator, States


class Expectimax:
    """Plays for the most reward within `depth` actions. Each level of the tree is one batch."""

    def __init__(self, env_id: str, seed: int = 0, depth: int = 2, guesses: int = 3) -> None:
        self.env_kwargs = {"obs_type": "cards"}
        self.simulator = Simulator(env_id, **self.env_kwargs)
        self.seed, self.depth, self.guesses = seed, depth, guesses

    def act(
        self,
        observations: NDArray[np.int8],
        masks: NDArray[np.int8],
        first: NDArray[np.bool_] | None = None,
    ) -> NDArray[np.int64]:
        actions = np.zeros(len(masks), np.int64)
        for game in np.flatnonzero(masks.any(axis=1)):
            # Seeded by the game, so that its play does not depend on the others in the batch.
            rng = np.random.default_rng(game_seed(self.seed, observations[game]))
            root = self.simulator.from_observations(observations[[game]], 0, masks[[game]])
            (values,) = self.action_values(root, self.depth, rng)
            actions[game] = values.argmax()
        return actions

    def action_values(self, states: States, depth: int, rng: np.random.Generator) -> NDArray:
        """The reward that each action is expected to bring, or minus infinity if it is illegal."""
        guesses = self.guesses if depth > 1 else 1
        copies = states[np.arange(len(states)).repeat(guesses)]
        # Guessed afresh at each level, or a choice there would know the cards still to come.
        worlds = self.simulator.resample_hidden(copies, seed=int(rng.integers(2**63)))
        parents, actions = worlds.masks.nonzero()
        children, returns = self.simulator.step(worlds[parents], actions)
        if depth > 1:
            later = self.action_values(children, depth - 1, rng).max(axis=1)
            returns = returns + np.where(children.over, 0, later)
        values = np.full(worlds.masks.shape, -np.inf)
        values[parents, actions] = returns
        return values.reshape(len(states), guesses, values.shape[1]).mean(axis=1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=20)
    parser.add_argument("--depth", type=int, default=2)
    arguments = parser.parse_args()
    agent = Expectimax("PokerSlide-v0", depth=arguments.depth)
    result = solitaire_agents.evaluate(agent, "PokerSlide-v0", arguments.games, deals="validation")
    print(f"Looking {arguments.depth} plays ahead scored {result.mean_score:.1f} on average.")
