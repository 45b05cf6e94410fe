"""Language models as players. Only `server` and `inspect_tasks` import a model library."""

from solitaire_agents.language.agent import LanguageAgent
from solitaire_agents.language.puzzle_rows import puzzle_reward, puzzles
from solitaire_agents.language.replies import CutOff

__all__ = ["CutOff", "LanguageAgent", "puzzle_reward", "puzzles"]
