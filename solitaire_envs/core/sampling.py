"""Random legal actions."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from solitaire_envs.errors import InputError


def sample_actions(masks: ArrayLike, rng: np.random.Generator | int | None = None) -> Any:
    """A uniformly drawn legal action for one mask, or an array of them for a batch of masks.

    An ended game's mask is empty and gets action 0, which next-step autoreset ignores.
    """
    legal = np.asarray(masks) != 0
    if legal.ndim not in (1, 2):
        raise InputError(f"masks must have shape (actions,) or (games, actions), not {legal.shape}")
    legal_so_far = legal.cumsum(axis=-1, dtype=np.int32)
    skipped = np.random.default_rng(rng).integers(np.maximum(legal_so_far[..., -1:], 1))
    actions = (legal_so_far > skipped).argmax(axis=-1)
    return int(actions) if legal.ndim == 1 else actions
