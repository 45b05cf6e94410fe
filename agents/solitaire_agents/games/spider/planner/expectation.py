"""The choice among candidates, by their expected chance of a win after the next card or deal.

Every candidate meets the same cards, and is searched on from there. By sequential halving, each
round draws more cards for the better half.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.spider.planner.network import chance_of
from solitaire_envs.cards import FIRST_CARD, KING, Cards
from solitaire_envs.compiled import shuffled
from solitaire_envs.game import Array
from solitaire_envs.spider.actions import COLUMNS

Chances = NDArray[np.float64]
# Each round's draws, a row each, and the weight of every draw so far in a candidate's mean.
Rounds = Iterator[tuple[Cards, Chances]]


class Halving(NamedTuple):
    prior_draws: float  # The first search's opinion counts as this many draws.
    clear_lead: float  # A candidate that is this far behind in its chance is dropped at once.


# The suits in the order in which each rank tries them, so that one round has them all.
CARDS_BY_RANK = 4 * np.arange(KING)[:, None] + (np.arange(KING)[:, None] + np.arange(4)) % 4


def random_draws(unseen: Cards, seed: int, count: int) -> Cards:
    """Rows of as many cards as one step can show. `unseen` has the copies of each card."""
    cards = np.repeat(np.arange(len(unseen), dtype=np.int8) + FIRST_CARD, unseen)
    return np.array([shuffled(cards, seed + draw)[:COLUMNS] for draw in range(count)])


def card_rounds(unseen: Cards, seed: int) -> Rounds:
    """Each round has every unseen rank in one more of its suits, so the last is an exact sum."""
    copies = unseen[CARDS_BY_RANK]
    rounds = np.where(copies > 0, (copies > 0).cumsum(axis=1), 0)
    shares = copies.sum(axis=1) / copies.sum()
    (others,) = random_draws(unseen, seed, 1)
    tried = np.empty((2, 0), np.int64)
    for number in range(1, rounds.max() + 1):
        new = np.array(np.nonzero(rounds == number))
        # A move that completes a foundation can turn up a second card.
        draws = np.tile(others, (new.shape[1], 1))
        cards = CARDS_BY_RANK[tuple(new)] + FIRST_CARD
        draws[np.arange(len(draws)), (draws == cards[:, None]).argmax(axis=1)] = others[0]
        draws[:, 0] = cards
        ranks, suits = tried = np.hstack([tried, new])
        weights = copies[ranks, suits]
        yield draws, shares[ranks] * weights / np.bincount(ranks, weights)[ranks]


def deal_rounds(unseen: Cards, seed: int, count: int) -> Rounds:
    """Each round has twice as many random deals as the one before."""
    drawn = 0
    while True:
        draws = random_draws(unseen, seed + drawn, count)
        drawn, count = drawn + count, 2 * count
        yield draws, np.full(drawn, 1 / drawn)


def best_candidates(
    candidates: Array, rounds: Rounds, halving: Halving, search: Callable[[Array, Cards], Chances]
) -> Array:
    """Those that are left when the rounds run out, or else the last one, the best first."""
    chances = np.empty((len(candidates), 0))
    while len(candidates) > 1 and (next_round := next(rounds, None)) is not None:
        draws, weights = next_round
        chances = np.hstack([chances, search(candidates, draws)])
        prior = chance_of(candidates["log_odds"].astype(float)) * halving.prior_draws / len(weights)
        scores = (chances * weights).sum(axis=1) + prior
        kept = np.argsort(-scores, kind="stable")[: (len(candidates) + 1) // 2]
        kept = kept[scores[kept] >= scores[kept[0]] - halving.clear_lead]
        candidates, chances = candidates[kept], chances[kept]
    return candidates
