"""The value network in torch. `export` gives the arrays that `value/network.py` reads."""

import numpy as np
import torch
from torch import Tensor, nn

from solitaire_agents.games.spider.planner.training.inputs import FEATURES_OF, Inputs
from solitaire_agents.games.spider.planner.value.features import (
    FEATURES,
    FIRST_RANK,
    FIRST_SUIT,
    GROUPS,
    STAGES,
)
from solitaire_agents.games.spider.planner.value.network import (
    GROUP_UNITS,
    HEADS,
    HEURISTIC_SCALE,
    WHOLE_UNITS,
    Network,
)

LINEAR_SCALE = 0.1  # Hundreds of linear weights add up in one position.
INITIAL_HEURISTIC_WEIGHT = 0.5


def head_mixing() -> Tensor:
    """(parts, heads). A head's weights are a mix of parts, so that heads share what they learn.

    One part is for all, one for each kind of leaf, three overlap for early, middle and late
    stages, and each head has one of its own.
    """
    stage, kind = np.divmod(np.arange(HEADS), 2)
    near = np.maximum(0, 1 - abs(stage - np.linspace(0, STAGES - 1, 3)[:, None]) / (STAGES / 2))
    parts = [np.ones(HEADS), 0.5 * (kind == [[0], [1]]), 0.7 * near, 0.4 * np.eye(HEADS)]
    return torch.tensor(np.vstack(parts), dtype=torch.float32)


class ValueNetwork(nn.Module):
    """From `Inputs` to the log-odds of a win. The ranks share their weights, as do the suits."""

    def __init__(self) -> None:
        super().__init__()
        self.mixing = head_mixing()
        parts, outputs = len(self.mixing), WHOLE_UNITS + 2 * GROUP_UNITS
        self.embeddings = nn.Parameter(0.05 * torch.randn(FEATURES, WHOLE_UNITS))
        self.linear = nn.Parameter(torch.zeros(FEATURES, parts))
        same_for_all_heads = self.mixing.T.pinverse().sum(dim=1, keepdim=True)
        self.outputs = nn.Parameter(same_for_all_heads * 0.02 * torch.randn(outputs))
        self.heuristic_weights = nn.Parameter(torch.zeros(parts))

    def layers(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The fields of a `Network`."""
        whole, rank, suit = (self.mixing.T @ self.outputs).split(
            [WHOLE_UNITS, GROUP_UNITS, GROUP_UNITS], dim=1
        )
        outputs = [whole, *[rank] * (FIRST_SUIT - FIRST_RANK), *[suit] * (GROUPS - FIRST_SUIT)]
        return (
            self.embeddings,
            LINEAR_SCALE * self.linear @ self.mixing,
            torch.cat(outputs, dim=1),
            INITIAL_HEURISTIC_WEIGHT + LINEAR_SCALE * self.heuristic_weights @ self.mixing,
        )

    def forward(self, inputs: Inputs) -> Tensor:
        embeddings, linear, outputs, heuristic_weights = self.layers()
        hidden, by_head = [], inputs.heuristic[:, None] / HEURISTIC_SCALE * heuristic_weights
        sizes = WHOLE_UNITS, GROUP_UNITS, GROUP_UNITS
        for counts, features, units in zip(inputs.counts, FEATURES_OF, sizes, strict=True):
            sums = counts @ torch.cat([embeddings[features, :units], linear[features]], dim=1)
            hidden.append(sums[..., :units].relu().flatten(1))
            by_head = by_head + sums[..., units:].sum(dim=1)
        by_head = by_head + torch.cat(hidden, dim=1) @ outputs.T
        return by_head.gather(1, inputs.heads[:, None])[:, 0]

    @classmethod
    def of(cls, network: Network) -> "ValueNetwork":
        """The inverse of `export`."""
        model = cls()
        layers = (torch.tensor(network[name]) for name in Network.fields)
        embeddings, linear, outputs, heuristic_weights = layers
        unmixing = model.mixing.pinverse()
        first_suit = WHOLE_UNITS + (FIRST_SUIT - FIRST_RANK) * GROUP_UNITS
        shared = [*range(WHOLE_UNITS + GROUP_UNITS), *range(first_suit, first_suit + GROUP_UNITS)]
        heuristic_weights -= INITIAL_HEURISTIC_WEIGHT
        state = {
            "embeddings": embeddings,
            "linear": linear @ unmixing / LINEAR_SCALE,
            "outputs": unmixing.T @ outputs[:, shared],
            "heuristic_weights": heuristic_weights @ unmixing / LINEAR_SCALE,
        }
        model.load_state_dict(state)
        return model

    def export(self) -> Network:
        arrays = tuple(layer.detach().numpy() for layer in self.layers())
        return np.array([arrays], Network.dtype)[0]
