"""Poker Slide's agents, policy and training defaults."""

from pathlib import Path
from typing import Any

from solitaire_agents.interface.puzzle_rules import PuzzleRules
from solitaire_agents.registry.descriptions import GameDescription

AGENTS = {
    "greedy": f"{__name__}.greedy:GreedyPokerSlide",
    "planner": f"{__name__}.planner.agent:PokerSlidePlanner",
    "solver": f"{__name__}.solver.agent:PokerSlideSolver",
}
POLICIES = {
    "game": f"{__name__}.policy.network:PokerSlidePolicy",
    "raw": f"{__name__}.raw:PokerSlideRawPolicy",
}

TRAINING: dict[str, dict[str, Any]] = {
    "raw": {"reward": "points"},
    "mlp": {"reward": "points", "gamma": 0.5, "learning_rate": 2e-3},
    "game": {
        "reward": "points",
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

DESCRIPTIONS = {
    "PokerSlide-v0": GameDescription(
        agents=AGENTS,
        analyst=f"{__name__}.analyst.analyst:PokerSlideAnalyst",
        policies=POLICIES,
        networks=(f"{__name__}.raw:PokerSlideRawNetwork",),
        weights=Path(__file__).parent / "policy" / "weights" / "PokerSlide-v0.safetensors",
        results=Path(__file__).parent / "results",
        training=TRAINING,
        steps_by_policy={"raw": 3_000_000},
        rollout=5,
        puzzles=PuzzleRules(efforts=(0.05, 4, 32), min_lead=6),
        scores=(0, 1000),  # No line of the ten scores more than 100.
        score_reach=(100, 50),  # Further below, since an unfinished game counts 0.
    )
}
