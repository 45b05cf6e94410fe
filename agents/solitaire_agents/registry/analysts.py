"""From an env id to its analyst."""

import inspect
import pkgutil
from collections.abc import Mapping
from typing import Any

from solitaire_agents.interface.analyst import Analyst, Scale
from solitaire_agents.registry.descriptions import description_of
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import bare_id


def make_analyst(env_id: str, keywords: Mapping[str, Any]) -> Analyst:
    """`keywords` are the planner's, such as `effort`. One analyst serves one thread."""
    make = _class_of(env_id)
    for keyword in keywords:
        if keyword not in list(inspect.signature(make).parameters)[1:]:
            raise InputError(f"the planner of {bare_id(env_id)} takes no argument {keyword!r}")
    return make(bare_id(env_id), **keywords)


def scale_of(env_id: str) -> Scale:
    return _class_of(env_id).scale


def _class_of(env_id: str) -> Any:
    if (name := description_of(env_id).analyst) is None:
        raise InputError(
            f"the moves of {bare_id(env_id)} have no values: its GameDescription names no analyst"
        )
    return pkgutil.resolve_name(name)
