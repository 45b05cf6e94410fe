"""What may be evaluated: an agent's name, an agent, or a plain function."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.interface.agent import Agent, check_agent
from solitaire_agents.interface.open_cards import ignores_open_cards, needs_open_cards
from solitaire_agents.registry.factories import (
    Origin,
    has_own_policy,
    is_shipped,
    make_from,
    origin_of,
)
from solitaire_envs.errors import InputError

Policy = Callable[[NDArray[np.int8], NDArray[np.int8]], Any]
AgentLike = str | os.PathLike[str] | Agent | Policy

# Playing their games again takes no longer than verifying them, so they need no fingerprint.
QUICK_AGENTS = ("random", "greedy")


class FunctionAgent:
    """Calls `policy(observation, mask)` for each running game."""

    def __init__(self, policy: Policy) -> None:
        self.env_kwargs: dict[str, Any] = {}
        self.needs_open_cards = needs_open_cards(policy)
        self.ignores_open_cards = ignores_open_cards(policy)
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
    # A name where there is one: a worker then makes its own agent, since weights can be large.
    for_workers: str | Agent
    digest: str | None
    trust_digest: bool
    note: str
    # Made here from the package's own code. One that came ready made may have been altered.
    shipped: bool = False

    @property
    def fingerprinted(self) -> bool:
        return self.shipped and self.origin.name not in QUICK_AGENTS and not self.trust_digest


def agent_spec(given: AgentLike, env_id: str, seed: int, keywords: dict[str, Any]) -> AgentSpec:
    if isinstance(given, str | os.PathLike):
        agent = make_from(given, env_id, seed, keywords)
        origin = origin_of(agent) or Origin(os.fspath(given), seed, keywords)
        name = str(origin.run or origin.name)
        # A worker could not make that one: only this process may know the class.
        for_workers = agent if has_own_policy(agent) else name
        shipped = is_shipped(given, env_id, agent)
        return AgentSpec(agent, origin, for_workers, *_declared(agent, name), shipped)
    name = getattr(given, "__name__", type(given).__name__)
    if keywords:
        raise InputError(f"{name} is already made, so it cannot be given {next(iter(keywords))!r}")
    origin = origin_of(given) or Origin(name, seed, {})
    if callable(given) and not hasattr(given, "act"):
        agent = FunctionAgent(given)
    else:
        agent = check_agent(given, name)
    return AgentSpec(agent, origin, agent, *_declared(given, name))


def declared_digest(agent: object) -> str | None:
    """The agent's `digest`, if that is a value: an agent may have a method of that name."""
    digest = getattr(agent, "digest", None)
    if isinstance(digest, bytes):
        return digest.hex() or None
    return (str(digest) or None) if isinstance(digest, str | int) else None


def _declared(agent: object, name: str) -> tuple[str | None, bool, str]:
    """The agent's `digest`, `trust_digest` and `note`."""
    digest, trust = declared_digest(agent), getattr(agent, "trust_digest", False) is True
    if trust and digest is None:
        raise InputError(f"{name} has trust_digest but no digest; give it one, as text")
    return digest, trust, str(getattr(agent, "note", ""))
