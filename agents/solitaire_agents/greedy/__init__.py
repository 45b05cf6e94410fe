"""A short heuristic for each game, which looks one move ahead and draws no random numbers."""

from solitaire_agents.agent import Agent


def make(env_id: str, seed: int = 0) -> Agent:
    if env_id.startswith("Spider-"):
        from solitaire_agents.greedy.spider import GreedySpider

        return GreedySpider()
    if env_id.startswith("PokerSlide-"):
        from solitaire_agents.greedy.poker_slide import GreedyPokerSlide

        return GreedyPokerSlide()
    raise ValueError(f"there is no greedy agent for {env_id}")
