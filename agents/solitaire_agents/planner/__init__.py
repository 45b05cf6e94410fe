"""The strongest fair player of each game. Each plays from the `"cards"` observation alone."""

from typing import Any

from solitaire_agents.agent import Agent


def make(env_id: str, seed: int = 0, **keywords: Any) -> Agent:
    if env_id.startswith("Spider-"):
        from solitaire_agents.planner.spider.agent import SpiderPlanner

        return SpiderPlanner(env_id, seed=seed, **keywords)
    if env_id.startswith("PokerSlide-"):
        from solitaire_agents.planner.poker_slide.agent import PokerSlidePlanner

        return PokerSlidePlanner(seed=seed, **keywords)
    raise ValueError(f"there is no planner for {env_id}")
