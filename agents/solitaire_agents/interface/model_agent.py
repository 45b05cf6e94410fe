"""What an evaluation does for an agent that asks a language model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol, runtime_checkable

from solitaire_agents.interface.agent import Agent


class Usage(NamedTuple):
    """A game's calls to a model.

    Attributes:
        calls: how many replies there were.
        refused: how many of them had no legal move.
        forfeited: whether too many in a row had none.
        transcript: the name of the file that holds them, if one does.
    """

    calls: int
    refused: int
    forfeited: bool
    transcript: str | None


@runtime_checkable
class ModelAgent(Protocol):
    default_batch_size: int

    def under(self, env_id: str, env_kwargs: Mapping[str, Any], transcripts: Path | None) -> Agent:
        """A copy that tells its model these rules, and keeps its calls in that folder."""

    def usage(self, slot: int) -> Usage:
        """Of the last game in this slot."""
