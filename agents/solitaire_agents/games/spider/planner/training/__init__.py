"""Makes the planner's weights, with torch. Play imports none of it.

python -m solitaire_agents.games.spider.planner.training FOLDER
"""

from solitaire_envs.for_agents import needs_extra

with needs_extra("train"):
    import torch  # noqa: F401
