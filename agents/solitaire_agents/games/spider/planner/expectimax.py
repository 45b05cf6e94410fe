"""One ply of expectimax: the candidate with the best mean chance after the next card or deal.

Candidates are compared on common random numbers: the same sampled cards. By sequential halving,
each round samples more cards for the better half.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.spider.planner.leaves import chance_of
from solitaire_envs.cards import FIRST_CARD, KING, Cards
from solitaire_envs.compiled import shuffled
from solitaire_envs.game import Array
from solitaire_envs.spider.actions import COLUMNS

Chances = NDArray[np.float64]
# Each round's samples, a row of cards each, and the weight of every sample so far in the mean.
Rounds = Iterator[tuple[Cards, Chances]]

# The suits in the order in which each rank tries them, so that one round has them all.
CARDS_BY_RANK = 4 * np.arange(KING)[:, None] + (np.arange(KING)[:, None] + np.arange(4)) % 4


class Halving(NamedTuple):
    prior_samples: float  # The first search's estimate is a prior with the weight of so many.
    clear_lead: float  # In mean chance plus weighted prior. One this far behind is dropped at once.


def unseen_cards(unseen: Cards) -> Cards:
    """Each card as many times as `unseen` has copies of it."""
    return np.repeat(np.arange(len(unseen), dtype=np.int8) + FIRST_CARD, unseen)


def sample_cards(unseen: Cards, seed: int, count: int) -> Cards:
    """Rows of as many cards as one step can show."""
    cards = unseen_cards(unseen)
    return np.array([shuffled(cards, seed + sample)[:COLUMNS] for sample in range(count)])


def card_rounds(unseen: Cards, seed: int) -> Rounds:
    """Each round has every unseen rank in one more of its suits, so the last has every card."""
    copies = unseen[CARDS_BY_RANK]
    rounds = np.where(copies > 0, (copies > 0).cumsum(axis=1), 0)
    shares = copies.sum(axis=1) / copies.sum()
    (others,) = sample_cards(unseen, seed, 1)
    tried = np.empty((2, 0), np.int64)
    for number in range(1, rounds.max() + 1):
        new = np.array(np.nonzero(rounds == number))
        # A move that completes a foundation can turn up a second card, so others follow the first.
        samples = np.tile(others, (new.shape[1], 1))
        cards = CARDS_BY_RANK[tuple(new)] + FIRST_CARD
        samples[np.arange(len(samples)), (samples == cards[:, None]).argmax(axis=1)] = others[0]
        samples[:, 0] = cards
        ranks, suits = tried = np.hstack([tried, new])
        weights = copies[ranks, suits]
        yield samples, shares[ranks] * weights / np.bincount(ranks, weights)[ranks]


def deal_rounds(unseen: Cards, seed: int, count: int) -> Rounds:
    """Each round has twice as many random deals as the one before."""
    sampled = 0
    while True:
        samples = sample_cards(unseen, seed + sampled, count)
        sampled, count = sampled + count, 2 * count
        yield samples, np.full(sampled, 1 / sampled)


def rank_candidates(
    candidates: Array, rounds: Rounds, halving: Halving, search: Callable[[Array, Cards], Chances]
) -> Array:
    """The best first, then the last to be dropped. `search` gives their chances after samples."""
    chances, ranking = np.empty((len(candidates), 0)), np.arange(len(candidates))
    left = len(candidates)
    while left > 1 and (next_round := next(rounds, None)) is not None:
        samples, weights = next_round
        compared = candidates[ranking[:left]]
        chances = np.hstack([chances, search(compared, samples)])
        prior = chance_of(compared["log_odds"].astype(float))
        scores = (chances * weights).sum(axis=1) + prior * halving.prior_samples / len(weights)
        order = np.argsort(-scores, kind="stable")
        ranking[:left] = ranking[order]
        close = int(np.count_nonzero(scores >= scores.max() - halving.clear_lead))
        left = min((left + 1) // 2, close)
        chances = chances[order[:left]]
    return candidates[ranking]
