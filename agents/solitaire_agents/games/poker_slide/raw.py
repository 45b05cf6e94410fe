"""Poker Slide from the raw cards. The network knows the board's shape, and no poker hand."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from solitaire_agents.games.poker_slide.raw_terms import ALONG, HAND, terms
from solitaire_agents.learning.features import NEVER
from solitaire_agents.learning.raw import (
    RawQPolicy,
    checked_actions,
    checked_width,
    fields_and_legal,
)
from solitaire_agents.learning.relations import CODES, RELATIONS, look_up, relation_table
from solitaire_envs.cards import FIRST_CARD, NO_CARD
from solitaire_envs.poker_slide import CARDS
from solitaire_envs.poker_slide.actions import ACTIONS, ARROWS, RESERVES, TO_RESERVE
from solitaire_envs.poker_slide.rules import FULL, LINES, STOCK, UNUSED

HEADS, CHANNELS = 2, 6  # A role has a weight for each head. The second also knows its finer role.
HORIZONS = 1.0, 4.0, 16.0  # The turns left are given on these scales too.
KINDS = [0] * ARROWS + [1] * ARROWS * RESERVES + [2]  # From the hand, from a reserve, to a reserve.
# Weights start and move in steps far smaller than a hand's points.
POINTS_PER_TERM, POINTS_PER_POSITION, POINTS_PER_KIND = 3.0, 10.0, 2.0
# An action that is never tried keeps a bad value, and reserves pay only once the rest is learned.
# So in training, reserving is never further than this below the best logit.
RESERVE_FLOOR = 3.0


class Position(NamedTuple):
    cards: Tensor  # (games, places)
    gains: Tensor  # (HEADS * CHANNELS, games, places): how much each card's pairs count.
    readout: Tensor  # (games, width): what a term's code is worth at this stage of the game.
    baseline: Tensor  # (games, width): the same for a line, whichever action is taken.
    offsets: Tensor  # (games, 3): for each of the `KINDS` of action.
    legal: Tensor  # (games, ACTIONS)


class PokerSlideRawNetwork(nn.Module):
    """A Q-network for Poker Slide, on `"cards"` observations: the points still to be gained.

    Each pair of cards has a learned code. One small network rates weighted sums of those codes,
    for each line that an action touches and each that it does not, and an action's value is the sum
    of the ten ratings. Turning or mirroring the grid, or renaming the suits, changes no value.

    Args:
        width: the size of the layer that rates a line.
    """

    relations: Tensor
    places: Tensor
    roles: Tensor
    fine_roles: Tensor
    touched: Tensor
    untouched: Tensor
    pairs: Tensor
    pair_numbers: Tensor
    kinds: Tensor
    horizons: Tensor
    one_hot: Tensor

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.width, shape, relations = checked_width(width), terms(), relation_table()
        pairs, pair_numbers = shape.places.flatten(0, 1).unique(dim=0, return_inverse=True)
        constants = shape._asdict() | {
            "relations": relations.minimum(relations.T),  # The order of a pair does not matter.
            "pairs": pairs,
            "pair_numbers": pair_numbers.view_as(shape.roles),
            "kinds": torch.tensor(KINDS),
            "horizons": torch.tensor(HORIZONS),
            "one_hot": torch.eye(RESERVES + 1),
        }
        for name, constant in constants.items():
            self.register_buffer(name, constant, persistent=False)

        channels = HEADS * CHANNELS
        self.relation = nn.Parameter(0.2 * torch.randn(channels, RELATIONS))
        self.same_suit = nn.Parameter(0.2 * torch.randn(channels, 2))
        # What a card's relation to one that is discarded, or to one on show, adds to its gain.
        self.elsewhere = nn.Parameter(torch.zeros(channels, 2, RELATIONS))
        self.role = nn.Parameter(0.5 + 0.1 * torch.randn(HEADS, int(shape.roles.max()) + 1))
        self.fine_role = nn.Parameter(torch.zeros(int(shape.fine_roles.max()) + 1))
        self.term = nn.Linear(channels, width)
        inputs = 1 + len(HORIZONS) + 2 * (RESERVES + 1)
        self.stage = nn.Sequential(nn.Linear(inputs, 32), nn.ReLU(), nn.Linear(32, 2 * width + 3))

    def forward(self, observations: Tensor, masks: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Action values `(games, 81)`, which are -1e8 where masked, and the best of each game.

        The best is 0 where no action is left.
        """
        position = self._read(observations, masks)
        games = len(position.cards)
        # Terms share most of their pairs, so each pair is coded once.
        codes = self._codes(position, self.pairs.expand(games, -1, -1))
        by_head = codes.view(HEADS, CHANNELS * games, len(self.pairs)).mT.contiguous()
        sums = [
            nn.functional.embedding_bag(self.pair_numbers, head, mode="sum", per_sample_weights=w)
            for head, w in zip(by_head, self._weights(), strict=True)
        ]
        by_term = torch.cat(sums, 1).unflatten(1, (HEADS * CHANNELS, games)).permute(2, 0, 1)
        hidden = self.term(by_term.contiguous()).relu_()
        touched = _rate(hidden, position.readout)[:, self.touched].sum(2)
        values = touched + self._rest(position, hidden[:, :LINES])
        values = values.where(position.legal, NEVER)
        return values, values.amax(1).where(position.legal.any(1), 0)

    def value_of(self, observations: Tensor, actions: Tensor) -> Tensor:
        """The value `(games,)` of one action in each game, which is far cheaper to learn from."""
        position = self._read(observations, None)
        games, weights = len(position.cards), self._weights()
        actions, own = checked_actions(actions, games, ACTIONS), (slice(LINES), slice(len(ALONG)))
        lines = self._hidden(
            position, self.places[own].expand(games, -1, -1, -1), weights[(..., None, *own)]
        )
        touched = self.touched[actions]
        chosen = weights.index_select(1, touched.flatten()).unflatten(1, touched.shape)
        hidden = self._hidden(position, self.places[touched], chosen)
        rest = self._rest(position, lines).gather(1, actions.unsqueeze(1)).flatten()
        return _rate(hidden, position.readout).sum(1) + rest

    def _read(self, observations: Tensor, masks: Tensor | None) -> Position:
        fields, legal = fields_and_legal(CARDS, ACTIONS, observations, masks)
        parts = fields["grid"].flatten(1), fields["hand"].unsqueeze(1), fields["reserves"]
        cards = torch.cat(parts, 1).long()
        turns, reserves = fields["turns_left"].unsqueeze(1).long(), fields["reserve_state"]
        unused, full = (reserves == UNUSED).sum(1), (reserves == FULL).sum(1)
        shares = (turns - 1) / (turns - 1 + self.horizons).clamp(min=1)
        stage = torch.cat([turns / STOCK, shares, self.one_hot[unused], self.one_hot[full]], 1)

        on_show = cards.new_zeros(len(cards), CODES).scatter_(1, cards, 1)[:, FIRST_CARD:]
        present = torch.cat([fields["discarded"].flatten(1), on_show], 1).to(shares.dtype)
        table = look_up(self.elsewhere.flatten(0, 1), self.relations[FIRST_CARD:])
        by_code = present @ table.view(HEADS * CHANNELS, -1, CODES)
        gains = 0.5 + 0.3 * by_code.gather(2, cards.expand(HEADS * CHANNELS, -1, -1))

        # Without masks, the best value must still not be that of playing a card that is not there.
        sources = (cards[:, HAND:] != NO_CARD).repeat_interleave(ARROWS, 1)
        there = torch.cat([sources, unused.unsqueeze(1) > 0], 1) & (turns > 0)
        readout, baseline, offsets = self.stage(stage).split([self.width, self.width, 3], 1)
        return Position(cards, gains, readout, baseline, offsets, legal & there)

    def _weights(self) -> Tensor:
        """Of each pair in each term, `(HEADS, terms, pairs)`."""
        coarse, fine = look_up(self.role, self.roles)
        fine = fine + 0.3 * look_up(self.fine_role.unsqueeze(0), self.fine_roles)[0]
        return torch.stack([coarse, fine]) * (self.roles > 0)

    def _codes(self, position: Position, places: Tensor) -> Tensor:
        """Of the pairs of `places`, `(games, pairs, 2)`, as `(channels, games, pairs)`."""
        ends = places.unbind(2)
        first, second = (position.cards.gather(1, end) for end in ends)
        table = self.relation + self.same_suit.repeat(1, RELATIONS // 2)
        one, other = (position.gains.gather(2, end.expand(len(table), -1, -1)) for end in ends)
        return look_up(table, self.relations.take(first * CODES + second)) * (one + other)

    def _hidden(self, position: Position, places: Tensor, weights: Tensor) -> Tensor:
        """The code `(games, terms, width)` of a few terms in each game."""
        codes = self._codes(position, places.flatten(1, 2)).view(HEADS, CHANNELS, *places.shape[:3])
        sums = (codes * weights.unsqueeze(1)).sum(4)
        return self.term(sums.flatten(0, 1).permute(1, 2, 0)).relu()

    def _rest(self, position: Position, lines: Tensor) -> Tensor:
        """Each action's value, less that of the lines that it touches."""
        common, kinds = position.offsets[:, :1], position.offsets[:, self.kinds]
        for_all = (
            _rate(lines, position.baseline).sum(1, keepdim=True) + POINTS_PER_POSITION * common
        )
        untouched = _rate(lines, position.readout) @ self.untouched.T
        return for_all + POINTS_PER_KIND * (kinds - common) + untouched


def _rate(hidden: Tensor, readout: Tensor) -> Tensor:
    return POINTS_PER_TERM * (readout.unsqueeze(1) @ hidden.mT).squeeze(1)


class PokerSlideRawPolicy(RawQPolicy):
    """`PokerSlideRawNetwork` for `QLambda`."""

    layout = CARDS
    network_class = PokerSlideRawNetwork
    default_width = 64

    def logits_and_values(
        self, obs: Any, action_masks: Any = None, taken: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        logits, values = super().logits_and_values(obs, action_masks)
        pushes, reserving = logits.split(TO_RESERVE, dim=1)
        raised = reserving.maximum(pushes.amax(1, keepdim=True) - RESERVE_FLOOR)
        return torch.cat([pushes, raised.where(reserving > NEVER, NEVER)], 1), values
