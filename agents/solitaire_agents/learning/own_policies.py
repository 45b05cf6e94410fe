"""Policy and network classes of the user's own.

A run stores such a class as a name, which is never imported: a file must not choose what code runs.
The class comes from the user, who names it again to load the run.
"""

from collections.abc import Callable
from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.dqn.policies import DQNPolicy
from torch import Tensor, nn

from solitaire_agents.learning.features import NEVER
from solitaire_agents.learning.policies import GamePolicy, policy_class
from solitaire_agents.learning.raw import RawPolicy
from solitaire_agents.registry.descriptions import description_of
from solitaire_agents.registry.factories import import_named
from solitaire_envs.errors import InputError
from solitaire_envs.layout import Layout

PolicyLike = str | type[nn.Module]


def is_own(policy: object) -> bool:
    """Whether this is the name of a user's class, `module:Class`."""
    return isinstance(policy, str) and ":" in policy


def name_and_class(env_id: str, given: PolicyLike) -> tuple[str, type[nn.Module] | None]:
    """What the user gave as the policy, by the name that a run stores. Ours need no class."""
    if isinstance(given, str) and not is_own(given):
        return given, None
    found = import_named("policy", given) if isinstance(given, str) else given
    if not (isinstance(found, type) and issubclass(found, nn.Module)):
        raise InputError(
            f"the policy must be a name, or the class of an SB3 policy or a torch module, "
            f"not {found!r:.80}"
        )
    for name in description_of(env_id).policies:
        if found in (ours := policy_class(env_id, name), ours.network_class):
            return name, None
    if issubclass(found, GamePolicy):
        for attribute in "layout", "network_class", "default_width":
            if not hasattr(found, attribute):
                raise InputError(f"{found.__name__} needs the class attribute {attribute}")
    return given if isinstance(given, str) else f"{found.__module__}:{found.__name__}", found


def algorithms_for(own_class: type[nn.Module]) -> tuple[str, ...]:
    """Those that can train it, the default first."""
    if issubclass(own_class, GamePolicy):
        return (own_class.algorithm,)
    if issubclass(own_class, MaskableActorCriticPolicy) or not issubclass(own_class, BasePolicy):
        return ("maskable-ppo",)
    if issubclass(own_class, ActorCriticPolicy):
        return "ppo", "a2c"
    if issubclass(own_class, DQNPolicy):
        return ("dqn",)
    raise InputError(
        f"no algorithm here trains {own_class.__name__}: derive it from MaskableActorCriticPolicy, "
        "ActorCriticPolicy or DQNPolicy"
    )


def nearest_built_in(own_class: type[nn.Module]) -> str:
    """The policy whose default settings it gets."""
    if issubclass(own_class, RawPolicy) or not issubclass(own_class, BasePolicy):
        return "raw"
    return "game" if issubclass(own_class, GamePolicy) else "mlp"


class NetworkPolicy(RawPolicy):
    """Around a plain torch module, which always gets masks and need not apply them."""

    default_width = 2  # Unused: the module is made with its own keywords.

    def __init__(
        self, *arguments: Any, layout: Layout, make_network: Callable[[], nn.Module]
    ) -> None:
        # `GamePolicy` reads these from the class; here they differ from one policy to the next.
        vars(self).update(layout=layout, network_class=lambda _: make_network())
        super().__init__(*arguments)
        del self.network_class  # So that the policy can be pickled.

    def logits_and_values(
        self, obs: Any, action_masks: Any = None, taken: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        shape = len(obs), self.actions
        masks = torch.ones(shape) if action_masks is None else torch.as_tensor(action_masks)
        legal = masks.to(self.device).reshape(shape).bool()
        match self.network(torch.as_tensor(obs, device=self.device).to(torch.int8), legal):
            case Tensor() as logits, Tensor() as values if (
                logits.shape == shape and values.numel() == len(obs)
            ):
                return logits.where(legal, NEVER), values.reshape(-1, 1)
        raise InputError(
            f"{type(self.network).__name__}.forward(observations, masks) must return logits of "
            f"shape (games, {self.actions}) and values of shape (games,)"
        )
