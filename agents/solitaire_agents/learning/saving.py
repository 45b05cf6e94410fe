"""Weights from a training loop of the user's own."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium as gym
import torch
from stable_baselines3.common.policies import BasePolicy
from torch import nn

from solitaire_agents.learning.evaluator import logits_of
from solitaire_agents.learning.models import check_storable, make_policy, tensors_of
from solitaire_agents.learning.own_policies import name_and_class
from solitaire_agents.learning.policies import GamePolicy
from solitaire_agents.learning.raw import RawQPolicy
from solitaire_agents.learning.settings import ALGORITHMS, Settings, choose
from solitaire_agents.learning.weights import Weights, remember_class
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import bare_id, load_game

CHECKED_POSITIONS = 8
TOLERANCE = 0.01  # Of a logit. A GPU rounds more coarsely than the CPU.


def save_weights(
    network: nn.Module,
    path: str | os.PathLike[str],
    env_id: str,
    *,
    tuning: Mapping[str, Any] | None = None,
) -> None:
    """Write a weights file, which plays as an agent, and which `search` and `--init` accept.

    Args:
        network: an SB3 policy, or a torch module that gives logits and values.
        path: the file to write, or to replace.
        env_id: the game that it was trained on.
        tuning: as for `train`, where the defaults would be wrong. Play uses `no_repeats`,
            `obs_type` and `policy_kwargs`, and `search` also `reward`, `gamma` and `move_cost`.
    """
    if not isinstance(network, nn.Module):
        raise InputError(
            f"the network must be a torch module, such as an SB3 model's policy, "
            f"not {type(network).__name__}"
        )
    settings = _settings_of(network, bare_id(env_id), dict(tuning or {}))
    policy: Any = make_policy(settings)
    rebuilt = policy if isinstance(network, BasePolicy) else policy.network
    misfit = InputError(
        f"this {type(network).__name__} differs from a new one for {settings.env_id}, so it could "
        "not be loaded: give its constructor's keywords as tuning={'policy_kwargs': {...}}"
    )
    try:
        rebuilt.load_state_dict(network.state_dict())
    except RuntimeError:
        raise misfit from None
    check_storable(policy)
    weights = Weights(settings, tensors_of(policy, False), [], [], own_loop=True)

    # A keyword such as an activation function changes the play, and no weight's shape.
    loaded = _first_logits(policy, settings)
    if rebuilt is not policy:
        policy.network = network
    original = _first_logits(network if rebuilt is policy else policy, settings)
    if not torch.allclose(loaded, original, rtol=TOLERANCE, atol=TOLERANCE):
        raise misfit
    weights.write(Path(path))
    remember_class(Path(path), settings)


def _settings_of(network: nn.Module, env_id: str, tuning: dict[str, Any]) -> Settings:
    name, own_class = name_and_class(env_id, type(network))
    if (own_class is None or isinstance(network, GamePolicy)) and hasattr(network, "width"):
        tuning.setdefault("width", network.width)
    if isinstance(network, RawQPolicy):
        tuning.setdefault("temperature", network.temperature)
    if own_class and isinstance(network, BasePolicy):
        seen_as = _obs_type(network, env_id)
        for algo, algorithm in ALGORITHMS.items():
            is_stock = own_class is algorithm.policy_aliases["MlpPolicy"]
            if is_stock and seen_as == "features" and "policy_kwargs" not in tuning:
                return choose(env_id, algo=algo, policy="mlp", tuning=tuning)
        tuning.setdefault("obs_type", seen_as)
    return choose(env_id, policy=name, own_class=own_class, tuning=tuning)


def _obs_type(policy: BasePolicy, env_id: str) -> str:
    for name, observation in load_game(env_id).observations.items():
        if policy.observation_space.shape == (observation.layout.size,):
            return name
    raise InputError(f"this {type(policy).__name__} does not read {env_id}'s own observations")


@torch.no_grad()
def _first_logits(policy: Any, settings: Settings) -> torch.Tensor:
    """Of the legal actions at the start of a few games, as log-probabilities."""
    envs = gym.make_vec(settings.env_id, CHECKED_POSITIONS, **settings.env_kwargs)
    observations, info = envs.reset(seed=0)
    legal = info["action_mask"] != 0
    modes = {module: module.training for module in policy.modules()}
    try:
        logits = logits_of(policy.eval(), observations, legal).float().cpu()
    finally:
        for module, training in modes.items():
            module.training = training
    return logits.where(torch.from_numpy(legal), -torch.inf).log_softmax(1)
