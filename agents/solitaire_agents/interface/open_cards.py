"""What an agent is shown when the evaluator has opened the cards, and when not."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.interface.agent import Agent
from solitaire_agents.interface.model_agent import ModelAgent
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import load_game


def needs_open_cards(agent: object) -> bool:
    return bool(getattr(agent, "needs_open_cards", False))


def ignores_open_cards(agent: object) -> bool:
    return bool(getattr(agent, "ignores_open_cards", False)) and not needs_open_cards(agent)


def agent_under(
    agent: Agent,
    name: str,
    env_id: str,
    env_kwargs: Mapping[str, Any],
    transcripts: Path | None = None,
) -> Agent:
    """The agent to ask for actions in an env made with `env_kwargs`.

    One that needs open cards is refused without them. One that ignores them is not shown them.
    """
    if isinstance(agent, ModelAgent):
        return agent.under(env_id, env_kwargs, transcripts)
    if not env_kwargs.get("open_cards"):
        if needs_open_cards(agent):
            raise InputError(
                f"the agent {name} must see the hidden cards: pass --open-cards, "
                "or env_kwargs={'open_cards': True} from Python"
            )
        return agent
    if not ignores_open_cards(agent):
        return agent
    fair = load_game(env_id).layout(env_kwargs.get("obs_type", "features"))
    return _FairView(agent, fair.size)


class _FairView:
    """Cuts the hidden cards, which are the last field, off each observation."""

    def __init__(self, agent: Agent, size: int) -> None:
        self.env_kwargs = agent.env_kwargs
        self._agent, self._size = agent, size

    def act(
        self,
        observations: NDArray[np.int8],
        masks: NDArray[np.int8],
        first: NDArray[np.bool_] | None = None,
    ) -> NDArray[np.int64]:
        return self._agent.act(observations[:, : self._size].copy(), masks, first)
