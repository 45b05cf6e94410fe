"""The base of each game's policy, for `MaskablePPO` on envs with `obs_type="cards"`."""

import pkgutil
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from solitaire_agents.registry.descriptions import DESCRIPTIONS, description_of
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import whole_number
from solitaire_envs.layout import Layout

MAX_WIDTH = 1024


class GamePolicy(MaskableActorCriticPolicy):
    """An actor and critic in one network that scores the legal actions alone.

    Attributes:
        layout: the game's `"cards"` layout.
        network_class: a module that is made as `network_class(width)`. Called with NumPy
            observations, boolean masks and the actions taken (or `None`), it gives the logits,
            very negative where masked, and a column of values.
        default_width: the `width` unless `policy_kwargs` has one.
        algorithm: the `--algo` that trains it.
    """

    layout: ClassVar[Layout]
    network_class: ClassVar[type[nn.Module]]
    default_width: ClassVar[int]
    algorithm: ClassVar[str] = "maskable-ppo"

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Discrete,
        lr_schedule: Schedule,
        width: int | None = None,
        optimizer_class: type[torch.optim.Optimizer] = torch.optim.Adam,
        optimizer_kwargs: dict[str, Any] | None = None,
    ) -> None:
        if observation_space not in (self.layout.space(np.int8), self.layout.space(np.float32)):
            raise InputError(
                f'{type(self).__name__} reads its own game\'s envs, made with obs_type="cards" '
                f"and not normalised or stacked; this one observes {observation_space.shape} "
                f"{observation_space.dtype}"
            )
        self.width = whole_number(
            "width", self.default_width if width is None else width, 2, MAX_WIDTH
        )
        self.actions = int(action_space.n)
        super().__init__(
            observation_space,
            action_space,
            lr_schedule,
            optimizer_class=optimizer_class,
            optimizer_kwargs=optimizer_kwargs,
        )

    def _build(self, lr_schedule: Schedule) -> None:
        self.network = self.network_class(self.width)
        settings = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        if self.optimizer_class is torch.optim.Adam:
            settings.setdefault("fused", True)  # One call for all these small tensors.
        self.optimizer = self.optimizer_class(self.parameters(), **settings)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {
            "observation_space": self.observation_space,
            "action_space": self.action_space,
            "lr_schedule": self._dummy_schedule,
            "width": self.width,
        }

    def logits_and_values(
        self, obs: Any, action_masks: Any = None, taken: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        shape = len(obs), self.actions
        if action_masks is None:
            masks = np.ones(shape, np.bool_)
        else:
            masks = torch.as_tensor(action_masks).cpu().numpy().reshape(shape) != 0
        return self.network(torch.as_tensor(obs).cpu().numpy(), np.ascontiguousarray(masks), taken)

    # SB3's masked distribution normalises and validates three times a call, so training avoids it.
    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        logits, values = self.logits_and_values(obs, action_masks)
        log_probs = logits.log_softmax(1)
        if deterministic:
            actions = logits.argmax(1, keepdim=True)
        else:
            below = logits.softmax(1).cumsum(1)
            # Above 0 and at most the total, so that it never lands on an action with no chance.
            draws = (1 - torch.rand_like(values)) * below[:, -1:]
            actions = torch.searchsorted(below, draws)
        return actions.flatten(), values, log_probs.gather(1, actions).flatten()

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        logits, values = self.logits_and_values(obs, action_masks, actions)
        log_probs = logits.log_softmax(1)
        entropy = -(logits.softmax(1) * log_probs).sum(1)
        return values, log_probs.gather(1, actions.view(-1, 1)).flatten(), entropy

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        return self.action_dist.proba_distribution(self.logits_and_values(obs, action_masks)[0])

    def predict_values(self, obs: Any) -> Tensor:
        return self.logits_and_values(obs)[1]


def policy_class(env_id: str, name: str) -> type[GamePolicy]:
    """The game's own policy of that name."""
    return pkgutil.resolve_name(description_of(env_id).policies[name])


def __getattr__(name: str) -> Any:
    """A game's policy or network by its class name, as SB3 `.zip` files of 0.1.0 refer to one."""
    for game in DESCRIPTIONS.values():
        for path in (*game.policies.values(), *game.networks):
            if path.endswith(f":{name}"):
                return pkgutil.resolve_name(path)
    raise AttributeError(f"no registered game has a policy or network class {name!r}")
