import gymnasium as gym
import numpy as np
import pytest

from solitaire_envs import sample_actions
from solitaire_envs.errors import InputError
from solitaire_envs.wrappers import VectorMaskInObservation

POKER, GAMES, STEPS = "PokerSlide-v0", 4, 70


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mode", "key", "wrapped"),
    [
        ("Disabled", "observation", True),
        ("SameStep", "observations", True),
        ("SameStep", "observation", False),  # TorchRL reads the mask from `info`.
    ],
)
def test_a_torchrl_rollout_holds_whole_games_as_a_single_env_plays_them(mode, key, wrapped):
    torch, torchrl = pytest.importorskip("torch"), pytest.importorskip("torchrl.envs")
    batch = gym.make_vec(POKER, GAMES, autoreset_mode=mode)
    if wrapped:
        batch = VectorMaskInObservation(batch, observation_key=key, mask_dtype="bool")
    envs = torchrl.GymWrapper(batch, categorical_action_encoding=True)
    rng = np.random.default_rng(0)

    def policy(tensordict):
        actions = sample_actions(tensordict["action_mask"].numpy(), rng)
        return tensordict.set("action", torch.as_tensor(actions))

    def holds(step, observation, info):
        masks_agree = np.array_equal(step["action_mask"], info["action_mask"])
        return masks_agree and np.array_equal(step[key], observation)

    rollout = envs.rollout(
        STEPS, policy, tensordict=envs.reset(seed=0), auto_reset=False, break_when_any_done=False
    )
    if wrapped:
        assert rollout["action_mask"].dtype == rollout["next", "action_mask"].dtype == torch.bool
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


@pytest.mark.slow
def test_torchrl_makes_an_env_from_its_id():
    env = pytest.importorskip("torchrl.envs").GymEnv(f"solitaire_envs:{POKER}")
    assert np.array_equal(env.reset(seed=3)["observation"], gym.make(POKER).reset(seed=3)[0])
    assert len(env.rollout(3)) == 3


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_an_unknown_keyword_is_both_pythons_error_and_ours(make):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'") as caught:
        make(POKER, frameskip=1)
    assert isinstance(caught.value, InputError)
