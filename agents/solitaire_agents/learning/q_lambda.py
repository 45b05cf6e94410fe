"""Q-learning with masks and λ-returns, from fresh rollouts: no replay and no target network."""

from typing import Any

import torch
from sb3_contrib import MaskablePPO
from torch import nn

from solitaire_agents.learning.raw import RawQPolicy
from solitaire_envs.errors import InputError


class QLambda(MaskablePPO):
    """Peng's Q(λ), for a `RawQPolicy`.

    That policy's value of a position is its best legal action's, so the returns that MaskablePPO
    works out for its critic are the targets of Q(λ). Only the update differs, and it has no
    use for PPO's `clip_range`, `ent_coef`, `vf_coef`, `max_grad_norm` or `target_kl`.
    """

    def __init__(self, policy: type[RawQPolicy], *arguments: Any, **keywords: Any) -> None:
        if not (isinstance(policy, type) and issubclass(policy, RawQPolicy)):
            raise InputError(f"QLambda trains a subclass of RawQPolicy, not {policy!r}")
        super().__init__(policy, *arguments, **keywords)

    def _setup_model(self) -> None:
        # Put back afterwards, since `save` stores them, and `MaskablePPO.load` must be refused too.
        given = self.policy_kwargs
        self.policy_kwargs = given | {"q_learning": True}
        super()._setup_model()
        self.policy_kwargs = given

    def train(self) -> None:
        policy: Any = self.policy
        policy.set_training_mode(True)
        self._update_learning_rate(policy.optimizer)
        losses = []
        for _ in range(self.n_epochs):
            for batch in self.rollout_buffer.get(self.batch_size):
                values = policy.network.value_of(batch.observations, batch.actions.flatten())
                loss = nn.functional.mse_loss(values, batch.returns)
                policy.optimizer.zero_grad()
                loss.backward()
                policy.optimizer.step()
                losses.append(loss.detach())
        self.logger.record("train/loss", torch.stack(losses).mean().item())
