"""A batch of positions as a value."""

import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from solitaire_envs.core.episode import episode_dtype
from solitaire_envs.core.packing import Packing, node_dtype, pack_all, packing_of, unpack_all
from solitaire_envs.errors import InputError
from solitaire_envs.game import Array, Game


class Kind(NamedTuple):
    """What two `States` must share in order to mix."""

    rules: str  # The env id, and the arguments that change what is legal.
    dtype: np.dtype  # Of an episode.
    packing: Packing

    @property
    def node(self) -> np.dtype:
        return node_dtype(self.dtype, self.packing)


def kind_of(env_id: str, game: Game) -> Kind:
    rules = [f"{name}={value}" for name, value in game.rules.items()]
    dtype = episode_dtype(game)
    return Kind(" ".join([env_id, *rules]), dtype, packing_of(dtype, game.stacks))


class States:
    """Positions of one game under one set of rules, hidden cards included.

    They come from a `Simulator` or from a vector env's `clone_state`. Index them as a NumPy array
    of one axis, by a number, a slice, a list of numbers or booleans; the result is a `States` and
    always a copy. Assign likewise: `tree[new] = children`. They pickle, but do not suit storage
    across versions.

    Each property makes an array for all the positions, so index a large tree first.
    """

    __slots__ = ("_kind", "_memory")
    _kind: Kind
    _memory: Array  # Bytes, because NumPy copies records field by field, without their padding.

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        raise InputError("States come from a Simulator or a vector env's clone_state()")

    @property
    def masks(self) -> Array:
        """1 for each legal action of each position, as `int8`. An ended game has none."""
        return self._field("legal").copy()

    @property
    def scores(self) -> Array:
        """Each position's score, as in `info["score"]`."""
        return self._field("score").astype(np.int64)

    @property
    def over(self) -> Array:
        """Whether each game has ended."""
        return self._field("over").copy()

    @property
    def won(self) -> Array:
        """Whether each game has been won."""
        return self._field("won").copy()

    @staticmethod
    def concatenate(parts: Iterable["States"]) -> "States":
        """The positions of several `States`, one after another."""
        if isinstance(parts, States) or not isinstance(parts, Iterable):
            raise InputError("concatenate takes a list of States")
        parts = list(parts)
        if not parts or not isinstance(parts[0], States):
            raise InputError("concatenate takes a list of States, with at least one")
        kind = parts[0]._kind
        return states_of(kind, np.concatenate([memory_of(kind, part) for part in parts]))

    def __len__(self) -> int:
        return len(self._memory)

    def __getitem__(self, index: Any) -> "States":
        return states_of(self._kind, self._memory.take(self._rows(index), axis=0))

    def __setitem__(self, index: Any, states: "States") -> None:
        memory, rows = memory_of(self._kind, states), self._rows(index)
        if len(memory) not in (1, len(rows)):
            raise InputError(f"{len(memory)} positions cannot be assigned to {len(rows)} places")
        self._memory[rows] = memory.copy() if states is self else memory

    def __repr__(self) -> str:
        return f"<States: {len(self):,} of {self._kind.rules}>"

    def __getstate__(self) -> tuple[Kind, Array, int]:
        return self._kind, self._memory, zlib.crc32(self._memory.data)

    def __setstate__(self, state: tuple[Kind, Array, int]) -> None:
        kind, memory, checksum = state
        memory = np.array(memory, np.uint8, order="C")  # Unpickled memory may be shared.
        if memory.shape[1:] != (kind.node.itemsize,) or zlib.crc32(memory.data) != checksum:
            raise InputError("these States are damaged: they do not match their checksum")
        self._kind, self._memory = kind, memory

    def _field(self, name: str) -> Array:
        return nodes_in(self._kind, self._memory)["game"][name]

    def _rows(self, index: Any) -> Array:
        if isinstance(index, slice):
            return np.arange(*index.indices(len(self)))
        rows = np.asarray(index)
        if rows.dtype == np.bool_ and rows.shape == (len(self),):
            return np.flatnonzero(rows)
        if isinstance(index, tuple) or rows.ndim > 1 or (rows.size and rows.dtype.kind not in "iu"):
            raise IndexError(
                f"index these States by a number, a slice, a list of numbers or {len(self)} "
                f"booleans, not by {rows.dtype} of shape {rows.shape}"
            )
        return rows.astype(np.intp, copy=False).reshape(-1)


def states_of(kind: Kind, memory: Array) -> States:
    """Wrap the bytes of nodes, a row each, which nothing else may hold."""
    states = object.__new__(States)
    states._kind, states._memory = kind, memory
    return states


def memory_of(kind: Kind, states: Any) -> Array:
    """The bytes of what a user gave as `States`, once it is known to be of that kind."""
    if not isinstance(states, States):
        raise InputError(
            "states must be States, from a Simulator or a vector env's clone_state(), "
            f"not {type(states).__name__}"
        )
    if states._kind.rules != kind.rules:
        raise InputError(f"these states are of {states._kind.rules}, not of {kind.rules}")
    if states._kind != kind:
        raise InputError("these states are from another version of the game; make them again")
    return states._memory


def packed(kind: Kind, episodes: Array) -> States:
    """From the bytes of episodes, a row each."""
    nodes = np.empty((len(episodes), kind.node.itemsize), np.uint8)
    pack_all(kind.packing[:], episodes, nodes)
    return states_of(kind, nodes)


def unpacked(kind: Kind, states: Any) -> Array:
    """The bytes of new episodes, from what a user gave as `States`."""
    nodes = memory_of(kind, states)
    episodes = np.empty((len(nodes), kind.dtype.itemsize), np.uint8)
    unpack_all(kind.packing[:], nodes, episodes)
    return episodes


def room_to_unpack(kind: Kind, nodes: Array) -> tuple[Array, Array]:
    """Episodes, as bytes and as records: one for them all, or the nodes if they are not packed."""
    memory = np.empty((1, kind.dtype.itemsize), np.uint8) if kind.packing.stacks else nodes
    return memory, episodes_in(kind, memory)


def nodes_in(kind: Kind, memory: Array) -> Array:
    return memory.view(kind.node).reshape(-1)


def episodes_in(kind: Kind, memory: Array) -> Array:
    return memory.view(kind.dtype).reshape(-1)
