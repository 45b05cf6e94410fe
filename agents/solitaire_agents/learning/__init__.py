"""Training with Stable-Baselines3, and the agents that it makes. See docs/training.md.

Each registered game's policy is here too, under its class name: `SpiderPolicy`, `PokerSlidePolicy`.
"""

from solitaire_envs.core.extras import needs_extra

with needs_extra("train"):
    from solitaire_agents.learning import policies
    from solitaire_agents.learning.policies import GamePolicy
    from solitaire_agents.learning.training import train
    from solitaire_agents.learning.weights import load_weights


__getattr__ = policies.__getattr__

__all__ = ["GamePolicy", "PokerSlidePolicy", "SpiderPolicy", "load_weights", "train"]
