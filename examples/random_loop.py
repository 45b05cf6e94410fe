"""Random legal play: one game, then a batch."""

import gymnasium as gym
import numpy as np

from solitaire_envs import sample_actions

rng = np.random.default_rng(0)

env = gym.make("solitaire_envs:PokerSlide-v0")
observation, info = env.reset(seed=0)
ended = False
while not ended:
    action = sample_actions(info["action_mask"], rng)
    observation, reward, terminated, truncated, info = env.step(action)
    ended = terminated or truncated
print(f"One game scored {info['score']}.")

# One compiled call steps all the games, and a game that has ended starts again by itself.
envs = gym.make_vec("solitaire_envs:PokerSlide-v0", num_envs=256)
observations, info = envs.reset(seed=0)
scores: list[int] = []
while len(scores) < 1000:
    actions = sample_actions(info["action_mask"], rng)
    observations, rewards, terminations, truncations, info = envs.step(actions)
    scores.extend(info["score"][terminations])
print(f"{len(scores)} games scored {np.mean(scores):.1f} on average.")
