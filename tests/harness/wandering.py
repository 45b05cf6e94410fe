"""Actions for tests that only need games to go on, and the comparison of what comes back."""

import numpy as np
from gymnasium.utils.env_checker import data_equivalence

from solitaire_envs import sample_actions


def mostly_legal(masks, rng):
    """A random action for each mask of a batch: one in twenty ignores the mask."""
    anything = rng.integers(masks.shape[1], size=len(masks))
    return np.where(rng.random(len(masks)) < 0.05, anything, sample_actions(masks, rng))


def wander(env, steps, seed=0):
    """All that a single env gives back over random legal steps, with a reset after each ending."""
    rng, results = np.random.default_rng(seed), []
    for _ in range(steps):
        mask = env.unwrapped.action_masks()
        results.append(env.step(sample_actions(mask, rng)) if mask.any() else env.reset())
    return results


def wander_batch(envs, steps, seed=0):
    """The same for a Gymnasium or SB3 batch, which resets by itself."""
    rng = np.random.default_rng(seed)
    return [envs.step(sample_actions(envs.action_masks(), rng)) for _ in range(steps)]


def same(first, second):
    """Equal in type, dtype, shape and value, all the way down."""
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(same, first, second))
    if isinstance(first, tuple) and isinstance(second, tuple):
        return same(list(first), list(second))
    return data_equivalence(first, second, exact=True)
