"""What `solitaire train` uses unless told otherwise, by algorithm, policy and id."""

from typing import Any

from solitaire_agents.learning.policies import PokerSlidePolicy, SpiderPolicy, game_policy

STEPS = {"Spider-2Suit-v0": 6_000_000, "Spider-4Suit-v0": 6_000_000}
OTHER_STEPS = 1_000_000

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
}

# Without a cost, a policy that fears the next deal shuffles cards instead, and learns nothing.
_SPIDER = {"reward": "shaped", "no_repeats": True, "move_cost": 0.005}
_POKER_SLIDE = {"reward": "points"}
_BY_GAME_AND_POLICY: dict[tuple[type | None, str], dict[str, Any]] = {
    # A stock MLP has all it can do to learn what pays soon, so it looks less far ahead.
    (SpiderPolicy, "mlp"): _SPIDER | {"gamma": 0.9, "learning_rate": 2e-3},
    (SpiderPolicy, "game"): _SPIDER
    | {
        "width": SpiderPolicy.default_width,
        "n_envs": 512,
        "learning_rate": 3e-3,
        "batch_size": 2048,
        "n_epochs": 1,
        "gamma": 0.995,
        "ent_coef": 0.003,
    },
    (PokerSlidePolicy, "mlp"): _POKER_SLIDE | {"gamma": 0.5, "learning_rate": 2e-3},
    (PokerSlidePolicy, "game"): _POKER_SLIDE
    | {
        "width": PokerSlidePolicy.default_width,
        "n_envs": 128,
        "learning_rate": 5e-3,
        "n_steps": 16,
        "batch_size": 128,
        "n_epochs": 1,
        "gamma": 1.0,
        "gae_lambda": 0.5,
        "ent_coef": 0.0,
        "max_grad_norm": 1000.0,  # The critic's errors are in points, so its gradients are large.
    },
}
# One suit needs little foresight, and an impatient policy finds its first wins far sooner.
_BY_ID_AND_POLICY: dict[tuple[str, str], dict[str, Any]] = {
    ("Spider-1Suit-v0", "game"): {
        "move_cost": 0.015,
        "n_envs": 256,
        "learning_rate": 5e-3,
        "n_steps": 16,
        "batch_size": 512,
        "gamma": 0.98,
        "ent_coef": 0.005,
    },
}


def default_tuning(env_id: str, algo: str, policy: str) -> dict[str, Any]:
    """Every value that may be set for such a run, with its default."""
    own = _BY_GAME_AND_POLICY.get((game_policy(env_id), policy), {})
    by_id = _BY_ID_AND_POLICY.get((env_id, policy), {})
    return {"move_cost": 0.0} | _BY_ALGORITHM[algo] | own | by_id
