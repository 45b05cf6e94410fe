"""What the network learns: the chance of a win, and how it differs between one search's leaves.

The chosen leaf's chance is learned from the game's λ-return, less the luck of the cards to come.
That alone cannot tell close leaves apart, so their differences are learned from searches after the
same sampled cards. Targets are evaluated afresh at each step: stored ones gave a weaker player.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from solitaire_agents.games.spider.planner.training.inputs import Inputs
from solitaire_agents.games.spider.planner.training.model import ValueNetwork
from solitaire_agents.games.spider.planner.training.samples import LOST, WON
from solitaire_agents.games.spider.planner.training.selfplay import Played
from solitaire_envs.game import Array

TRACE_DECAY = 0.7
# Against a plain return, these targets are about so much less noisy.
WEIGHT_LESS_LUCK, CONTRAST_WEIGHT = 2.5, 8.0


class Game(NamedTuple):
    """A game's decisions, flattened for the network."""

    leaves: Array  # Samples. Decision by decision, with the chosen leaf first.
    successors: Array  # Leaf by leaf: the best leaf after each sample that left the game open.
    siblings: Array  # (decisions,): how many leaves each has.
    weights: Array  # (leaves,): in the loss on the differences.
    samples: Array  # (leaves,): how many times cards were sampled after each,
    wins: Array  # how many of those won the game,
    undecided: Array  # and how many are among the successors.
    lucks: Array  # (decisions,)
    result: float

    @classmethod
    def of(cls, played: Played) -> "Game":
        decisions = played.decisions
        leaves = np.concatenate([decision[:, 0] for decision in decisions])
        after = [row for decision in decisions for row in decision[:, 1:]]
        successors = np.concatenate([decision[:, 1:].ravel() for decision in decisions])
        samples = np.array([len(row) for row in after])
        wins, losses = (
            np.array([(row["head"] == end).sum() for row in after]) for end in (WON, LOST)
        )
        return cls(
            leaves,
            successors[~np.isin(successors["head"], (WON, LOST))],
            np.array([len(decision) for decision in decisions]),
            leaves["weight"] * np.sqrt(samples),
            samples,
            wins,
            samples - wins - losses,
            np.array(played.lucks),
            played.result,
        )


def lambda_returns(chances: Array, lucks: Array, result: float, trace_decay: float) -> Array:
    """The target for each of a game's decisions, given the network's chance at each."""
    targets = np.append(-lucks[:-1], result - lucks[-1])
    for step in range(len(chances) - 1, 0, -1):
        targets[step - 1] += trace_decay * targets[step] + (1 - trace_decay) * chances[step]
    return targets


def sums_of(values: Array, counts: Array) -> Array:
    """The sums of consecutive stretches of these lengths."""
    return np.bincount(np.repeat(np.arange(len(counts)), counts), values, len(counts))


def loss_of(model: ValueNetwork, game: Game, suits: int, warming_up: bool = False) -> Tensor:
    """While `warming_up`, the network's own values mean nothing, so only the result teaches."""
    log_odds = model(Inputs.of(game.leaves, suits))
    chances = log_odds.detach().sigmoid().numpy()
    chosen = game.siblings.cumsum() - game.siblings
    returns = lambda_returns(
        chances[chosen], game.lucks, game.result, 1 if warming_up else TRACE_DECAY
    )
    # Less luck, a return may lie outside 0 to 1. The gradient is still that of its mean.
    weight = WEIGHT_LESS_LUCK if game.lucks.any() else 1
    loss = weight * cross_entropy(log_odds[chosen], torch.tensor(returns), reduction="sum")
    if warming_up:
        return loss

    with torch.no_grad():
        later = model(Inputs.of(game.successors, suits)).sigmoid().numpy()
    outcomes = (sums_of(later, game.undecided) + game.wins) / np.maximum(game.samples, 1)
    # What all the leaves of a decision miss by is the luck of its samples, and is no error.
    misses = sums_of(game.weights * (chances - outcomes), game.siblings)
    luck = misses / np.maximum(sums_of(game.weights, game.siblings), 1e-9)
    targets = torch.tensor(outcomes + np.repeat(luck, game.siblings))
    weights = torch.tensor(CONTRAST_WEIGHT * game.weights)
    return loss + cross_entropy(log_odds, targets, weights, reduction="sum")
