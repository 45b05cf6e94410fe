"""A Minari data set of the planner's games, written and read back.

Needs `pip install "minari[create,hdf5]"`. It is saved under `MINARI_DATASETS_PATH`, or `~/.minari`.
"""

import argparse

import gymnasium as gym
import minari
import numpy as np

import solitaire_agents

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--env-id", default="PokerSlide-v0")
parser.add_argument("--games", type=int, default=10)
parser.add_argument("--name", default="solitaire/planner-v0", help="a name not yet in use")
arguments = parser.parse_args()

agent = solitaire_agents.make("planner", arguments.env_id)
env = minari.DataCollector(gym.make(arguments.env_id, **agent.env_kwargs), record_infos=True)
for game in range(arguments.games):
    # Seeded resets draw training deals, so a policy learned from these never meets a test deal.
    observation, info = env.reset(seed=game)
    first, ended = True, False
    while not ended:
        action = agent.act(observation[None], info["action_mask"][None], np.array([first]))[0]
        observation, reward, terminated, truncated, info = env.step(action)
        first, ended = False, terminated or truncated
env.create_dataset(
    arguments.name,
    eval_env=gym.make(arguments.env_id, deals="validation", **agent.env_kwargs),
    algorithm_name="planner",
    description=f"The planner's games of {arguments.env_id}, with action masks in the infos.",
)
env.close()

dataset = minari.load_dataset(arguments.name)
scores = [episode.infos["score"][-1] for episode in dataset if episode.infos]
print(f"Read back {dataset.total_episodes} games of {dataset.total_steps} steps in all.")
print(f"They scored {np.mean(scores):.1f} on average.")
