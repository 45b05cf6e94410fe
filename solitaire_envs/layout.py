"""Named fields over a flat observation."""

import functools
import math
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from solitaire_envs.checks.arguments import as_array
from solitaire_envs.errors import InputError

ONE_GAME = "give one game as observation[None] and mask[None]"


class Field(NamedTuple):
    """A part of an observation, whose values run from 0 to `high`."""

    name: str
    shape: tuple[int, ...]
    high: int


class Layout:
    """Where each field lies in a flat observation.

    `slices[name]` cuts a field out of the last axis, `split` gives all of them in their shapes,
    and `dtype` is the same layout as a record of `int8`, for compiled code.
    """

    def __init__(self, *fields: Field) -> None:
        self.fields = {field.name: field for field in fields}
        self.dtype = np.dtype([(field.name, np.int8, field.shape) for field in fields])
        self.slices: dict[str, slice] = {}
        self.size = 0
        for field in fields:
            self.slices[field.name] = slice(self.size, self.size + math.prod(field.shape))
            self.size += math.prod(field.shape)
        self.high = np.concatenate([np.full(f.shape, f.high, np.int8).ravel() for f in fields])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Layout) and self.fields == other.fields

    def __hash__(self) -> int:
        return hash(self.dtype)

    def with_hidden(self, size: int) -> "Layout":
        """The layout under `open_cards`: these fields, then the codes of `size` hidden places."""
        from solitaire_envs.cards import LAST_CARD  # It loads numba, which `--help` does without.

        return _layout(*self.fields.values(), Field("hidden", (size,), LAST_CARD))

    def space(self, dtype: Any = np.int8) -> gym.spaces.Box:
        """The space of one observation."""
        return gym.spaces.Box(0, self.high.astype(dtype), dtype=dtype)

    def split(self, observations: Any) -> dict[str, Any]:
        """The fields of one observation or a batch, as a NumPy array or a torch tensor."""
        if observations.shape[-1] != self.size:
            raise InputError(
                f"this layout has {self.size} values, the observation {observations.shape[-1]}: "
                "is it of another game or obs_type?"
            )
        batch = tuple(observations.shape[:-1])
        return {
            name: observations[..., self.slices[name]].reshape(batch + field.shape)
            for name, field in self.fields.items()
        }

    def records(self, observations: NDArray[np.int8]) -> NDArray[np.void]:
        """A batch of observations as one record each, checked so that compiled code can read it."""
        return self.rows(observations).view(self.dtype).reshape(-1)

    def rows(self, observations: Any) -> NDArray[np.int8]:
        """A batch of observations as `int8`, checked to be whole numbers within the space."""
        rows = as_array("observations", observations)
        if rows.dtype.kind not in "iuf":
            raise InputError(f"observations must be numbers, not {rows.dtype}")
        if rows.ndim != 2 or rows.shape[1] != self.size:
            hint = ONE_GAME if rows.ndim == 1 else "are they of another game or obs_type?"
            raise InputError(
                f"observations must have shape (games, {self.size}), not {rows.shape}: {hint}"
            )
        if not ((rows >= 0) & (rows <= self.high)).all():
            raise InputError("an observation has values outside its space")
        whole = np.require(rows, np.int8, ["C", "W"])  # A read-only one would compile anew.
        if rows.dtype.kind == "f" and (whole != rows).any():
            raise InputError(
                "an observation has values that are not whole numbers: "
                "give it as the env does, neither rescaled nor normalised"
            )
        return whole


# One object for equal layouts, or numba would compare their dtypes field by field on every call.
_layout = functools.cache(Layout)
