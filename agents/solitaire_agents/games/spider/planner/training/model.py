"""The value network in torch. `export` gives the arrays that `value/network.py` reads."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from solitaire_agents.games.spider.planner.value.features import (
    FEATURES,
    FIRST_RANK,
    FIRST_SUIT,
    GROUP_BITS,
    GROUPS,
    MAX_ACTIVE,
    STAGES,
    WHOLE,
)
from solitaire_agents.games.spider.planner.value.network import (
    GROUP_UNITS,
    HEADS,
    HEURISTIC_SCALE,
    WHOLE_UNITS,
    Network,
)
from solitaire_envs.game import Array

LINEAR_SCALE = 0.1  # Hundreds of linear weights add up in one position.
INITIAL_HEURISTIC_WEIGHT = 0.5


class Inputs(NamedTuple):
    """The features of some positions, one position after another."""

    whole: Array  # The numbers of the whole table's features.
    whole_counts: Array  # (positions,): how many of those each has.
    grouped: Array  # The numbers of the ranks' and the suits' features, group by group.
    group_counts: Array  # (positions, GROUPS - 1)
    heads: Array  # (positions,)
    heuristic: Array  # (positions,)

    @classmethod
    def of(cls, samples: Array) -> "Inputs":
        """From an array of `selfplay.Sample`."""
        counts = samples["features"]["count"]
        if (counts == MAX_ACTIVE).any():
            raise RuntimeError("a position has too many features; raise MAX_ACTIVE")
        entries = samples["features"]["entries"][np.arange(MAX_ACTIVE) < counts[:, None]]
        numbers, groups = np.divmod(entries.astype(np.int32), 2**GROUP_BITS)
        bags = np.repeat(np.arange(len(samples)), counts) * GROUPS + groups
        sizes = np.bincount(bags, minlength=len(samples) * GROUPS).reshape(-1, GROUPS)
        grouped = groups != WHOLE
        return cls(
            numbers[~grouped].astype(np.int16),
            sizes[:, WHOLE].astype(np.int16),
            numbers[grouped][np.argsort(bags[grouped], kind="stable")].astype(np.int16),
            sizes[:, FIRST_RANK:].astype(np.int16),
            samples["head"].astype(np.int64),
            samples["heuristic"].copy(),
        )


def sum_rows(table: Tensor, numbers: Array, counts: Array) -> Tensor:
    """For each of `counts`, the sum of the table's rows for that many of the numbers."""
    starts = torch.from_numpy(counts.cumsum(dtype=np.int32) - counts.ravel())
    sums = nn.functional.embedding_bag(torch.from_numpy(numbers).int(), table, starts, mode="sum")
    return sums.view(*counts.shape, table.shape[1])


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
        whole_table = torch.cat([embeddings, linear], dim=1)
        group_table = torch.cat([embeddings[:, :GROUP_UNITS], linear], dim=1)
        whole = sum_rows(whole_table, inputs.whole, inputs.whole_counts)
        groups = sum_rows(group_table, inputs.grouped, inputs.group_counts)
        hidden = torch.cat([whole[:, :-HEADS], groups[..., :-HEADS].flatten(1)], dim=1).relu()
        heuristic = torch.from_numpy(inputs.heuristic)[:, None] / HEURISTIC_SCALE
        by_head = hidden @ outputs.T + whole[:, -HEADS:] + groups[..., -HEADS:].sum(dim=1)
        by_head = by_head + heuristic * heuristic_weights
        return by_head.gather(1, torch.from_numpy(inputs.heads)[:, None])[:, 0]

    def export(self) -> Network:
        arrays = tuple(layer.detach().numpy() for layer in self.layers())
        return np.array([arrays], Network.dtype)[0]
