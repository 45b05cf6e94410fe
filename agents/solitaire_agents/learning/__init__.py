"""Training with Stable-Baselines3, and the agents that it makes. See docs/training.md."""

from solitaire_envs.extras import needs_extra

with needs_extra("train"):
    from solitaire_agents.learning.policies import PokerSlidePolicy, SpiderPolicy
    from solitaire_agents.learning.training import train
    from solitaire_agents.learning.weights import load_weights

__all__ = ["PokerSlidePolicy", "SpiderPolicy", "load_weights", "train"]
