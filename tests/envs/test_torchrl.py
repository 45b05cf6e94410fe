import gymnasium as gym
import numpy as np
import pytest

from solitaire_envs import sample_actions
from solitaire_envs.wrappers import VectorMaskInObservation

POKER, GAMES, STEPS = "PokerSlide-v0", 4, 70


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["Disabled", "SameStep"])
def test_a_torchrl_rollout_holds_whole_games_as_a_single_env_plays_them(mode):
    torch, torchrl = pytest.importorskip("torch"), pytest.importorskip("torchrl.envs")
    batch = gym.make_vec(POKER, GAMES, autoreset_mode=mode)
    if mode == "Disabled":  # Otherwise TorchRL reads the mask from `info`.
        batch = VectorMaskInObservation(batch, observation_key="observation", mask_dtype="bool")
    envs = torchrl.GymWrapper(batch, categorical_action_encoding=True)
    rng = np.random.default_rng(0)

    def policy(tensordict):
        actions = sample_actions(tensordict["action_mask"].numpy(), rng)
        return tensordict.set("action", torch.as_tensor(actions))

    def holds(step, observation, info):
        masks_agree = np.array_equal(step["action_mask"], info["action_mask"])
        return masks_agree and np.array_equal(step["observation"], observation)

    rollout = envs.rollout(
        STEPS, policy, tensordict=envs.reset(seed=0), auto_reset=False, break_when_any_done=False
    )
    ends = rollout["next", "done"].sum(0)
    assert ((ends > 0) & (ends < GAMES)).any()  # So part of the batch was reset.
    single = gym.make(POKER, on_illegal="raise")
    for game in range(GAMES):
        observation, info = single.reset(seed=game)
        for step in rollout[game]:
            assert holds(step, observation, info)
            observation, reward, ended, _, info = single.step(int(step["action"]))
            assert holds(step["next"], observation, info)
            assert (step["next", "reward"], step["next", "terminated"]) == (reward, ended)
            if ended:
                observation, info = single.reset()
