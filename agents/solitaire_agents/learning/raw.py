"""Policies around a network that takes the observation as it is, in torch alone."""

from typing import Any

import torch
from torch import Tensor

from solitaire_agents.learning.features import NEVER
from solitaire_agents.learning.policies import MAX_WIDTH, GamePolicy
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import positive_number, whole_number
from solitaire_envs.layout import ONE_GAME, Layout

MAX_TEMPERATURE = 1000
ONLY_TENSORS = "a raw network takes tensors: convert arrays with torch.as_tensor"


def checked_width(width: int) -> int:
    return whole_number("width", width, 2, MAX_WIDTH)


def fields_and_legal(
    layout: Layout, actions: int, observations: Tensor, masks: Tensor | None
) -> tuple[dict[str, Tensor], Tensor]:
    """What a raw network was called with, checked: `int8` fields, and boolean masks."""
    if not torch.is_tensor(observations) or not (masks is None or torch.is_tensor(masks)):
        raise InputError(ONLY_TENSORS)
    if observations.ndim != 2:
        raise InputError(
            f"observations must have shape (games, {layout.size}), "
            f"not {tuple(observations.shape)}: {ONE_GAME}"
        )
    whole, shape = observations.to(torch.int8), (len(observations), actions)
    fields = layout.split(whole)
    if not _is_whole_within(observations, torch.as_tensor(layout.high, device=whole.device)):
        raise InputError("give observations as the env does, neither rescaled nor normalised")
    if masks is None:
        return fields, whole.new_ones(shape, dtype=torch.bool)
    if masks.shape != shape:
        raise InputError(f"masks must have shape {shape}, not {tuple(masks.shape)}")
    return fields, masks.bool()


def checked_actions(actions: Tensor, games: int, count: int) -> Tensor:
    """One of `count` actions for each game, as indices."""
    if not torch.is_tensor(actions):
        raise InputError(ONLY_TENSORS)
    if actions.shape != (games,) or not _is_whole_within(actions[:, None], count - 1):
        raise InputError(
            f"actions must have shape ({games},) and be whole numbers from 0 to {count - 1}"
        )
    return actions.long()


def _is_whole_within(rows: Tensor, high: Tensor | int) -> bool:
    if not len(rows):
        return True
    fractions = rows.is_floating_point() and rows.frac().any()
    return bool(not fractions and rows.min() >= 0 and (rows.amax(0) <= high).all())


class RawPolicy(GamePolicy):
    """Its `network_class` is called with tensors of observations and masks, on its own device."""

    def logits_and_values(
        self, obs: Any, action_masks: Any = None, taken: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        observations = torch.as_tensor(obs, device=self.device)
        if action_masks is not None:
            action_masks = torch.as_tensor(action_masks, device=self.device).reshape(len(obs), -1)
        logits, values = self.network(observations, action_masks)
        return logits, values.unsqueeze(1)


class RawQPolicy(RawPolicy):
    """For `QLambda`: its network gives action values in place of logits, and has `value_of`.

    It explores by drawing from the softmax of the action values over `temperature`.
    """

    algorithm = "q-lambda"

    def __init__(
        self, *arguments: Any, temperature: float = 0.15, q_learning: bool = False, **keywords: Any
    ) -> None:
        if not q_learning:  # SB3 does not tell a policy which algorithm makes it.
            raise InputError(
                f"{type(self).__name__} gives action values, which PPO and A2C cannot train: "
                "train and load it with solitaire_agents.learning.QLambda, "
                "or give q_learning=True in a Q-learning loop of your own"
            )
        super().__init__(*arguments, **keywords)
        self.temperature = positive_number("temperature", temperature, MAX_TEMPERATURE)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        own = {"temperature": self.temperature, "q_learning": True}
        return super()._get_constructor_parameters() | own

    def logits_and_values(
        self, obs: Any, action_masks: Any = None, taken: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        action_values, values = super().logits_and_values(obs, action_masks)
        return (action_values / self.temperature).where(action_values > NEVER, NEVER), values
