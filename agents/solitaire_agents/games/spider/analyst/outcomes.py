"""What chance can bring after a move or with a deal, and the network's value of each outcome."""

import math
import zlib
from typing import NamedTuple

import numpy as np

from solitaire_agents.games.spider.analyst.remembering import remembered
from solitaire_agents.games.spider.analyst.routes import Routes
from solitaire_agents.games.spider.analyst.tables import KnownTable, Move
from solitaire_agents.games.spider.planner.candidates import Candidate
from solitaire_agents.games.spider.planner.expectimax import Chances, card_rounds, sample_cards
from solitaire_agents.games.spider.planner.plan import Plan
from solitaire_envs.cards import ACE, ONE_RANK, Cards, suit_of
from solitaire_envs.game import Array

# At effort 1. The searches are larger than the planner's, which needs only to rank its candidates.
NODES_BEFORE_CARD, NODES_AFTER_CARD, NODES_AFTER_DEAL, SAMPLED_DEALS = 15_000, 1500, 4000, 64
ENDGAME_FACTOR = 10  # With no deal left, a search can settle the game, and little else can.
NODES_AFTER_LAST_DEAL, SAMPLED_LAST_DEALS = 28_000, 48  # The dearest part, so it grows slowly.


class Outcomes(NamedTuple):
    """Uncalibrated chances of a win, after every card that can show or after sampled deals."""

    deals_left: int  # Afterwards.
    cards: Cards  # The first new card of each outcome,
    odds: Chances  # its probability,
    chances: Chances  # and the chance that it leaves.


class Chance:
    """Searches the outcomes of tables. It remembers the last few, since neighbours share them."""

    def __init__(self, routes: Routes, effort: float) -> None:
        self._routes, self._planner, self._effort = routes, routes.planner, effort

    def of_card(self, table: KnownTable) -> Outcomes:
        """For a table on which a card has been uncovered."""
        return self._search_cards(self._routes.tidy(table)[0])

    def of_step(self, table: KnownTable, move: Move | None, after: Array) -> tuple[Outcomes, float]:
        """The outcomes of a deal, or of a move that uncovers a card, and the real one's chance.

        `after` is the table that the player then saw.
        """
        columns = after["columns"][0]
        if move is not None:
            moved = table.after([move])
            outcomes, card = self.of_card(moved), columns["last"][moved.uncovered[0]]
            return outcomes, outcomes.chances[outcomes.cards == card].item()
        # A dealt card that is gone was the ace of a foundation.
        before = table.tables["columns"][0]
        aces = ONE_RANK * ACE + suit_of(before["last"])
        dealt = np.where(columns["height"] > before["height"], columns["last"], aces)
        return self.of_deal(table), self._after_deals(table, dealt[None, table.in_order()[1]])[0]

    def of_position(self, table: KnownTable) -> float:
        """The chance that a search as large as one after a deal finds for the table itself."""
        self._planner.take(table.tables)
        self._planner.search_real(Plan.zeros()[0], self._nodes(NODES_AFTER_DEAL, table.deals_left))
        return self._planner.chance

    @remembered
    def _search_cards(self, table: KnownTable) -> Outcomes:
        planner = self._planner
        planner.take(table.tables)
        # The best line with the card unknown may be hard to find, so each outcome tries it first.
        planner.search_real(Plan.zeros()[0], math.ceil(NODES_BEFORE_CARD * self._effort))
        line = self._routes.moves_to(planner.search["chosen"])
        rounds = list(card_rounds(planner.position["unseen"], _seed(table)))
        samples = np.vstack([samples for samples, _ in rounds])
        nodes = self._nodes(NODES_AFTER_CARD, table.deals_left)
        chances = planner.search_after(self._candidate(line), samples, nodes)[0]
        return Outcomes(table.deals_left, samples[:, 0], rounds[-1][1], chances)

    @remembered
    def of_deal(self, table: KnownTable) -> Outcomes:
        _, count = self._deal_budget(table)
        deals = sample_cards(table.tables["unseen"][0], _seed(table), count)
        odds = np.full(count, 1 / count)
        return Outcomes(table.deals_left - 1, deals[:, 0], odds, self._after_deals(table, deals))

    def _after_deals(self, table: KnownTable, deals: Cards) -> Chances:
        """Each deal's cards go to the columns in their sorted order."""
        self._planner.take(table.in_order()[0].tables)
        nodes, _ = self._deal_budget(table)
        deals = np.ascontiguousarray(deals, np.int8)
        return self._planner.search_after(self._candidate([]), deals, nodes)[0]

    def _candidate(self, line: list[Move]) -> Array:
        """The planner's real position as it stands, with a line to try first."""
        candidate = Candidate.zeros()
        candidate["piles"], candidate["length"] = self._planner.position["piles"], len(line)
        candidate["moves"][0, : len(line)] = np.reshape(line, (-1, 3))
        return candidate

    def _deal_budget(self, table: KnownTable) -> tuple[int, int]:
        """The nodes of each search, and the number of sampled deals."""
        is_last = table.deals_left == 1
        nodes = NODES_AFTER_LAST_DEAL if is_last else NODES_AFTER_DEAL
        count = SAMPLED_LAST_DEALS if is_last else SAMPLED_DEALS
        effort = self._effort**0.5 if is_last else self._effort
        return math.ceil(nodes * effort**0.4), math.ceil(count * effort**0.3)

    def _nodes(self, nodes: int, deals_left: int) -> int:
        return math.ceil(nodes * self._effort**0.4 * (1 if deals_left else ENDGAME_FACTOR))


def _seed(table: KnownTable) -> int:
    """No move changes it, so all the ways to prepare a deal meet the same samples."""
    return zlib.crc32(table.tables["unseen"].tobytes()) << 16
