"""From an agent's name to the agent."""

import contextlib
import importlib
import inspect
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from solitaire_agents.agent import Agent, check_agent
from solitaire_envs.arguments import whole_number
from solitaire_envs.registry import bare_id

# Each factory is called as `factory(env_id, seed=seed, **keywords)`.
FACTORIES = {
    "random": "solitaire_agents.random_agent:RandomAgent",
    "greedy": "solitaire_agents.greedy:make",
    "planner": "solitaire_agents.planner:make",
    "ppo": "solitaire_agents.learning.agent:shipped",
}
_MODULE_AND_FACTORY = re.compile(r"(\w+(?:\.\w+)*):(\w+)")
_PYTHON_FILE = re.compile(r"(.+)\.py(?::(\w+))?")
_ORIGIN = "_solitaire_origin"


class Origin(NamedTuple):
    name: str
    seed: int
    keywords: dict[str, Any]
    run: Path | None = None


def make(name: str | os.PathLike[str], env_id: str, seed: int = 0, **keywords: Any) -> Agent:
    """The agent `name` for `env_id`: a built-in, the path of a run, or a `module:factory`.

    Further keywords go to the agent, such as the planner's `effort` and `objective`.
    """
    env_id, seed = bare_id(env_id), whole_number("seed", seed, 0)
    if not isinstance(name, str | os.PathLike):
        raise ValueError(f"an agent's name must be text or a path, not {name!r}")
    if file := _PYTHON_FILE.fullmatch(os.fspath(name)):
        raise ValueError(
            f"{name} names a Python file; write your own agent as module:factory, "
            f"such as {Path(file[1]).name}:{file[2] or 'MyAgent'} in the folder of that file"
        )
    # A built-in's name wins over a folder of the same name.
    if name not in FACTORIES and name != "" and Path(name).exists():
        from solitaire_agents.learning.agent import from_run

        run = Path(name)
        agent: Agent = from_run(run, env_id, seed=seed, **keywords)
        origin = Origin(run.as_posix(), seed, keywords, run.resolve())
    else:
        agent = _from_factory(os.fspath(name), env_id, seed, keywords)
        origin = Origin(os.fspath(name), seed, keywords)
    with contextlib.suppress(AttributeError):  # A user's agent may be frozen.
        setattr(agent, _ORIGIN, origin)
    return agent


def origin_of(agent: object) -> Origin | None:
    """How `make` made the agent, if it did, so that a record of its games can say so."""
    return getattr(agent, _ORIGIN, None)


def _from_factory(name: str, env_id: str, seed: int, keywords: dict[str, Any]) -> Agent:
    factory = _find_factory(name)
    signature = inspect.signature(factory)
    for keyword in keywords:
        try:
            signature.bind_partial(**{keyword: None})
        except TypeError:
            raise ValueError(f"the agent {name} takes no argument {keyword!r}") from None
    try:
        signature.bind(env_id, seed=seed, **keywords)
    except TypeError as error:
        call = ", ".join(["env_id", "seed", *keywords])
        raise ValueError(f"the agent {name} cannot be made from ({call}): {error}") from None
    return check_agent(factory(env_id, seed=seed, **keywords), f"what {name} returns")


def _find_factory(name: str) -> Callable[..., Any]:
    parts = _MODULE_AND_FACTORY.fullmatch(FACTORIES.get(name, name))
    if parts is None:
        raise ValueError(
            f"there is no agent or run {name!r}; "
            f"use {', '.join(FACTORIES)}, the path of a trained run, or module:factory"
        )
    module_name, factory_name = parts.groups()
    # An installed command, unlike `python`, does not look for modules in the current folder.
    if name not in FACTORIES and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        if name in FACTORIES:
            raise
        raise ValueError(f"the agent {name} cannot be imported: {error}") from error
    factory = getattr(module, factory_name, None)
    if not callable(factory):
        raise ValueError(f"the module {module_name} has no function or class {factory_name}")
    return factory
