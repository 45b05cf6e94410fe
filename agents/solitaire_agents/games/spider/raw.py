"""Spider from the raw cards. The network knows the board's shape, and none of the rules."""

from typing import Any

import torch
from torch import Tensor, nn

from solitaire_agents.learning.features import NEVER
from solitaire_agents.learning.raw import RawPolicy, checked_width, fields_and_legal
from solitaire_agents.learning.relations import CODES, RELATIONS, look_up, relation_table
from solitaire_envs.cards import FACE_DOWN, KING, NO_CARD, ONE_RANK
from solitaire_envs.spider import CARDS
from solitaire_envs.spider.actions import ACTIONS, COLUMNS, DEAL, FIRST_SPLIT, move_of, split_of

DEPTH = KING  # How many cards of a column are read, each with the one beneath it.
CHANNELS = 6  # Of the recurrence along a column.
DEALS = CARDS.fields["deals_left"].high + 1
SPEED = 3.0  # Tables are kept this much smaller, so that Adam moves them this much faster.
LEAK = 0.02  # A gate never shuts further, which keeps products of gates clear of denormal floats.


class SpiderRawNetwork(nn.Module):
    """An actor and critic for any Spider id, on `"cards"` observations.

    One encoder reads every column from its open end, with a gated linear recurrence over each card
    and the one beneath it. A move is scored from the codes of its two columns and of the position.
    Neither the order of the columns nor the names of the suits change what it gives.

    Args:
        width: the size of the position's code. Those of a column and of a move are half as large.
    """

    relations: Tensor
    nearer: Tensor
    one_hot: Tensor
    moves: Tensor

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.width = checked_width(width)
        half = self.width // 2
        self.register_buffer("relations", relation_table(), persistent=False)
        self.register_buffer("nearer", torch.ones(DEPTH, DEPTH).triu(1), persistent=False)
        self.register_buffer("one_hot", torch.eye(KING + 1), persistent=False)
        self.register_buffer("moves", _sources_targets_and_counts(), persistent=False)

        # What the relation of two cards means: a card and the one beneath it, twice; a card and
        # any column's last card; and a card of a move's source and its target's last card.
        self.link = nn.Parameter(torch.randn(CHANNELS, RELATIONS) / SPEED)
        self.gate = nn.Parameter(torch.randn(CHANNELS, RELATIONS) / SPEED)
        self.elsewhere = nn.Parameter(torch.randn(CHANNELS, RELATIONS) / SPEED / 3)
        self.attention = nn.Parameter(torch.randn(1, RELATIONS) / SPEED)

        self.column = nn.Linear(3 * CHANNELS + KING + 3, half)
        self.residual = nn.Linear(half, half)
        self.position = nn.Linear(half + DEALS + 1, width)
        self.value = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))
        last = nn.Linear(half, 2)
        last.bias.data = torch.tensor((-1.0, -6.0))  # Games that end at once teach little.
        self.deal_and_resign = nn.Sequential(nn.Linear(width, half), nn.ReLU(), last)
        self.context = nn.Linear(width, half, bias=False)
        self.source = nn.Linear(half, half, bias=False)
        self.target = nn.Linear(half, half, bias=False)
        self.move = nn.Linear(CHANNELS + 2, half)
        self.score = nn.Sequential(nn.ReLU(), nn.Linear(half, half), nn.ReLU(), nn.Linear(half, 1))

    def forward(self, observations: Tensor, masks: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Logits `(games, 212)`, which are -1e8 where masked, and values `(games,)`.

        Only legal moves are scored, so it is several times faster with masks than without.
        """
        fields, legal = fields_and_legal(CARDS, ACTIONS, observations, masks)
        cards, states, codes = self._read_columns(fields["columns"])
        deals = self.one_hot[fields["deals_left"].long(), :DEALS]
        foundations = fields["foundations"].sum(1, keepdim=True) / 4
        position = self.position(torch.cat([codes.sum(1) / 4, deals, foundations], 1)).relu()
        moves = self._score_moves(cards, states, codes, position, legal[:, :DEAL])
        others = self.deal_and_resign(position).where(legal[:, DEAL:], NEVER)
        return torch.cat([moves, others], 1), self.value(position).flatten()

    def _read_columns(self, columns: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The cards from each open end, what each adds to each channel, and each column's code."""
        heights = (columns != NO_CARD).sum(2, keepdim=True, dtype=torch.int8)
        places = heights - 1 - torch.arange(DEPTH + 1, device=columns.device)
        cards = (columns.gather(2, places.clamp(min=0)) * (places >= 0)).long()
        last, beneath = cards[..., 0], cards[..., 1:]
        links = self.relations.take(cards[..., :-1] * CODES + beneath)

        # A card counts by the product of the gates between it and the open end.
        log_gates = (LEAK + (1 - LEAK) * (SPEED * self.gate).sigmoid()).log()
        reach = (look_up(log_gates, links) @ self.nearer).exp()
        ends = reach.new_zeros(len(last), CODES).scatter_add_(1, last, reach.new_ones(last.shape))
        by_code = ends @ look_up(SPEED * self.elsewhere, self.relations)
        around = (1 + by_code).gather(2, beneath.flatten(1).expand(CHANNELS, -1, -1))
        states = reach * look_up(SPEED * self.link, links) * around.view_as(reach)

        around_last = by_code.gather(2, last.expand(CHANNELS, -1, -1))
        learned = torch.cat([states.sum(3), reach.sum(3) / 3, around_last]).permute(1, 2, 0)
        face_down = (columns[..., :DEPTH] == FACE_DOWN).sum(2, keepdim=True)
        plain = self.one_hot[last // ONE_RANK], face_down / 3, heights / 10
        codes = self.column(torch.cat([learned, *plain], 2))
        codes = nn.functional.layer_norm(codes, codes.shape[2:]).relu()
        return cards, states, codes + self.residual(codes).relu()

    def _score_moves(
        self, cards: Tensor, states: Tensor, codes: Tensor, position: Tensor, legal: Tensor
    ) -> Tensor:
        games, actions = legal.nonzero(as_tuple=True)
        sources, targets, counts = self.moves[:, actions]
        sources, targets = games * COLUMNS + sources, games * COLUMNS + targets
        cards, has_target = cards.flatten(0, 1), (counts == 0).unsqueeze(1)

        # A split names a card of its source. For any other move, the network learns where to look.
        pairs = cards[targets, :1] * CODES + cards.index_select(0, sources)[:, :DEPTH]
        (focus,) = look_up((SPEED * self.attention).sigmoid(), self.relations.take(pairs))
        focus = focus.where(has_target, self.one_hot[counts, 1:])
        seen = [(part.index_select(0, sources) * focus).sum(1) for part in states.flatten(1, 2)]

        as_source = self.source(codes) + self.context(position).unsqueeze(1)
        hidden = (
            self.move(torch.stack([*seen, counts == 0, counts / 4], 1))
            + as_source.flatten(0, 1).index_select(0, sources)
            + self.target(codes).flatten(0, 1).index_select(0, targets) * has_target
        )
        logits = hidden.new_full(legal.shape, NEVER)
        return logits.index_put_((games, actions), self.score(hidden).flatten())


def _sources_targets_and_counts() -> Tensor:
    """Of each move. A split has no target to read, and no other move names a count: those are 0."""
    moves = [(*move_of(action), 0) for action in range(FIRST_SPLIT)]
    splits = [(source, 0, count) for source, count in map(split_of, range(FIRST_SPLIT, DEAL))]
    return torch.tensor(moves + splits).T


class SpiderRawPolicy(RawPolicy):
    """`SpiderRawNetwork` for `MaskablePPO`."""

    layout = CARDS
    network_class = SpiderRawNetwork
    default_width = 64

    def predict_values(self, obs: Any) -> Tensor:
        return self.logits_and_values(obs, torch.zeros(len(obs), ACTIONS))[1]  # Scores no move.
