"""PPO with action masks in RLlib, with games played by several Ray workers.

Needs `pip install . torch "ray[rllib]"`, in an environment of its own, since RLlib pins Gymnasium.
It joins the cluster at `RAY_ADDRESS`, or starts one on this machine.
"""

import argparse
from typing import Any

import gymnasium as gym
import numpy as np
import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.env_context import EnvContext
from ray.tune.registry import register_env

from solitaire_envs.wrappers import MaskInObservation

WIDTH = 128


class SeedByWorker(gym.Wrapper[Any, Any, Any, Any]):
    """RLlib seeds env `i` of worker `w` with `seed + w + i`, so workers would share their deals."""

    def __init__(self, env: gym.Env[Any, Any], worker: int) -> None:
        super().__init__(env)
        self.worker = worker

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        if seed is not None:
            seed = int(np.random.SeedSequence([seed, self.worker]).generate_state(1)[0])
        return self.env.reset(seed=seed, options=options)


def make_env(config: EnvContext) -> gym.Env[Any, Any]:
    env = gym.make("solitaire_envs:Spider-1Suit-v0", reward="shaped", no_repeats=True)
    return SeedByWorker(MaskInObservation(env), config.worker_index)


def network(inputs: int, outputs: int) -> torch.nn.Module:
    return torch.nn.Sequential(
        torch.nn.Linear(inputs, WIDTH), torch.nn.Tanh(), torch.nn.Linear(WIDTH, outputs)
    )


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    def setup(self) -> None:
        (features,) = self.observation_space["observations"].shape
        self.policy = network(features, int(self.action_space.n))
        self.value = network(features, 1)

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        seen = batch[Columns.OBS]
        # Not minus infinity: an ended game's mask is empty, and its logits must stay numbers.
        logits = self.policy(seen["observations"]).masked_fill(seen["action_mask"] == 0, -1e9)
        return {Columns.ACTION_DIST_INPUTS: logits}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> torch.Tensor:
        return self.value(batch[Columns.OBS]["observations"]).squeeze(-1)


def make_config(workers: int) -> PPOConfig:
    register_env("spider", make_env)
    return (
        PPOConfig()
        .environment("spider")
        .env_runners(num_env_runners=workers, num_envs_per_env_runner=16)
        .rl_module(rl_module_spec=RLModuleSpec(module_class=MaskedModule))
        .training(lr=1e-3, lambda_=0.9, num_epochs=3, minibatch_size=512, use_kl_loss=False)
        .debugging(seed=0)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--iterations", type=int, default=10)
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()

    ray.init()
    algorithm = make_config(arguments.workers).build_algo()
    for _ in range(arguments.iterations):
        games = algorithm.train()["env_runners"]
        steps, mean = games["num_env_steps_sampled_lifetime"], games.get("episode_return_mean")
        print(
            f"{steps:,.0f} steps: mean return {'not known yet' if mean is None else f'{mean:.2f}'}"
        )
    algorithm.stop()
