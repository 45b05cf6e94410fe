"""What an agent is."""

import inspect
import threading
from collections.abc import Callable
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from solitaire_envs.errors import InputError
from solitaire_envs.layout import ONE_GAME

# The rules and the step limit belong to whoever evaluates.
AGENT_ENV_KWARGS = ("obs_type", "no_repeats")

Memory = TypeVar("Memory")


class Agent(Protocol):
    """A player that sees observations and masks, and never the env, its seed or the deal.

    It may also have a `note`, a `digest`, `trust_digest`, `needs_open_cards` and
    `ignores_open_cards`.
    """

    # The env arguments that it plays under: at most `obs_type` and `no_repeats`.
    env_kwargs: dict[str, Any]

    def act(
        self,
        observations: NDArray[np.int8],
        masks: NDArray[np.int8],
        first: NDArray[np.bool_] | None = None,
    ) -> NDArray[np.int64]:
        """One action for each game of a batch; any action for an ended game, whose mask is empty.

        `first` marks the games that have just begun, for agents that remember.
        """


class Scratch(Generic[Memory]):
    """An agent's working memory, which only one thread may use at a time.

    `with scratch as memory:` gives `make(*arguments)`, made on first use, and raises a
    `RuntimeError` while another thread is inside. A copy or a pickle makes memory of its own.
    """

    def __init__(self, make: Callable[..., Memory], *arguments: Any) -> None:
        self._make, self._arguments = make, arguments
        self._memory: Memory | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Memory:
        if not self._lock.acquire(blocking=False):
            raise RuntimeError("two threads are using one agent at once; make one for each thread")
        try:
            if self._memory is None:
                self._memory = self._make(*self._arguments)
        except BaseException:
            self._lock.release()
            raise
        return self._memory

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._make, *self._arguments)


def check_agent(agent: Any, name: str) -> Agent:
    """Refuse what cannot act, or asks for an env argument that is not an agent's to choose."""
    if isinstance(agent, type) or not callable(getattr(agent, "act", None)):
        raise InputError(f"{name} is not an agent: an object with act(observations, masks, first)")
    try:
        inspect.signature(agent.act).bind("observations", "masks", "first")
    except TypeError:
        raise InputError(f"{name} needs an act that takes (observations, masks, first)") from None
    except ValueError:  # Not written in Python, so it has no signature to check.
        pass
    if not isinstance(getattr(agent, "env_kwargs", None), dict):
        raise InputError(f"{name} needs env_kwargs, a dict of env arguments, even if it is empty")
    for argument in agent.env_kwargs:
        if argument not in AGENT_ENV_KWARGS:
            raise InputError(
                f"{name} has {argument!r} in env_kwargs; "
                f"an agent may choose only {' and '.join(AGENT_ENV_KWARGS)}"
            )
    return agent


def actions_of(
    agent: Agent, observations: NDArray[np.int8], masks: NDArray[np.int8], first: NDArray[np.bool_]
) -> NDArray[Any]:
    """What the agent answers, if that is one value a game. The env checks the values."""
    actions = np.asarray(agent.act(observations, masks, first))
    if actions.shape != first.shape:
        raise InputError(
            f"the agent must give one action a game, of shape {first.shape}, not {actions.shape}"
        )
    return actions


def checked_masks(masks: ArrayLike, games: int, actions: int) -> NDArray[np.int8]:
    """A batch of masks that compiled code can read."""
    checked = np.ascontiguousarray(masks, np.int8)
    if checked.ndim == 1:
        raise InputError(f"masks must have shape (games, {actions}): {ONE_GAME}")
    if checked.shape != (games, actions):
        raise InputError(f"masks must have shape ({games}, {actions}), not {checked.shape}")
    return checked


def new_games(first: ArrayLike | None, games: int, slots: int) -> NDArray[np.bool_]:
    """Which games of a batch have just begun, for an agent whose memory has `slots` slots.

    All have when the size of the batch has changed, as it has on the first call.
    """
    begun = np.zeros(games, np.bool_) if first is None else np.asarray(first, np.bool_)
    if begun.shape != (games,):
        raise InputError(f"first must have shape ({games},), not {begun.shape}")
    return begun | (games != slots)
