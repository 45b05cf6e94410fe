"""Which deals an evaluation plays."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import DEAL_SETS, LAST_DEAL, deal_number, whole_number

DEFAULT_GAMES = 1000
MAX_GAMES = 10**9

Deals = str | tuple[int, int] | Sequence[int] | NDArray[np.integer]


def deal_numbers(
    games: int | None, deals: Deals | None, first: int | None, deck: bool
) -> Sequence[int]:
    """From the arguments of `evaluate`. A deck counts as one deal."""
    if (deals is not None) + (first is not None) + deck > 1:
        raise InputError("give only one of the set of deals, the first deal and a deck")
    if deck:
        if games not in (None, 1):
            raise InputError(f"a deck is one game, not {games!r}; leave the number of games out")
        return range(1)
    if first is not None:
        first = whole_number("the first deal", first, 0, LAST_DEAL)
        deals = first, min(MAX_GAMES, LAST_DEAL + 1 - first)
    offered = _offered("test" if deals is None else deals)
    if games is None:
        open_ended = first is not None or isinstance(deals, str | None)
        games = DEFAULT_GAMES if open_ended else len(offered)
    return offered[: whole_number("games", games, 1, min(MAX_GAMES, len(offered)))]


def _offered(deals: Any) -> Sequence[int]:
    if isinstance(deals, str) and deals in DEAL_SETS:
        deals = DEAL_SETS[deals]
    if isinstance(deals, tuple) and len(deals) == 2:
        first = whole_number("the first of deals", deals[0], 0, LAST_DEAL)
        most = min(LAST_DEAL, LAST_DEAL + 1 - first)
        return range(first, first + whole_number("the count of deals", deals[1], 1, most))
    if isinstance(deals, np.ndarray):
        deals = deals.tolist()
    if not isinstance(deals, list | range) or not deals:
        raise InputError(
            f"deals must be one of {', '.join(map(repr, DEAL_SETS))}, a tuple (first, count) "
            f"or a list of deal numbers, not {deals!r:.60}"
        )
    if isinstance(deals, range):
        for end in deals[0], deals[-1]:
            deal_number(end)
        return deals
    numbers = [deal_number(deal) for deal in deals]
    ((commonest, times),) = Counter(numbers).most_common(1)
    if times > 1:
        raise InputError(
            f"deals repeats deal {commonest}, which would make the intervals too narrow"
        )
    return numbers
