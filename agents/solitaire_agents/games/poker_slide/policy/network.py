"""`PokerSlidePolicy` and its network."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from solitaire_agents.games.poker_slide.policy.describe import describe
from solitaire_agents.games.poker_slide.policy.lines import LineRow
from solitaire_agents.learning.features import NEVER, RowLayer, as_matrix, spread
from solitaire_agents.learning.policies import GamePolicy
from solitaire_envs.poker_slide import CARDS
from solitaire_envs.poker_slide.actions import ACTIONS, RESERVES, TO_RESERVE
from solitaire_envs.poker_slide.rules import LINES, STOCK

POINTS_PER_UNIT = 10.0  # Weights start and move in steps far smaller than a hand's points.
# A line's prospects are learned for several horizons, and mixed by the turns that are left.
HORIZONS = 1.0, 6.0, 30.0
# Reserves pay only once the rest is learned, and a play that is never tried keeps a bad rating.
# So reserving is never further than this below the best logit.
RESERVE_FLOOR = 3.0


class PokerSlideNetwork(nn.Module):
    """Rates a play by the points that it gains and that the lines it leaves have yet to gain.

    The critic is the mean of these ratings under the policy, and the actor prefers plays by
    them. So every return teaches the actor about ten lines, which a policy gradient alone does not.
    """

    horizons: Tensor
    rests: Tensor

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.line = RowLayer(LineRow, width)
        self.prospect = nn.Parameter(torch.zeros(width, len(HORIZONS)))
        self.rest = nn.Sequential(nn.Linear(3, 32), nn.ReLU(), nn.Linear(32, len(HORIZONS)))
        self.gain = nn.Parameter(torch.tensor(1.0))
        self.sharpness = nn.Parameter(torch.tensor(0.0))  # At 0, every play is as likely.
        # Every count of turns, unused and full reserves that a play can leave.
        counts = STOCK + 1, RESERVES + 1, RESERVES + 1
        rests = np.indices(counts).reshape(len(counts), -1).T / (np.array(counts) - 1)
        self.counts = counts
        self.register_buffer("horizons", torch.tensor(HORIZONS), persistent=False)
        self.register_buffer("rests", torch.tensor(rests, dtype=torch.float32), persistent=False)

    def forward(
        self, observations: NDArray[np.int8], masks: NDArray[np.bool_], taken: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The logit of each action, and the value of each position or of the action `taken`."""
        lines, plays = describe(observations, masks)
        rows, places = as_matrix(lines, self.gain.device), plays["place"].copy()
        with torch.set_grad_enabled(taken is None and torch.is_grad_enabled()):
            chosen = self._tensor(plays["lines"]).view(-1, LINES)
            prospects = nn.functional.embedding_bag(chosen, self._prospects(rows), mode="sum")
            ratings = self._ratings(plays, prospects)
        logits = spread(self.sharpness * ratings, places, masks.shape)
        pushes, reserving = logits.split(TO_RESERVE, dim=1)
        floor = pushes.max(1, keepdim=True).values - RESERVE_FLOOR
        logits = torch.cat([pushes, reserving.maximum(floor).where(reserving > NEVER, NEVER)], 1)
        if taken is None:
            chances = logits.detach().softmax(1)
            return logits, (chances * spread(ratings, places, masks.shape, 0)).sum(1, keepdim=True)
        # A return tells of the play that was made, and only its lines need a gradient.
        wanted = np.arange(len(masks)) * ACTIONS + taken.cpu().numpy()
        made = plays.take(np.searchsorted(places, wanted), mode="clip")
        prospects = self._prospects(rows.index_select(0, self._tensor(made["lines"])))
        return logits, self._ratings(made, prospects.unflatten(0, (-1, LINES)).sum(1)).unsqueeze(1)

    def _prospects(self, rows: Tensor) -> Tensor:
        return self.line(rows).relu_() @ self.prospect

    def _ratings(self, plays: NDArray[np.void], prospects: Tensor) -> Tensor:
        left = [plays[name] for name in ("turns_left", "unused", "full")]
        rests = self._tensor(np.ravel_multi_index(left, self.counts))
        # Every share is 0 after the last turn.
        turns = self._tensor(plays["turns_left"]).unsqueeze(1)
        shares = turns / (turns + self.horizons)
        future = (shares * (prospects + self.rest(self.rests).index_select(0, rests))).sum(1)
        return self.gain * self._tensor(plays["gain"]) + POINTS_PER_UNIT * future

    def _tensor(self, values: NDArray) -> Tensor:
        return torch.from_numpy(values.flatten()).to(self.gain.device)


class PokerSlidePolicy(GamePolicy):
    """Scores each play from the lines it leaves, with one small network for all lines."""

    layout = CARDS
    network_class = PokerSlideNetwork
    default_width = 32
