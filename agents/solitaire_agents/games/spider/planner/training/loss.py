"""What the network learns: the chance of a win, and how it differs between one search's leaves.

The chosen leaf's chance is learned from the game's λ-return. That alone is too noisy to tell close
leaves apart, so their differences are learned from searches after the same sampled cards, where
luck cancels. Both targets are evaluated afresh at each step: stored ones gave a weaker player.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from solitaire_agents.games.spider.planner.training.model import Inputs, ValueNetwork
from solitaire_agents.games.spider.planner.training.selfplay import LOST, WON, Decision
from solitaire_envs.game import Array

TRACE_DECAY = 0.7
CONTRAST = 8.0  # Differences between leaves are about that much less noisy than returns.


class Game(NamedTuple):
    """A game's decisions, flattened for the network."""

    leaves: Inputs  # Decision by decision, with the chosen leaf first.
    successors: Inputs  # Leaf by leaf: the best leaf after each sample that left the game open.
    siblings: Array  # (decisions,): how many leaves each has.
    weights: Array  # (leaves,): in the loss on the differences.
    samples: Array  # (leaves,): how many times cards were sampled after each,
    wins: Array  # how many of those won the game,
    undecided: Array  # and how many are among the successors.
    result: float

    @classmethod
    def of(cls, decisions: list[Decision], result: float) -> "Game":
        leaves = np.concatenate([decision[:, 0] for decision in decisions])
        after = [row for decision in decisions for row in decision[:, 1:]]
        successors = np.concatenate([decision[:, 1:].ravel() for decision in decisions])
        samples = np.array([len(row) for row in after])
        wins, losses = (
            np.array([(row["head"] == end).sum() for row in after]) for end in (WON, LOST)
        )
        return cls(
            Inputs.of(leaves),
            Inputs.of(successors[~np.isin(successors["head"], (WON, LOST))]),
            np.array([len(decision) for decision in decisions]),
            leaves["weight"] * np.sqrt(samples),
            samples,
            wins,
            samples - wins - losses,
            result,
        )


def lambda_returns(chances: Array, result: float, trace_decay: float) -> Array:
    """The target for each of a game's decisions, given the network's chance at each."""
    targets = np.full(len(chances), result, float)
    for step in range(len(chances) - 1, 0, -1):
        targets[step - 1] = trace_decay * targets[step] + (1 - trace_decay) * chances[step]
    return targets


def sums_of(values: Array, counts: Array) -> Array:
    """The sums of consecutive stretches of these lengths."""
    return np.bincount(np.repeat(np.arange(len(counts)), counts), values, len(counts))


def loss_of(model: ValueNetwork, game: Game, warming_up: bool = False) -> Tensor:
    """While `warming_up`, the network's own values mean nothing, so only the result teaches."""
    log_odds = model(game.leaves)
    chances = log_odds.detach().sigmoid().numpy()
    chosen = game.siblings.cumsum() - game.siblings
    returns = lambda_returns(chances[chosen], game.result, 1 if warming_up else TRACE_DECAY)
    loss = cross_entropy(log_odds[chosen], torch.tensor(returns), reduction="sum")
    if warming_up:
        return loss

    with torch.no_grad():
        later = model(game.successors).sigmoid().numpy()
    outcomes = (sums_of(later, game.undecided) + game.wins) / np.maximum(game.samples, 1)
    # What all the leaves of a decision miss by is the luck of its samples, and is no error.
    misses = sums_of(game.weights * (chances - outcomes), game.siblings)
    luck = misses / np.maximum(sums_of(game.weights, game.siblings), 1e-9)
    targets = torch.tensor(outcomes + np.repeat(luck, game.siblings))
    weights = torch.tensor(CONTRAST * game.weights)
    return loss + cross_entropy(log_odds, targets, weights, reduction="sum")
