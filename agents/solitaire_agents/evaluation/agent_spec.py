"""What may be evaluated: an agent's name, an agent, or a plain function."""

import hashlib
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.agent import Agent, check_agent
from solitaire_agents.registry import Origin, make_from, origin_of
from solitaire_envs.errors import InputError

Policy = Callable[[NDArray[np.int8], NDArray[np.int8]], Any]
AgentLike = str | os.PathLike[str] | Agent | Policy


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


class AgentSpec(NamedTuple):
    agent: Agent
    origin: Origin
    # What a worker is sent. It makes a named agent for itself, since weights can be large.
    source: str | Agent
    digest: str | None  # Of a run's weights or a function's source, which a name does not fix.


def agent_spec(given: AgentLike, env_id: str, seed: int, keywords: dict[str, Any]) -> AgentSpec:
    if isinstance(given, str | os.PathLike):
        agent = make_from(given, env_id, seed, keywords)
        origin = origin_of(agent) or Origin(os.fspath(given), seed, keywords)
        return AgentSpec(agent, origin, str(origin.run or origin.name), _weights_digest(origin.run))
    name = getattr(given, "__name__", type(given).__name__)
    if keywords:
        raise InputError(f"{name} is already made, so it cannot be given {next(iter(keywords))!r}")
    origin = origin_of(given) or Origin(name, seed, {})
    if callable(given) and not hasattr(given, "act"):
        agent = FunctionAgent(given)
        return AgentSpec(agent, origin, agent, _source_digest(given))
    agent = check_agent(given, name)
    return AgentSpec(agent, origin, agent, _weights_digest(origin.run))


def _weights_digest(run: Path | None) -> str | None:
    if run is None:
        return None
    from solitaire_agents.learning.weights import BEST

    return _digest((run / BEST if run.is_dir() else run).read_bytes())


def _source_digest(policy: Policy) -> str | None:
    try:
        return _digest(inspect.getsource(policy).encode())
    except (OSError, TypeError):  # Typed at a prompt, or not written in Python.
        return None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
