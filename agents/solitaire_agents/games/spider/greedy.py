"""Greedy Spider: make the best move that tidies the table; with none left, deal or resign.

It cannot loop. A tidying move raises one of these and keeps those before it: the cards that lie
on the next higher of their suit; those on the next higher of any suit; the sum of the squares of
the runs' lengths; the columns in use. Once it fills empty columns in order to deal, it tidies no
more until it has dealt.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.baselines.bits import any_legal
from solitaire_agents.interface.agent import Scratch, checked_masks, new_games
from solitaire_envs.cards import rank_of, suit_count, suit_of
from solitaire_envs.compiled import entry, kernel
from solitaire_envs.for_agents import load_game
from solitaire_envs.game import POSSIBLE, Array, Fault, Observed, refuse_fault
from solitaire_envs.spider import CARDS
from solitaire_envs.spider.actions import ACTIONS, DEAL, NO_ACTION, RESIGN
from solitaire_envs.spider.column import Column
from solitaire_envs.spider.observation import FAULTS, TOO_MANY, read_table
from solitaire_envs.spider.rules import Table, move_for

# The kinds of move, worst first.
USELESS, FILLS, LENGTHENS, DIGS, STACKS, JOINS = range(6)
SUIT_COUNTS = (1, 2, 4)


@kernel
def kind_of(source: Column, target: Column, count: int) -> int:
    # Whether the cards that move lie on a card that they do not follow in rank, or on nothing.
    loose = count == source.ordered
    if target.height == 0:
        if count == source.height:
            return USELESS
        return DIGS if loose else FILLS
    if suit_of(source.last) != suit_of(target.last):
        return STACKS if loose else USELESS
    if count == source.run:
        return JOINS
    return LENGTHENS if target.run + count > source.run else USELESS


@kernel
def best_move(table: Table, legal: Array, filling: bool) -> tuple[int, int]:
    """The action and its kind: by kind, then high cards first, then the shortest column."""
    best_action, best = NO_ACTION, (USELESS, 0, 0)
    for action in range(DEAL):
        if legal[action]:
            source_index, target_index, count = move_for(table, action)
            source, target = table.columns[source_index], table.columns[target_index]
            kind = kind_of(source, target, count)
            worth = (kind, rank_of(source.last) + count, -source.height)
            if kind != USELESS and (target.height == 0 or not filling) and worth > best:
                best_action, best = action, worth
    return best_action, best[0]


@kernel
def read_of_any_id(cards: Observed, suits: int, table: Table) -> Fault:
    """Greedy plays the cards of any Spider id. If they fit none, the fault is that of `suits`."""
    fault = read_table(cards, suits, table)
    if fault[0] == TOO_MANY:
        for other in SUIT_COUNTS:
            if read_table(cards, other, table)[0] == POSSIBLE:
                return POSSIBLE, 0
    return fault


@entry
def choose(
    observations: Array, masks: Array, suits: int, filling: Array, tables: Array, actions: Array
) -> tuple[int, Fault]:
    """Stops at the first impossible observation, and returns it with its fault."""
    for game in range(len(actions)):
        legal = masks[game]
        fault = read_of_any_id(observations[game], suits, tables[0])
        if fault[0] != POSSIBLE and any_legal(legal):
            return game, fault
        action, kind = best_move(tables[0], legal, filling[game])
        if kind <= FILLS and (legal[DEAL] or legal[RESIGN] or kind == USELESS):
            action = DEAL if legal[DEAL] else RESIGN
        filling[game] = action < DEAL and (filling[game] or kind == FILLS)
        actions[game] = action
    return 0, (POSSIBLE, 0)


class GreedySpider:
    def __init__(self, env_id: str, seed: int = 0) -> None:
        self.env_kwargs: dict[str, Any] = {"obs_type": "cards"}
        self._suits = suit_count(load_game(env_id).pack)
        self._tables = Scratch(Table.zeros)
        # Guarded by the scratch but not in it, so that a copy plays on as the original would.
        self._filling = np.empty(0, np.bool_)

    def act(
        self,
        observations: NDArray[np.int8],
        masks: NDArray[np.int8],
        first: NDArray[np.bool_] | None = None,
    ) -> NDArray[np.int64]:
        seen = CARDS.records(observations)
        masks = checked_masks(masks, len(seen), ACTIONS)
        actions = np.empty(len(seen), np.int64)
        with self._tables as tables:
            begun = new_games(first, len(seen), len(self._filling))
            filling = np.resize(self._filling, len(seen)) & ~begun
            game, fault = choose(seen, masks, self._suits, filling, tables, actions)
            refuse_fault(FAULTS, fault, game, len(seen))
            self._filling = filling
        return actions
