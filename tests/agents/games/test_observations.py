"""What the simple agents do with observations that are not as the env gave them."""

import gymnasium as gym
import numpy as np
import pytest

from harness import ONE_ID_A_GAME, POKER_SLIDE
from solitaire_agents import make
from solitaire_envs.errors import InputError

SPIDER = "Spider-2Suit-v0"


def opening(name, env_id, **arguments):
    if name == "ppo":
        pytest.importorskip("sb3_contrib")
    agent = make(name, env_id)
    envs = gym.make_vec(env_id, 3, **agent.env_kwargs, **arguments)
    observations, info = envs.reset(seed=0)
    return agent, envs.layout, observations, info["action_mask"]


@pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
@pytest.mark.parametrize("name", ["greedy", "ppo"])
def test_rescaled_observations_are_refused_and_whole_floats_are_played(name, env_id):
    agent, layout, floats, masks = opening(name, env_id, obs_dtype="float32")
    with pytest.raises(InputError, match="neither rescaled nor normalised"):
        agent.act(floats / layout.high, masks)
    assert np.array_equal(agent.act(floats, masks), agent.act(floats.astype(np.int8), masks))


@pytest.mark.parametrize(
    ("name", "env_id", "field", "cause"),
    [
        ("greedy", SPIDER, "deals_left", "hold 84 cards, not 104"),
        ("greedy", POKER_SLIDE, "turns_left", "does not match the turns left"),
        ("ppo", POKER_SLIDE, "turns_left", "does not match the turns left"),
    ],
)
def test_an_impossible_running_game_is_refused_with_the_cause(name, env_id, field, cause):
    agent, layout, observations, masks = opening(name, env_id)
    layout.split(observations)[field][2] = 3
    with pytest.raises(InputError, match=f"position 2 is impossible: .*{cause}"):
        agent.act(observations, masks)
    masks[2] = 0
    assert masks[[0, 1], agent.act(observations, masks)[:2]].all()
