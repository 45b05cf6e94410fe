"""Rows of named numbers that compiled code writes and a network reads."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from solitaire_envs.compiled import Record

NEVER = -1e8  # The logit of an action that is not to be taken; finite, so that 0 times it is 0.


def feature(size: int) -> Any:
    """A field of a row, which is a `Record` of such floats and of other rows.

    `size` is that of a large value.
    """
    return np.dtype(np.float32, metadata={"size": size})


def _sizes(part: np.dtype) -> list[int]:
    if part.metadata:
        return [part.metadata["size"]]
    return [size for name in part.names or () for size in _sizes(part[name])]


def as_matrix(rows: NDArray[np.void], device: torch.device) -> Tensor:
    """The records as one row of floats each."""
    floats = rows.view(np.float32).reshape(*rows.shape, rows.dtype.itemsize // 4)
    return torch.from_numpy(floats).to(device)


class RowLayer(nn.Linear):
    """A linear layer over a row, each of whose numbers counts relative to its size."""

    scale: Tensor

    def __init__(self, row: type[Record], width: int) -> None:
        super().__init__(len(_sizes(row.dtype)), width)
        self.register_buffer("scale", 1 / torch.tensor(_sizes(row.dtype)), persistent=False)

    def forward(self, rows: Tensor) -> Tensor:
        # Scaling the weights costs far less than scaling the rows.
        return nn.functional.linear(rows, self.weight * self.scale, self.bias)


def spread(
    scores: Tensor, places: NDArray[np.int64], shape: tuple[int, ...], elsewhere: float = NEVER
) -> Tensor:
    """A matrix of `shape` with `scores` at the flat `places`."""
    logits = scores.new_full((shape[0] * shape[1],), elsewhere)
    return logits.scatter_(0, torch.from_numpy(places).to(scores.device), scores).view(shape)
