"""The critic's weights and their optimiser, AdamW."""

import numpy as np

from solitaire_agents.games.spider.planner.critic.gradient import BACKWARD_PASS, gradient_of
from solitaire_agents.games.spider.planner.critic.graph import ITSELF, TO_TABLE
from solitaire_agents.games.spider.planner.critic.network import (
    CRITIC,
    HIDDEN,
    WIDTH,
    aligned_zeros,
)
from solitaire_agents.storage.tensor_files import Tensors
from solitaire_envs.for_agents import needs_extra
from solitaire_envs.game import Array

with needs_extra("train"):
    import torch

RATE, WEIGHT_DECAY, BETAS = 2e-3, 0.03, (0.9, 0.995)
WARM_UP, EARLY_STEPS = 200, 10_000  # Beyond the latter, the rate falls as the root of the steps.
# The player uses a running mean of the weights, over this share of the steps so far.
AVERAGED_SHARE = 1 / 32
LONGEST_SLOPE = 4.0  # For each lesson of a step.


def first_critic(seed: int) -> Array:
    """Random weights that correct nothing yet."""
    critics, rng = aligned_zeros(CRITIC), np.random.default_rng(seed)
    spreads = {"features": 0.2, "log_odds": 0.2, "gates": 0.3}
    for name, spread in (spreads | {"up": 0.6 / WIDTH**0.5, "down": 0.6 / HIDDEN**0.5}).items():
        critics[name] = rng.normal(0, spread, CRITIC[name].shape)
    critics["gates"][:, :, ITSELF] = 1
    critics["gates"][:, :, TO_TABLE] *= 0.3  # It has far more edges than the others.
    return critics


class Learner:
    def __init__(self, seed: int) -> None:
        self._critics, self._passes = first_critic(seed), aligned_zeros(BACKWARD_PASS)
        self._weights = torch.from_numpy(self._critics.view(np.float32))
        self._optimizer = torch.optim.AdamW(
            [self._weights], RATE, BETAS, weight_decay=WEIGHT_DECAY, fused=True
        )
        self.average, self.steps = self._critics.copy(), 0

    def learn(self, lessons: Array, outdated: int) -> None:
        """Take one step."""
        slopes = gradient_of(self._critics, lessons, self._passes, outdated)
        slope = slopes.view(np.float32) / len(lessons)
        slope /= max(1, np.sqrt(np.square(slope).sum()) / LONGEST_SLOPE)
        self._weights.grad = torch.from_numpy(slope)
        self.steps += 1
        share = min(self.steps / WARM_UP, (1 + self.steps / EARLY_STEPS) ** -0.5)
        self._optimizer.param_groups[0]["lr"] = RATE * share
        self._optimizer.step()
        average = self.average.view(np.float32)
        average += (self._weights.numpy() - average) / (AVERAGED_SHARE * self.steps + 1)

    def state(self) -> Tensors:
        tensors = {"weights": self._weights.numpy(), "average": self.average.view(np.float32)}
        return tensors | {k: v.numpy() for k, v in self._optimizer.state[self._weights].items()}

    def restore(self, tensors: Tensors) -> None:
        own = {name: torch.from_numpy(tensor) for name, tensor in tensors.items()}
        self._weights.copy_(own.pop("weights"))
        self.average, self.steps = own.pop("average").numpy().view(CRITIC), int(own["step"])
        self._optimizer.state[self._weights] = own
