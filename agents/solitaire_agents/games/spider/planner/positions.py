"""A position as a search holds it, and the positions to which chance leads from it."""

import numpy as np

from solitaire_agents.games.spider.planner.formula import Formula
from solitaire_agents.games.spider.planner.piles import Piles, pile_of, pile_showing, pile_with
from solitaire_envs.cards import FIRST_CARD, Cards
from solitaire_envs.compiled import as_int, copy, kernel
from solitaire_envs.game import Record, record
from solitaire_envs.spider.actions import COLUMNS
from solitaire_envs.spider.rules import Table

Position = Record

POSITION = record(
    ("piles", np.uint16, (COLUMNS,)),
    ("deals_left", np.int8),
    ("foundations", np.int8, (4,)),  # Of the real position; the piles hold later ones.
    ("unseen", np.int8, (52,)),
)


@kernel
def set_position(position: Position, piles: Piles, formula: Formula, table: Table) -> None:
    for index in range(COLUMNS):
        position.piles[index] = pile_of(piles, formula, table.columns[index])
    position.deals_left = table.deals_left
    copy(table.foundations, position.foundations)
    copy(table.unseen, position.unseen)


@kernel
def copy_position(source: Position, numbers: Record, target: Position) -> None:
    """The same stock, foundations and unseen cards, with the piles of these numbers."""
    for index in range(COLUMNS):
        target.piles[index] = numbers[index]
    target.deals_left = source.deals_left
    copy(source.foundations, target.foundations)
    copy(source.unseen, target.unseen)


@kernel
def show_cards(position: Position, piles: Piles, formula: Formula, cards: Cards) -> None:
    """Let the first cards be those that are about to turn up or, if none is, the next deal."""
    shown = 0
    for index in range(COLUMNS):
        pile = piles.all[position.piles[index]]
        if pile.turning:
            position.piles[index] = pile_showing(piles, formula, pile, as_int(cards[shown]))
            shown += 1
    if shown == 0:
        for index in range(COLUMNS):
            pile = piles.all[position.piles[index]]
            position.piles[index] = pile_with(piles, formula, pile, cards[index], as_int(1))
        shown = COLUMNS
        position.deals_left -= 1
    for place in range(shown):
        position.unseen[cards[place] - FIRST_CARD] -= 1
