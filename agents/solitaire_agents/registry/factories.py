"""From an agent's name to the agent."""

import contextlib
import functools
import importlib
import inspect
import os
import pkgutil
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from solitaire_agents.interface.agent import Agent, check_agent
from solitaire_agents.registry.descriptions import DESCRIPTIONS, description_of, is_shipped_game
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import bare_id, whole_number

# The agents of every game. Each factory is called as `factory(env_id, seed=seed, **keywords)`.
GENERAL_AGENTS = {
    "random": "solitaire_agents.baselines.random_agent:RandomAgent",
    "ppo": "solitaire_agents.learning.agent:shipped",
    "search": "solitaire_agents.learning.search:SearchAgent",
    "language": "solitaire_agents.language.server:served_agent",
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


class _Factory(NamedTuple):
    name: str
    make: Callable[..., Any]
    built_in: bool
    run: Path | None = None


def make(name: str | os.PathLike[str], env_id: str, seed: int = 0, **keywords: Any) -> Agent:
    """The agent `name` for `env_id`: a built-in, the path of a run, or a `module:factory`.

    Further keywords go to the agent, such as the planner's `effort` and `objective`.
    """
    return make_from(name, env_id, seed, keywords)


def make_from(
    name: str | os.PathLike[str], env_id: str, seed: int, keywords: Mapping[str, Any]
) -> Agent:
    """`make`, for keywords from a user: they cannot be taken for its own arguments."""
    env_id, seed = bare_id(env_id), whole_number("seed", seed, 0)
    factory = _find_factory(name, env_id)
    _check_keywords(factory, env_id, seed, keywords)
    made = factory.make(env_id, seed=seed, **keywords)
    agent = check_agent(made, f"what {factory.name} returns")
    with contextlib.suppress(AttributeError):  # A user's agent may be frozen.
        setattr(agent, _ORIGIN, Origin(factory.name, seed, dict(keywords), factory.run))
        if factory.built_in and not hasattr(agent, "ignores_open_cards"):
            agent.ignores_open_cards = True  # type: ignore[attr-defined]
    return agent


def origin_of(agent: object) -> Origin | None:
    """How `make` made the agent, if it did, so that a record of its games can say so."""
    return getattr(agent, _ORIGIN, None)


def is_shipped(name: str | os.PathLike[str], env_id: str, agent: Agent) -> bool:
    """Whether the agent that was made by this name, and its game, run this package's code alone."""
    built_in = _find_factory(name, bare_id(env_id)).built_in
    return built_in and is_shipped_game(env_id) and not has_own_policy(agent)


def has_own_policy(agent: Agent) -> bool:
    """Whether it is a built-in agent that plays with a policy class of the user's."""
    return getattr(agent, "has_own_policy", False) is True


def share_keywords(
    names: Sequence[str], env_id: str, keywords: Mapping[str, Any]
) -> list[dict[str, Any]]:
    """The keywords of each agent: those that its factory names as parameters.

    One that no factory names goes to those with `**keywords`; failing that to all, which refuse it.
    """
    if not keywords:
        return [{} for _ in names]
    env_id = bare_id(env_id)
    signatures = {name: inspect.signature(_find_factory(name, env_id).make) for name in names}
    takers = {
        keyword: [name for name in names if keyword in signatures[name].parameters]
        or [name for name in names if _takes(signatures[name], keyword)]
        or names
        for keyword in keywords
    }
    return [{k: value for k, value in keywords.items() if name in takers[k]} for name in names]


def _takes(signature: inspect.Signature, keyword: str) -> bool:
    try:
        signature.bind_partial(**{keyword: None})
    except TypeError:
        return False
    return True


def _check_keywords(factory: _Factory, env_id: str, seed: int, keywords: Mapping[str, Any]) -> None:
    if "seed" in keywords:
        raise InputError("the seed is not one of an agent's keywords; give it as --seed or seed=")
    signature = inspect.signature(factory.make)
    for keyword in keywords:
        if not _takes(signature, keyword):
            raise InputError(f"the agent {factory.name} takes no argument {keyword!r}")
    try:
        signature.bind(env_id, seed=seed, **keywords)
    except TypeError as error:
        call = ", ".join(["env_id", "seed", *keywords])
        raise InputError(
            f"the agent {factory.name} cannot be made from ({call}): {error}"
        ) from None


def built_in_names() -> set[str]:
    return {*GENERAL_AGENTS, *(name for game in DESCRIPTIONS.values() for name in game.agents)}


def _find_factory(name: str | os.PathLike[str], env_id: str) -> _Factory:
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"an agent's name must be text or a path, not {name!r}")
    if file := _PYTHON_FILE.fullmatch(os.fspath(name)):
        raise InputError(
            f"{name} names a Python file; write your own agent as module:factory, "
            f"such as {Path(file[1]).name}:{file[2] or 'MyAgent'} in the folder of that file"
        )
    # A built-in's name wins over a folder of the same name.
    if name not in built_in_names() and name != "" and Path(name).exists():
        run = Path(name)
        from_run = functools.partial(pkgutil.resolve_name(RUN_FACTORY), run)
        return _Factory(run.as_posix(), from_run, built_in=True, run=run.resolve())
    name = os.fspath(name)
    factories = GENERAL_AGENTS | dict(description_of(env_id).agents)
    if name in factories:
        return _Factory(name, pkgutil.resolve_name(factories[name]), built_in=True)
    if not _MODULE_AND_FACTORY.fullmatch(name):
        raise InputError(
            f"there is no agent or run {name!r} for {env_id}; "
            f"use {', '.join(sorted(factories))}, the path of a trained run, or module:factory"
        )
    return _Factory(name, import_named("agent", name), built_in=False)


def import_named(kind: str, name: str) -> Callable[..., Any]:
    """The function or class that the user named as `module:name`, to serve as a `kind` of thing."""
    parts = _MODULE_AND_FACTORY.fullmatch(name)
    if parts is None or _PYTHON_FILE.fullmatch(name):
        raise InputError(
            f"name your {kind} as module:Class, such as mine:Mine in the folder of mine.py, "
            f"not as {name!r}"
        )
    module_name, attribute = parts.groups()
    # An installed command, unlike `python`, does not look for modules in the current folder.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        raise InputError(f"the {kind} {name} cannot be imported: {error}") from error
    found = getattr(module, attribute, None)
    if not callable(found):
        raise InputError(f"the module {module_name} has no function or class {attribute}")
    return found
