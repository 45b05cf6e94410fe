"""The starts that a user has chosen, and the draw among them."""

from typing import Any

import numpy as np

from solitaire_envs.compiled import Record, draw_below, field, merged_kernel
from solitaire_envs.errors import InputError
from solitaire_envs.game import Array

TICKETS = 2**53  # As many as a float64 can tell apart.


class WeightedStart(Record):
    deal: int = field(np.int64)
    stop: int = field(np.int64)  # It holds the tickets from its predecessor's `stop` to below this.


def weighted(deals: Array, weights: Any) -> Array:
    """A `WeightedStart` for each deal number, with its share of the tickets."""
    if len(deals) == 0:
        raise InputError("starts is empty; give at least one, or None to go back to deals")
    shares = np.ones(len(deals)) if weights is None else _checked(weights, len(deals))
    so_far = np.cumsum(shares / shares.max())
    starts = WeightedStart.zeros(len(deals))
    starts["deal"], starts["stop"] = deals, so_far / so_far[-1] * TICKETS
    return starts


def _checked(weights: Any, count: int) -> Array:
    try:
        shares = np.asarray(weights, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError("weights must be a list or an array of numbers") from None
    if shares.shape != (count,):
        raise InputError(f"weights must have shape ({count},), one a start, not {shares.shape}")
    if not (np.isfinite(shares) & (shares >= 0)).all() or not shares.any():
        raise InputError("weights must be finite and at least 0, and one of them above 0")
    return shares


@merged_kernel
def pick(starts: Array, stream: np.uint64) -> tuple[np.uint64, int]:
    """The stream's next state, and the index of the start that it draws."""
    stream, ticket = draw_below(stream, np.uint64(TICKETS))
    low, high = 0, len(starts) - 1
    while low < high:
        middle = (low + high) // 2
        if starts[middle].stop > ticket:
            high = middle
        else:
            low = middle + 1
    return stream, low
