"""Spider's agents, policy and training defaults."""

from pathlib import Path
from typing import Any

from solitaire_agents.interface.puzzle_rules import PuzzleRules
from solitaire_agents.registry.descriptions import GameDescription

AGENTS = {
    "greedy": f"{__name__}.greedy:GreedySpider",
    "planner": f"{__name__}.planner.agent:SpiderPlanner",
    "solver": f"{__name__}.solver.agent:SpiderSolver",
}
POLICIES = {
    "game": f"{__name__}.policy.network:SpiderPolicy",
    "raw": f"{__name__}.raw:SpiderRawPolicy",
}
# Of many moves, most transpose. And valuing the last deal takes ten times as long as any other.
PUZZLES = PuzzleRules(
    efforts=(0.001, 0.125, 1), min_lead=0.01, in_doubt=(0.1, 0.87), max_moves=7, skipped_stages=(4,)
)

# Without a cost, a policy puts off the next deal with idle moves, and learns nothing.
_EVERY_POLICY = {"reward": "shaped", "no_repeats": True, "move_cost": 0.005}
# A plain MLP can learn only short-term rewards, so its discount factor is lower.
_MLP = _EVERY_POLICY | {"gamma": 0.9, "learning_rate": 2e-3}
_PATIENT = _EVERY_POLICY | {
    "n_envs": 512,
    "learning_rate": 3e-3,
    "batch_size": 2048,
    "n_epochs": 1,
    "gamma": 0.995,
    "ent_coef": 0.003,
}
# One suit needs little foresight, and a lower discount factor finds the first wins far sooner.
_IMPATIENT = _PATIENT | {
    "move_cost": 0.015,
    "n_envs": 256,
    "learning_rate": 5e-3,
    "n_steps": 16,
    "batch_size": 512,
    "gamma": 0.98,
    "ent_coef": 0.005,
}
_RAW = _PATIENT | {
    "move_cost": 0.008,
    "learning_rate": 7e-3,
    "n_steps": 16,
    "batch_size": 1024,
    "gamma": 0.99,
    "ent_coef": 0.01,
}


def _description(env_id: str, training: dict[str, Any], steps: int) -> GameDescription:
    return GameDescription(
        agents=AGENTS,
        analyst=f"{__name__}.analyst.analyst:SpiderAnalyst",
        policies=POLICIES,
        networks=(f"{__name__}.raw:SpiderRawNetwork",),
        weights=Path(__file__).parent / "policy" / "weights" / f"{env_id}.safetensors",
        results=Path(__file__).parent / "results" / env_id,
        training={"mlp": _MLP, "game": training, "raw": _RAW},
        steps=steps,
        steps_by_policy={"raw": 4_000_000},
        scores=(0, 8),
        # In one suit, the planner is seldom in doubt.
        puzzles=PUZZLES._replace(player="greedy") if env_id == "Spider-1Suit-v0" else PUZZLES,
        delay=0.12,  # A good player's game takes about twenty seconds.
    )


DESCRIPTIONS = {
    env_id: _description(env_id, training, steps)
    for env_id, training, steps in [
        ("Spider-1Suit-v0", _IMPATIENT, 1_000_000),
        ("Spider-2Suit-v0", _PATIENT, 6_000_000),
        ("Spider-4Suit-v0", _PATIENT, 6_000_000),
    ]
}
