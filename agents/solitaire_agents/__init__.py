"""Agents for the solitaire environments, and the tools to train, evaluate and compare them."""

from solitaire_agents import games  # noqa: F401 (registers the built-in games)
from solitaire_agents.analysis.comparison import compare_adjusted
from solitaire_agents.analysis.positions import Analysis, analyse
from solitaire_agents.analysis.review import Review, review
from solitaire_agents.evaluation import Result, evaluate
from solitaire_agents.evaluation.comparison import Comparison, compare
from solitaire_agents.interface.agent import Agent
from solitaire_agents.interface.analyst import Line
from solitaire_agents.registry.descriptions import GameDescription, register_description
from solitaire_agents.registry.factories import make

__all__ = [
    "Agent",
    "Analysis",
    "Comparison",
    "GameDescription",
    "Line",
    "Result",
    "Review",
    "analyse",
    "compare",
    "compare_adjusted",
    "evaluate",
    "make",
    "register_description",
    "review",
]
