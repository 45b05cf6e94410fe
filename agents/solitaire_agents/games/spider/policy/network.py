"""`SpiderPolicy` and its network."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from solitaire_agents.games.spider.policy.describe import (
    ColumnRow,
    MoveRow,
    PositionRow,
    describe,
)
from solitaire_agents.learning.features import RowLayer, as_matrix, spread
from solitaire_agents.learning.policies import GamePolicy
from solitaire_envs.spider import CARDS
from solitaire_envs.spider.actions import ACTIONS, DEAL

# Dealing early wastes moves, and resigning cuts short the games that there is most to learn from.
FIRST_DEAL_AND_RESIGN_LOGITS = (-1.0, -6.0)


class SpiderNetwork(nn.Module):
    """One encoder over every column sums up the position; one scorer rates each move in it."""

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.column = RowLayer(ColumnRow, width // 2)
        self.columns = nn.Linear(width // 2, width, bias=False)
        self.position = RowLayer(PositionRow, width)
        self.value = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))
        self.deal_and_resign = nn.Sequential(
            nn.Linear(width, width // 2), nn.ReLU(), last := nn.Linear(width // 2, 2)
        )
        self.context = nn.Linear(width, width, bias=False)
        self.move = RowLayer(MoveRow, width)
        self.score = nn.Sequential(
            nn.ReLU(inplace=True),
            nn.Linear(width, width // 2),
            nn.ReLU(inplace=True),
            nn.Linear(width // 2, 1),
        )
        last.bias.data = torch.tensor(FIRST_DEAL_AND_RESIGN_LOGITS)

    def forward(
        self, observations: NDArray[np.int8], masks: NDArray[np.bool_], taken: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The logit of each action, and the value of each position, whatever is `taken`."""
        device = self.move.weight.device
        positions, columns, moves, places = describe(observations, masks)
        codes = self.column(as_matrix(columns, device).flatten(0, 1)).relu_()
        pooled = codes.unflatten(0, columns.shape).sum(1) / 4
        summary = (self.columns(pooled) + self.position(as_matrix(positions, device))).relu_()

        games = torch.from_numpy(places // ACTIONS).to(device)
        hidden = self.move(as_matrix(moves, device)).add_(
            self.context(summary).index_select(0, games)
        )
        other_games, others = np.nonzero(masks[:, DEAL:])
        scores = torch.cat(
            [self.score(hidden).flatten(), self.deal_and_resign(summary)[other_games, others]]
        )
        places = np.concatenate([places, other_games * ACTIONS + DEAL + others])
        return spread(scores, places, masks.shape), self.value(summary)


class SpiderPolicy(GamePolicy):
    """Scores each move from the two columns it leaves. The same weights fit any number of suits."""

    layout = CARDS
    network_class = SpiderNetwork
    default_width = 64

    def predict_values(self, obs: Any) -> Tensor:
        # The value does not depend on the moves, and scoring them is most of the cost.
        return self.logits_and_values(obs, np.zeros((len(obs), ACTIONS), np.bool_))[1]
