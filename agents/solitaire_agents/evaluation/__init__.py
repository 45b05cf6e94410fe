"""Playing many deals with one agent: in this process, in several, or on a Ray cluster."""

from solitaire_agents.evaluation.results import Result
from solitaire_agents.evaluation.run import evaluate

__all__ = ["Result", "evaluate"]
