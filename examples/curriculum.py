"""A reverse curriculum: train from the ends of won games, and then from ever further back.

Needs `pip install ".[train]"`. Run it as: python examples/curriculum.py [STEPS_PER_STAGE]
"""

import sys

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecMonitor

import solitaire_agents
from solitaire_agents.learning import SpiderPolicy
from solitaire_envs import Simulator, States
from solitaire_envs.sb3 import make_vec_env

ENV_ID = "Spider-1Suit-v0"
ARGUMENTS = {"obs_type": "cards", "reward": "shaped", "no_repeats": True}
FIRST_TRAINING_DEAL = 2**32
steps = int(sys.argv[1]) if len(sys.argv) > 1 else 30_000

# The greedy agent plays training deals, and every position on its way is kept.
teacher = solitaire_agents.make("greedy", ENV_ID)
simulator = Simulator(ENV_ID, **ARGUMENTS)
history = [states := simulator.deal(range(FIRST_TRAINING_DEAL, FIRST_TRAINING_DEAL + 200))]
while not states.over.all():
    states, _ = simulator.step(states, teacher.act(simulator.observe(states), states.masks))
    history.append(states)

# The positions of the games that it won, and how far each is from the win.
running = np.array([~earlier.over for earlier in history])
to_the_end = running.sum(axis=0) - np.arange(len(history))[:, None]
wanted = running & states.won
starts = States.concatenate([earlier[rows] for earlier, rows in zip(history, wanted, strict=True)])
moves_left = to_the_end[wanted]

envs = make_vec_env(ENV_ID, n_envs=128, seed=0, **ARGUMENTS)
model = MaskablePPO(
    SpiderPolicy, VecMonitor(envs), 5e-3, n_steps=16, batch_size=256, n_epochs=1, gamma=0.95, seed=0
)
for max_moves in (10, 30, 100, None):
    envs.set_starts(None if max_moves is None else starts[moves_left <= max_moves])
    model.learn(steps)
    stage = "whole deals" if max_moves is None else f"up to {max_moves} moves before a win"
    wins = model.ep_success_buffer
    print(f"From {stage}, it scored {sum(wins)} wins in its last {len(wins)} games.")
