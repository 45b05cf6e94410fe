"""What may be evaluated: an agent's name, an agent, or a plain function."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.agent import Agent, check_agent
from solitaire_agents.registry import is_run, make

Policy = Callable[[NDArray[np.int8], NDArray[np.int8]], Any]
AgentLike = str | os.PathLike[str] | Agent | Policy

WEIGHT_SUFFIXES = (".safetensors", ".zip")


class FunctionAgent:
    """Calls `policy(observation, mask)` for each running game."""

    def __init__(self, policy: Policy) -> None:
        self.env_kwargs: dict[str, Any] = {}
        self._policy = policy

    def act(
        self,
        observations: NDArray[np.int8],
        masks: NDArray[np.int8],
        first: NDArray[np.bool_] | None = None,
    ) -> NDArray[np.int64]:
        games = zip(observations, masks, strict=True)
        return np.array([self._policy(seen, mask) if mask.any() else 0 for seen, mask in games])


class Entrant(NamedTuple):
    name: str
    agent: Agent
    # What a worker is sent. It makes a named agent for itself, since weights can be large.
    source: str | Agent
    digest: str | None = None


def enter(given: AgentLike, env_id: str, seed: int, keywords: dict[str, Any]) -> Entrant:
    if isinstance(given, str | os.PathLike):
        agent = make(given, env_id, seed, **keywords)
        if is_run(given):
            run = Path(given)
            return Entrant(run.as_posix(), agent, str(run.resolve()), _digest(run))
        return Entrant(os.fspath(given), agent, os.fspath(given))
    name = getattr(given, "__name__", type(given).__name__)
    if keywords:
        raise ValueError(f"unknown argument {next(iter(keywords))!r}: {name} is already made")
    is_function = callable(given) and not hasattr(given, "act")
    agent = check_agent(FunctionAgent(given) if callable(given) and is_function else given, name)
    return Entrant(name, agent, agent)


def _digest(run: Path) -> str:
    files = sorted(run.iterdir()) if run.is_dir() else [run]
    weights = (file.read_bytes() for file in files if file.suffix in WEIGHT_SUFFIXES)
    return hashlib.sha256(b"".join(weights)).hexdigest()[:16]
