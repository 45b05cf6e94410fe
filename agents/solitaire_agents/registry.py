"""From an agent's name to the agent."""

import importlib
import os
from pathlib import Path
from typing import Any

from solitaire_agents.agent import Agent
from solitaire_envs.registry import bare_id

# Each factory is called as `factory(env_id, seed=seed, **keywords)`.
FACTORIES = {
    "random": "solitaire_agents.random_agent:make",
    "greedy": "solitaire_agents.greedy:make",
    "planner": "solitaire_agents.planner:make",
    "ppo": "solitaire_agents.learning.agent:shipped",
}


def make(name: str | os.PathLike[str], env_id: str, seed: int = 0, **keywords: Any) -> Agent:
    """The agent `name` for `env_id`: a built-in, the folder of a run, or a `module:factory`."""
    env_id, name = bare_id(env_id), os.fspath(name)
    if name not in FACTORIES and Path(name).exists():
        from solitaire_agents.learning.agent import from_run

        return from_run(Path(name), env_id, seed=seed, **keywords)
    module, factory = FACTORIES.get(name, name).split(":")
    return getattr(importlib.import_module(module), factory)(env_id, seed=seed, **keywords)
