"""A trained policy as a search asks it: how likely each action is, and what a position is worth."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.dqn.policies import DQNPolicy
from torch import Tensor, nn

from solitaire_agents.learning.features import NEVER
from solitaire_agents.learning.policies import GamePolicy
from solitaire_agents.learning.settings import Settings
from solitaire_agents.learning.threads import torch_threads

POSITIONS_AT_ONCE = 256  # More fall out of the CPU's cache.


def prepare_to_play(policy: BasePolicy, settings: Settings) -> None:
    """Turn off dropout and the like, and put a built-in policy in double precision.

    Rounded to single precision, its results are then the same in a batch of any size. Computed in
    single precision, their last bits vary with the batch, and decide ties. A user's class may make
    single-precision tensors of its own, so it stays as it was trained.
    """
    policy.set_training_mode(False)
    if settings.own_class is None:
        for layer in policy.double().modules():
            if list(layer.parameters(recurse=False)):
                layer.register_forward_pre_hook(_in_double_precision)


def logits_of(policy: Any, observations: Any, legal: Any) -> Tensor:
    """How much the policy likes each action. It may give an illegal one any number."""
    if isinstance(policy, GamePolicy):
        return policy.logits_and_values(observations, legal)[0]
    seen = torch.as_tensor(observations, device=policy.device)
    if isinstance(policy, DQNPolicy):
        return policy.q_net(seen)
    masks = [legal] if isinstance(policy, MaskableActorCriticPolicy) else []
    return policy.get_distribution(seen, *masks).distribution.logits


class Evaluator:
    """Asks a policy that has been prepared to play."""

    def __init__(self, policy: BasePolicy) -> None:
        self._policy: Any = policy

    @torch_threads(1)
    @torch.inference_mode()
    def log_probs_and_values(
        self, observations: NDArray[np.int8], masks: NDArray[np.int8]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        parts = (self._logits_and_values(*part) for part in _in_parts(observations, masks != 0))
        logits, values = map(torch.cat, zip(*parts, strict=True))
        return logits.log_softmax(1).float().numpy(), values.flatten().float().numpy()

    @torch_threads(1)
    @torch.inference_mode()
    def values(
        self, observations: NDArray[np.int8], masks: NDArray[np.int8]
    ) -> NDArray[np.float32]:
        if isinstance(self._policy, DQNPolicy):
            return self.log_probs_and_values(observations, masks)[1]
        parts = [self._policy.predict_values(seen) for (seen,) in _in_parts(observations)]
        return torch.cat(parts).flatten().float().numpy()

    def _logits_and_values(self, seen: Tensor, legal: Tensor) -> tuple[Tensor, Tensor]:
        policy = self._policy
        if isinstance(policy, GamePolicy):
            return policy.logits_and_values(seen, legal)
        logits = logits_of(policy, seen, legal).where(legal, NEVER)
        is_q_network = isinstance(policy, DQNPolicy)
        return logits, logits.amax(1) if is_q_network else policy.predict_values(seen)


def _in_double_precision(layer: nn.Module, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(x.double() if torch.is_tensor(x) and x.is_floating_point() else x for x in inputs)


def _in_parts(*arrays: NDArray[Any]) -> Iterator[tuple[Tensor, ...]]:
    return zip(*(torch.from_numpy(array).split(POSITIONS_AT_ONCE) for array in arrays), strict=True)
