"""PPO with action masks in TorchRL, on the native batch, evaluated before and after training.

Needs `pip install . torchrl`. Run it as: python examples/train_torchrl.py [STEPS]
"""

import sys

import gymnasium as gym
import numpy as np
import torch
from numpy.typing import NDArray
from tensordict.nn import InteractionType, TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import solitaire_agents
from solitaire_envs.wrappers import VectorMaskInObservation

Batch = NDArray[np.int8]

ENV_ID = "Spider-1Suit-v0"
GAMES, ROLLOUT, MINIBATCH, EPOCHS = 250, 16, 500, 2
steps = int(sys.argv[1]) if len(sys.argv) > 1 else 500_000
torch.manual_seed(0)

# TorchRL resets the games that end, so the batch must not.
batch = gym.make_vec(
    ENV_ID, GAMES, autoreset_mode="Disabled", reward="shaped", no_repeats=True, on_illegal="raise"
)
masked = VectorMaskInObservation(batch, mask_dtype="bool")
envs = GymWrapper(masked, categorical_action_encoding=True)
envs.set_seed(0)

(features,), actions = batch.single_observation_space.shape, int(batch.single_action_space.n)
network = MLP(features, actions, num_cells=[64, 64])
actor = ProbabilisticActor(
    TensorDictModule(network, in_keys=["observations"], out_keys=["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    default_interaction_type=InteractionType.RANDOM,
    return_log_prob=True,
)
critic = ValueOperator(MLP(features, 1, num_cells=[64, 64]), in_keys=["observations"])
add_advantages = GAE(gamma=0.9, lmbda=0.9, value_network=critic)
ppo = ClipPPOLoss(actor, critic, normalize_advantage=True)
optimizer = torch.optim.Adam(ppo.parameters(), lr=2e-3)


class Player:
    """The network as an agent, which plays its likeliest legal action."""

    def __init__(self) -> None:
        self.env_kwargs = {"no_repeats": True}

    @torch.no_grad()
    def act(self, observations: Batch, masks: Batch, first: object = None) -> NDArray[np.int64]:
        logits = network(torch.tensor(observations, dtype=torch.float32)).numpy()
        return np.where(masks, logits, -np.inf).argmax(axis=1)


def report(when: str) -> None:
    result = solitaire_agents.evaluate(Player(), ENV_ID, 100, deals="validation", batch_size=100)
    print(f"{when} training: won {result.win_rate:.0%} and scored {result.mean_score:.2f} a game.")


report("Before")
collector = Collector(
    envs,
    actor,
    frames_per_batch=GAMES * ROLLOUT,
    total_frames=steps,
    auto_register_policy_transforms=False,
)
for rollout in collector:
    with torch.no_grad():
        samples = add_advantages(rollout).reshape(-1)
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(samples)).split(MINIBATCH):
            losses = ppo(samples[rows])
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimizer.step()
collector.shutdown()
report("After")
