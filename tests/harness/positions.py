"""Envs in chosen positions."""

import re

import gymnasium as gym
import numpy as np

from solitaire_envs import sample_actions, text

SYMBOLS = str.maketrans("SHDC", "♠♥♦♣")


def label(card):
    return card.translate(SYMBOLS).replace("T", "10")


def played(env_id, deck, actions, mode="ansi"):
    env = gym.make(env_id, render_mode=mode).unwrapped
    env.reset(options={"deck": deck})
    for action in actions:
        assert not env.step(action)[-1]["illegal"]
    return env


def scripted(script, mode="ansi"):
    return played(script.env_id, script.deck, script.actions, mode)


def random_game(env, deal, steps):
    """Play at random, and pause in every position."""
    rng = np.random.default_rng(deal)
    _, info = env.reset(options={"deal": deal})
    yield
    for _ in range(steps):
        _, _, over, _, info = env.step(sample_actions(info["action_mask"], rng))
        yield
        if over:
            return


def relabelled(position, label="{}:", counts_from=1):
    """A position's text with other labels on its numbered lines."""
    return re.sub(r"(?m)^(\d):", lambda line: label.format(int(line[1]) + counts_from), position)


def written(env_id, open_cards=False, actions=(), **options):
    """The text of the position after these actions."""
    env = gym.make(env_id, obs_type="cards", open_cards=open_cards, on_illegal="raise")
    observation, _ = env.reset(options=options)
    for action in actions:
        observation, *_ = env.step(action)
    return text.describe(env_id, observation)
