"""Train with stock Stable-Baselines3 calls, then evaluate the model beside random play.

Needs `pip install ".[train]"`. Run it as: python examples/train_sb3.py [STEPS]
"""

import sys

import numpy as np
from numpy.typing import NDArray
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecMonitor

import solitaire_agents
from solitaire_envs.sb3 import make_vec_env

Batch = NDArray[np.int8]

ENV_ID = "Spider-1Suit-v0"
steps = int(sys.argv[1]) if len(sys.argv) > 1 else 500_000

# One compiled call steps all the games, and MaskablePPO finds their masks by itself.
envs = VecMonitor(make_vec_env(ENV_ID, n_envs=128, seed=0, reward="shaped", no_repeats=True))

# For a far better player, pass solitaire_agents.learning.SpiderPolicy, with obs_type="cards".
model = MaskablePPO(
    "MlpPolicy", envs, learning_rate=1e-3, n_steps=32, batch_size=512, n_epochs=2, gamma=0.9, seed=0
)
model.learn(steps, progress_bar=sys.stderr.isatty())
# model.save() would write a .zip of pickles: loading one runs its author's code.


class Trained:
    """The model as an agent, which plays whole batches under the env arguments it names."""

    def __init__(self) -> None:
        self.env_kwargs = {"no_repeats": True}

    def act(self, observations: Batch, masks: Batch, first: object = None) -> NDArray[np.int64]:
        return model.predict(observations, action_masks=masks, deterministic=True)[0]


for agent in ("random", Trained()):
    result = solitaire_agents.evaluate(agent, ENV_ID, games=100, deals="validation")
    print(f"{result.agent} won {result.win_rate:.0%} and scored {result.mean_score:.2f} a game.")
