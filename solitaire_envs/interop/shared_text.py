"""A `Text` space whose values cross `AsyncVectorEnv`'s shared memory.

`AsyncVectorEnv` reads that memory once, before any worker has written to it, and from then on
returns copies of what it read. That suits an array, which is a view, but freezes a plain `Text`'s
strings. This space's reader gives a view too.
"""

import multiprocessing
import string
from collections.abc import Sequence
from multiprocessing.sharedctypes import SynchronizedString
from typing import Any

import gymnasium as gym
from gymnasium.vector.utils import (
    create_shared_memory,
    read_from_shared_memory,
    write_to_shared_memory,
)


class SharedText(gym.spaces.Text):
    """Printable ASCII of at most `max_length` characters."""

    def __init__(self, max_length: int) -> None:
        super().__init__(max_length, charset=string.printable)


class _TextView(Sequence[str]):
    """What each worker wrote last. A copy or a pickle of it is a plain tuple."""

    def __init__(self, buffers: list[SynchronizedString]) -> None:
        self._buffers = buffers

    def __len__(self) -> int:
        return len(self._buffers)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self)[index]
        return self._buffers[index].value.decode()

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (list(self),)

    def __repr__(self) -> str:
        return repr(tuple(self))


@create_shared_memory.register(SharedText)
def _create(space: SharedText, n: int = 1, ctx: Any = multiprocessing) -> Any:
    return [ctx.Array("c", space.max_length) for _ in range(n)]


@read_from_shared_memory.register(SharedText)
def _read(space: SharedText, shared_memory: Any, n: int = 1) -> Any:
    return _TextView(shared_memory)


@write_to_shared_memory.register(SharedText)
def _write(space: SharedText, index: int, value: str, shared_memory: Any) -> None:
    shared_memory[index].value = value.encode()
