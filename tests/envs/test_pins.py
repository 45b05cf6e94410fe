"""What each id means. If a pin fails, stored results no longer replay: register a new version."""

import hashlib
import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from harness import OBS_TYPES, POKER_SLIDE
from solitaire_envs import ENV_IDS, deck

PINS = json.loads(Path(__file__).with_name("pins.json").read_text())


def digest(values):
    numbers = np.array(values, float) + 0.0  # Adding zero turns -0.0 into 0.0.
    return hashlib.sha256(numbers.astype("<f8").tobytes()).hexdigest()[:16]


def fingerprint(env_id, deal, actions):
    """The deck of a deal, and what the env gives back for these actions under each argument."""

    def replay(**arguments):
        env = gym.make(env_id, **arguments)
        observation, info = env.reset(options={"deal": deal})
        return zip((observation, 0, False, False, info), *map(env.step, actions), strict=True)

    def masks(**arguments):
        *_, infos = replay(**arguments)
        return digest([info["action_mask"] for info in infos])

    env = gym.make(env_id)
    _, default_rewards, endings, _, infos = replay()
    found = {
        "deck": " ".join(deck(env_id, deal)),
        "deals of seed 0": [env.reset(seed=seed)[1]["deal"] for seed in (0, None)],
        "ending": [endings.index(True), infos[-1]["score"], infos[-1]["is_success"]],
        "masks": masks(),
        "default reward": digest(default_rewards),
        "default observations": digest(next(replay())),
    }
    for obs_type in OBS_TYPES:
        layout = gym.make(env_id, obs_type=obs_type).unwrapped.layout
        found[f"{obs_type} observations"] = digest(next(replay(obs_type=obs_type)))
        found[f"{obs_type} space"] = digest([layout.space().low, layout.space().high])
        found[f"{obs_type} fields"] = " ".join(f"{n}@{at.start}" for n, at in layout.slices.items())
    spider_only = [] if env_id == POKER_SLIDE else ["foundations", "shaped"]
    for reward in ["points", "win", *spider_only]:
        _, rewards, *_ = replay(reward=reward)
        found[f"{reward} reward"] = [sum(rewards), digest(rewards)]
    if spider_only:
        found["masks with no_repeats"] = masks(no_repeats=True)
        found["masks with deal_on_empty"] = masks(deal_on_empty=True)
    return found


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_an_id_keeps_its_deals_masks_rewards_and_observations(env_id):
    pin = PINS[env_id]
    actions = [int(action) for action in pin["actions"].split()]
    assert fingerprint(env_id, pin["deal"], actions) == pin["fingerprint"]
