"""DQN with action masks in Tianshou, evaluated before and after training.

Needs `pip install . tianshou`. Run it as: python examples/train_tianshou.py [STEPS]
"""

import sys
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from numpy.typing import NDArray
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.utils.net.common import Net
from tianshou.utils.torch_utils import policy_within_training_step

import solitaire_agents
from solitaire_envs.wrappers import MaskInObservation

Rows = NDArray[np.int8]

ENV_ID = "Spider-1Suit-v0"
GAMES = 64
steps = int(sys.argv[1]) if len(sys.argv) > 1 else 8_000
torch.manual_seed(0)
np.random.seed(0)  # Tianshou explores with NumPy's global generator.


def make_env() -> gym.Env[Any, Any]:
    env = gym.make(ENV_ID, reward="shaped", no_repeats=True, on_illegal="raise", obs_dtype="int8")
    return MaskInObservation(env, "obs", "mask", dtype="int8", mask_dtype="bool")


envs = DummyVectorEnv([make_env] * GAMES)
envs.seed(0)

env = make_env()
network = Net(
    state_shape=env.observation_space["obs"].shape,
    action_shape=int(env.action_space.n),
    hidden_sizes=[128, 128],
)
# The policy keeps to the mask when it explores. `collect(random=True)` would not.
policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.1)
dqn = DQN(policy=policy, optim=AdamOptimizerFactory(lr=3e-3), gamma=0.8, target_update_freq=20)


class Player:
    """The policy as an agent, which plays the legal action of the highest value."""

    def __init__(self) -> None:
        self.env_kwargs = {"no_repeats": True}

    @torch.no_grad()
    def act(self, observations: Rows, masks: Rows, first: object = None) -> NDArray[np.int64]:
        return policy(Batch(obs=Batch(obs=observations, mask=masks), info={})).act


def report(when: str) -> None:
    result = solitaire_agents.evaluate(Player(), ENV_ID, 100, deals="validation", batch_size=100)
    print(f"{when} training: won {result.win_rate:.0%} and scored {result.mean_score:.2f} a game.")


report("Before")
collector = Collector(dqn, envs, VectorReplayBuffer(50_000, GAMES), exploration_noise=True)
collector.reset()
# A plain loop, since Tianshou's trainer scans the whole buffer for NaN after each collection.
with policy_within_training_step(policy):
    while collector.collect_step < steps:
        collector.collect(n_step=GAMES)
        dqn.update(collector.buffer, sample_size=256)
report("After")
