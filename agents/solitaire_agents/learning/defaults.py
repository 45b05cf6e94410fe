"""What `solitaire train` uses unless told otherwise, by algorithm. A game's description adds."""

from typing import Any

from torch import nn

from solitaire_agents.learning.own_policies import nearest_built_in
from solitaire_agents.learning.policies import GamePolicy, policy_class
from solitaire_agents.registry.descriptions import description_of

ENV_ARGUMENTS = ("obs_type", "reward", "no_repeats")
_EVERY_RUN = {"move_cost": 0.0}
_ON_POLICY = {
    "n_envs": 256,
    "learning_rate": 1e-3,
    "n_steps": 32,
    "gamma": 0.99,
    "gae_lambda": 0.85,
    "ent_coef": 0.005,
    "vf_coef": 0.5,
    "max_grad_norm": 0.5,
}
_PPO = _ON_POLICY | {"batch_size": 512, "n_epochs": 2, "clip_range": 0.2}
_BY_ALGORITHM: dict[str, dict[str, Any]] = {
    "maskable-ppo": _PPO,
    "ppo": _PPO,
    "a2c": _ON_POLICY | {"n_envs": 64, "n_steps": 8},
    "dqn": {
        "n_envs": 64,
        "learning_rate": 5e-4,
        "gamma": 0.99,
        "batch_size": 256,
        "buffer_size": 100_000,
        "target_update_interval": 10_000,
    },
    "q-lambda": {
        "n_envs": 128,
        "learning_rate": 1.2e-2,
        "n_steps": 16,
        "batch_size": 512,
        "n_epochs": 1,
        "gamma": 1.0,
        "gae_lambda": 0.9,
        "temperature": 0.15,
    },
}


def algorithm_tuning(algo: str) -> dict[str, Any]:
    return _EVERY_RUN | _BY_ALGORITHM[algo]


def default_tuning(env_id: str, algo: str, policy: str) -> dict[str, Any]:
    """Every value that may be set for such a run, with its default."""
    game = description_of(env_id)
    tuning = algorithm_tuning(algo) | dict(game.training.get(policy, {}))
    if policy in game.policies:
        tuning.setdefault("width", policy_class(env_id, policy).default_width)
    return tuning


def own_policy_tuning(env_id: str, algo: str, own_class: type[nn.Module]) -> dict[str, Any]:
    """The same for a class of the user's, from the built-in policy that is most like it."""
    like, tuning = nearest_built_in(own_class), algorithm_tuning(algo)
    for name, value in description_of(env_id).training.get(like, {}).items():
        if name in tuning or name in ENV_ARGUMENTS:
            tuning[name] = value
    if issubclass(own_class, GamePolicy):
        tuning["width"] = own_class.default_width
    return tuning | {"obs_type": "features" if like == "mlp" else "cards", "policy_kwargs": {}}
