"""Draw a position of each game as text and as a picture: python examples/render.py [FOLDER]."""

import argparse
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from PIL import Image

import solitaire_agents


def draw(env_id: str, deal: int, moves: int, render_mode: str) -> Any:
    """The position after some of the greedy agent's moves."""
    agent = solitaire_agents.make("greedy", env_id)
    env = gym.make(env_id, render_mode=render_mode, **agent.env_kwargs)
    observation, info = env.reset(options={"deal": deal})
    for _ in range(moves):
        actions = agent.act(observation[np.newaxis], info["action_mask"][np.newaxis])
        observation, _, _, _, info = env.step(actions[0])
    return env.render()


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, nargs="?", default=Path(), help="where the pictures go")
folder = parser.parse_args().folder
folder.mkdir(parents=True, exist_ok=True)

for name, position in {
    "spider": ("Spider-2Suit-v0", 7, 83),
    "poker-slide": ("PokerSlide-v0", 4, 20),
}.items():
    print(draw(*position, "ansi"))
    Image.fromarray(draw(*position, "rgb_array")).save(folder / f"board-{name}.png")
