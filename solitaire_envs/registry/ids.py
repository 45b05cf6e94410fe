"""The env ids, and the game behind each. A game's code is imported only when it is used."""

import importlib
import inspect
from typing import TYPE_CHECKING, Any

import gymnasium as gym

from solitaire_envs.checks.arguments import one_of
from solitaire_envs.errors import InputError

if TYPE_CHECKING:
    from solitaire_envs.game import Game

# For each id: its `module:function`, and the arguments of that function which the id fixes.
_DEFINITIONS: dict[str, tuple[str, dict[str, Any]]] = {}


class UnknownArgumentError(InputError, TypeError):
    """Also Python's own error, in Python's words, since TorchRL probes for keywords by it."""


def register_game(env_id: str, definition: str, max_episode_steps: int, **fixed: Any) -> None:
    """Register `env_id` for the `Game` that `definition`, a `"module:function"`, returns.

    The function is called with `fixed` and with the user's arguments for the game.
    """
    _DEFINITIONS[env_id] = definition, fixed
    gym.register(
        env_id,
        entry_point="solitaire_envs.env:SolitaireEnv",
        vector_entry_point="solitaire_envs.vector:SolitaireVectorEnv",
        max_episode_steps=max_episode_steps,
        # In Gymnasium 1.4, it fails in the first step if the first reset was refused.
        disable_env_checker=True,
        kwargs={"env_id": env_id},
    )


def bare_id(env_id: str) -> str:
    """The registered id, without the `module:` prefix that Gymnasium allows."""
    if isinstance(env_id, str) and ":" in env_id:
        module, env_id = env_id.split(":", 1)
        if not all(part.isidentifier() for part in module.split(".")):
            raise InputError(f"before the colon of an env id stands a module, not {module!r}")
        try:
            importlib.import_module(module)
        except ModuleNotFoundError as error:
            raise InputError(
                f"the module of {module}:{env_id} cannot be imported: {error}"
            ) from error
    return one_of("the env id", env_id, _DEFINITIONS)


def load_game(env_id: str, **arguments: Any) -> "Game":
    env_id = bare_id(env_id)
    definition, fixed = _DEFINITIONS[env_id]
    module, name = definition.split(":")
    define = getattr(importlib.import_module(module), name)
    own = [name for name in inspect.signature(define).parameters if name not in fixed]
    for argument in arguments:
        if argument not in own:
            raise UnknownArgumentError(
                f"{env_id} got an unexpected keyword argument {argument!r}; beside those of "
                f"every game it takes {', '.join(own)}"
            )
    return define(**fixed, **arguments)


for _suits in (1, 2, 4):
    register_game(f"Spider-{_suits}Suit-v0", "solitaire_envs.spider:define", 1000, suits=_suits)
register_game("PokerSlide-v0", "solitaire_envs.poker_slide:define", 200)

ENV_IDS = tuple(_DEFINITIONS)
