"""What `solitaire train` uses unless told otherwise, by algorithm. A game's description adds."""

from typing import Any

from solitaire_agents.learning.policies import policy_class
from solitaire_agents.registry.descriptions import description_of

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


def default_tuning(env_id: str, algo: str, policy: str) -> dict[str, Any]:
    """Every value that may be set for such a run, with its default."""
    game = description_of(env_id)
    tuning = {"move_cost": 0.0} | _BY_ALGORITHM[algo] | dict(game.training.get(policy, {}))
    if policy in game.policies:
        tuning.setdefault("width", policy_class(env_id, policy).default_width)
    return tuning
