"""From an agent's name to the agent."""

import contextlib
import importlib
import inspect
import os
import pkgutil
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from solitaire_agents.agent import Agent, check_agent
from solitaire_agents.description import DESCRIPTIONS, description_of
from solitaire_envs.core.arguments import whole_number
from solitaire_envs.errors import InputError
from solitaire_envs.registry import bare_id

# The agents of every game. Each factory is called as `factory(env_id, seed=seed, **keywords)`.
GENERAL_AGENTS = {
    "random": "solitaire_agents.random_agent:RandomAgent",
    "ppo": "solitaire_agents.learning.agent:shipped",
}
# Called as `factory(path, env_id, seed=seed, **keywords)`.
RUN_FACTORY = "solitaire_agents.learning.agent:from_run"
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
        raise InputError(f"an agent's name must be text or a path, not {name!r}")
    if file := _PYTHON_FILE.fullmatch(os.fspath(name)):
        raise InputError(
            f"{name} names a Python file; write your own agent as module:factory, "
            f"such as {Path(file[1]).name}:{file[2] or 'MyAgent'} in the folder of that file"
        )
    # A built-in's name wins over a folder of the same name.
    if name not in _built_in_names() and name != "" and Path(name).exists():
        run = Path(name)
        agent: Agent = pkgutil.resolve_name(RUN_FACTORY)(run, env_id, seed=seed, **keywords)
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
    factory = _find_factory(name, env_id)
    signature = inspect.signature(factory)
    for keyword in keywords:
        try:
            signature.bind_partial(**{keyword: None})
        except TypeError:
            raise InputError(f"the agent {name} takes no argument {keyword!r}") from None
    try:
        signature.bind(env_id, seed=seed, **keywords)
    except TypeError as error:
        call = ", ".join(["env_id", "seed", *keywords])
        raise InputError(f"the agent {name} cannot be made from ({call}): {error}") from None
    return check_agent(factory(env_id, seed=seed, **keywords), f"what {name} returns")


def _built_in_names() -> set[str]:
    return {*GENERAL_AGENTS, *(name for game in DESCRIPTIONS.values() for name in game.agents)}


def _find_factory(name: str, env_id: str) -> Callable[..., Any]:
    factories = GENERAL_AGENTS | dict(description_of(env_id).agents)
    if name in factories:
        return pkgutil.resolve_name(factories[name])
    parts = _MODULE_AND_FACTORY.fullmatch(name)
    if parts is None:
        raise InputError(
            f"there is no agent or run {name!r} for {env_id}; "
            f"use {', '.join(sorted(factories))}, the path of a trained run, or module:factory"
        )
    module_name, factory_name = parts.groups()
    # An installed command, unlike `python`, does not look for modules in the current folder.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        raise InputError(f"the agent {name} cannot be imported: {error}") from error
    factory = getattr(module, factory_name, None)
    if not callable(factory):
        raise InputError(f"the module {module_name} has no function or class {factory_name}")
    return factory
