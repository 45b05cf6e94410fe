"""Greedy Spider: make the best move that tidies the table; with none left, deal or resign.

It cannot loop. A tidying move raises one of these and keeps those before it: the cards that lie
on the next higher of their suit; those on the next higher of any suit; the sum of the squares of
the runs' lengths; the columns in use. Once it fills empty columns in order to deal, it tidies no
more until it has dealt.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.agent import checked_masks, new_games
from solitaire_envs.cards import FACE_DOWN, NO_CARD, rank_of, suit_of
from solitaire_envs.compiled import entry, kernel
from solitaire_envs.core.episode import Array
from solitaire_envs.game import Record
from solitaire_envs.spider import CARDS
from solitaire_envs.spider.actions import ACTIONS, COLUMNS, DEAL, NO_ACTION, RESIGN
from solitaire_envs.spider.column import TALLEST, Column, measure
from solitaire_envs.spider.rules import TABLE, Table, move_for

# The kinds of move, worst first.
USELESS, FILLS, LENGTHENS, DIGS, STACKS, JOINS = range(6)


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
def lay_out_columns(seen: Record, table: Table) -> None:
    for index in range(COLUMNS):
        column = table.columns[index]
        column.height = column.face_down = 0
        while column.height < TALLEST and seen.columns[index, column.height] != NO_CARD:
            card = column.cards[column.height] = seen.columns[index, column.height]
            column.face_down += card == FACE_DOWN
            column.height += 1
        measure(column)


@entry
def choose(observations: Array, masks: Array, filling: Array, room: Array, actions: Array) -> None:
    for game in range(len(actions)):
        legal = masks[game]
        lay_out_columns(observations[game], room[0])
        action, kind = best_move(room[0], legal, filling[game])
        if kind <= FILLS and (legal[DEAL] or legal[RESIGN] or kind == USELESS):
            action = DEAL if legal[DEAL] else RESIGN
        filling[game] = action < DEAL and (filling[game] or kind == FILLS)
        actions[game] = action


class GreedySpider:
    def __init__(self, env_id: str, seed: int = 0) -> None:
        self.env_kwargs: dict[str, Any] = {"obs_type": "cards"}
        self._filling = np.empty(0, np.bool_)

    def act(
        self,
        observations: NDArray[np.int8],
        masks: NDArray[np.int8],
        first: NDArray[np.bool_] | None = None,
    ) -> NDArray[np.int64]:
        seen = CARDS.records(observations)
        masks = checked_masks(masks, len(seen), ACTIONS)
        begun = new_games(first, len(seen), len(self._filling))
        self._filling = np.resize(self._filling, len(seen)) & ~begun
        actions = np.empty(len(seen), np.int64)
        choose(seen, masks, self._filling, np.zeros(1, TABLE), actions)
        return actions
