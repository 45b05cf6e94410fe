"""Training with Stable-Baselines3, and the agents that it makes. See docs/guides/training.md.

Each registered game's policies and raw network are here too, under their class names, such as
`SpiderPolicy` and `SpiderRawNetwork`.
"""

from solitaire_envs.for_agents import needs_extra

with needs_extra("train"):
    from solitaire_agents.learning import policies
    from solitaire_agents.learning.policies import GamePolicy
    from solitaire_agents.learning.q_lambda import QLambda
    from solitaire_agents.learning.raw import RawPolicy, RawQPolicy
    from solitaire_agents.learning.saving import save_weights
    from solitaire_agents.learning.training import train
    from solitaire_agents.learning.weights import load_weights


__getattr__ = policies.__getattr__

__all__ = [
    "GamePolicy",
    "PokerSlidePolicy",
    "PokerSlideRawNetwork",
    "PokerSlideRawPolicy",
    "QLambda",
    "RawPolicy",
    "RawQPolicy",
    "SpiderPolicy",
    "SpiderRawNetwork",
    "SpiderRawPolicy",
    "load_weights",
    "save_weights",
    "train",
]
