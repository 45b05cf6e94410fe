"""Rows of named numbers that compiled code writes and a network reads."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

NEVER = -1e8  # The logit of an action that is not to be taken; finite, so that 0 times it is 0.


def row_of(**parts: int | np.dtype) -> np.dtype:
    """A record of floats. Each part is another such record, or the size of a large value."""
    sizes = [size for part in parts.values() for size in _sizes(part)]
    fields = [(name, np.float32 if isinstance(part, int) else part) for name, part in parts.items()]
    return np.dtype(np.dtype(fields), metadata={"sizes": sizes})


def _sizes(part: int | np.dtype) -> list[int]:
    return [part] if isinstance(part, int) else part.metadata["sizes"]  # type: ignore[index]


def as_matrix(rows: NDArray[np.void], device: torch.device) -> Tensor:
    """The records as one row of floats each."""
    floats = rows.view(np.float32).reshape(*rows.shape, rows.dtype.itemsize // 4)
    return torch.from_numpy(floats).to(device)


class RowLayer(nn.Linear):
    """A linear layer over a `row_of`, each of whose numbers counts relative to its size."""

    scale: Tensor

    def __init__(self, row: np.dtype, width: int) -> None:
        super().__init__(len(_sizes(row)), width)
        self.register_buffer("scale", 1 / torch.tensor(_sizes(row)), persistent=False)

    def forward(self, rows: Tensor) -> Tensor:
        # Scaling the weights costs far less than scaling the rows.
        return nn.functional.linear(rows, self.weight * self.scale, self.bias)


def spread(
    scores: Tensor, places: NDArray[np.int64], shape: tuple[int, ...], elsewhere: float = NEVER
) -> Tensor:
    """A matrix of `shape` with `scores` at the flat `places`."""
    logits = scores.new_full((shape[0] * shape[1],), elsewhere)
    return logits.scatter_(0, torch.from_numpy(places).to(scores.device), scores).view(shape)
