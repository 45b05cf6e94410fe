"""A position as a search holds it, and the positions to which chance leads from it."""

import numpy as np

from solitaire_agents.games.spider.search.piles import PileTable, pile_of, pile_showing, pile_with
from solitaire_envs.cards import FIRST_CARD, Cards
from solitaire_envs.compiled import Record, as_int, copy, field, merged_kernel
from solitaire_envs.game import Array
from solitaire_envs.spider.actions import COLUMNS
from solitaire_envs.spider.rules import Table


class Position(Record):
    piles: Array = field(np.uint16, COLUMNS)  # Numbers in the pile table.
    deals_left: int = field(np.int8)
    foundations: Array = field(np.int8, 4)  # By suit, on the real table. Piles hold later ones.
    unseen: Array = field(np.int8, 52)  # Copies face down or in the stock, by `card - FIRST_CARD`.


@merged_kernel
def set_position(position: Position, piles: PileTable, table: Table) -> None:
    for index in range(COLUMNS):
        position.piles[index] = pile_of(piles, table.columns[index])
    position.deals_left = table.deals_left
    copy(table.foundations, position.foundations)
    copy(table.unseen, position.unseen)


@merged_kernel
def show_cards(position: Position, piles: PileTable, cards: Cards) -> None:
    """Let the first cards be those that have been uncovered or, if none has, the next deal."""
    shown = 0
    for index in range(COLUMNS):
        pile = piles.all[position.piles[index]]
        if pile.reveals:
            position.piles[index] = pile_showing(piles, pile, as_int(cards[shown]))
            shown += 1
    if shown == 0:
        for index in range(COLUMNS):
            pile = piles.all[position.piles[index]]
            position.piles[index] = pile_with(piles, pile, cards[index], as_int(1))
        shown = COLUMNS
        position.deals_left -= 1
    for place in range(shown):
        position.unseen[cards[place] - FIRST_CARD] -= 1
