"""Agents for the solitaire environments, and the tools to train, evaluate and compare them."""

from solitaire_agents.agent import Agent
from solitaire_agents.comparison import Comparison, compare
from solitaire_agents.evaluation import Result, evaluate
from solitaire_agents.registry import make

__all__ = ["Agent", "Comparison", "Result", "compare", "evaluate", "make"]
