"""How the planner's time is shared out among its decisions and its searches."""

import math
from typing import NamedTuple

from solitaire_agents.games.spider.planner.candidates import MOST_CANDIDATES
from solitaire_agents.games.spider.planner.expectation import Halving
from solitaire_agents.games.spider.planner.tree import BEFORE_DEAL

LEAST_CHANCE = 0.02


class Budget(NamedTuple):
    """How many positions each kind of search looks at, and how many searches there are."""

    usual: int
    thorough: int  # Before a deal, which buries what was missed, and after the last.
    last_chance: int  # Before giving up.
    after_card: int
    after_deal: int  # Ten new cards open far more moves than one.
    card_candidates: int = 1
    deal_candidates: int = 1
    deals: int = 1  # Drawn in the first round.
    # With a critic: at least so many ends of each kind are reviewed in a search of the real
    # position, and in one after a draw.
    reviewed: int = 0
    reviewed_after: int = 0
    finalists: int = 1  # The candidates for a card that are compared over a second card too.

    def after(self, kind: int) -> int:
        return self.after_deal if kind == BEFORE_DEAL else self.after_card


class Style(NamedTuple):
    """Where the time goes, in one game of Spider."""

    even: Budget  # At effort 1 and an even chance of a win.
    # Time buys log-odds, at a falling rate, and those are worth most where the chance is even.
    doubt_power: float
    most_chance: float  # A higher one gets no less time than this.
    settled: float  # With a chance this near to 0 or 1, comparing candidates is not worth its time.
    for_cards: Halving
    for_deals: Halving
    least_margin: float = 0  # Widens the evaluator's own.
    last_deal: Budget | None = None  # For a second look, if that deal may block a won game.
    second_card: Budget | None = None  # For each position after a finalist and a drawn card.


SEVERAL_SUITS = Style(
    Budget(60_000, 150_000, 300_000, 250, 1200, 12, 8, 4),
    doubt_power=0.75,
    most_chance=0.999,
    settled=0.005,
    for_cards=Halving(1.5, 0.005),
    for_deals=Halving(8, 0.05),
)
# Few decisions are in doubt, so those can look further, and even rare losses are a large share.
ONE_SUIT = Style(
    Budget(
        usual=40_000,
        thorough=120_000,
        last_chance=300_000,
        after_card=250,
        after_deal=200,
        card_candidates=12,
        deal_candidates=16,
        deals=16,
        reviewed=600,
        reviewed_after=5,
        finalists=3,
    ),
    doubt_power=1,
    most_chance=0.993,
    settled=0.003,
    for_cards=Halving(1.5, 0.03),
    # The critic tells ends apart as well as a hundred drawn deals, so a few must not overrule it.
    for_deals=Halving(100, 0.05),
    least_margin=100,
    last_deal=Budget(30_000, 30_000, 300_000, 250, 200, 12, MOST_CANDIDATES, 32, 1, 1),
    second_card=Budget(1500, 1500, 1500, 200, 200, 3, reviewed=20, reviewed_after=3),
)


def style_of(suits: int) -> Style:
    return ONE_SUIT if suits == 1 else SEVERAL_SUITS


def budget_of(effort: float, chance: float, style: Style) -> Budget:
    """For a decision with that chance of a win."""
    chance = min(max(chance, LEAST_CHANCE), style.most_chance)
    return scaled(style.even, effort, (4 * chance * (1 - chance)) ** style.doubt_power)


def scaled(budget: Budget, effort: float, doubt: float = 1) -> Budget:
    """The time grows about as the effort does."""

    def times(number: int, power: float) -> int:
        return math.ceil(number * (effort * doubt) ** power)

    return Budget(
        usual=times(budget.usual, 1),
        thorough=times(budget.thorough, 1),
        last_chance=math.ceil(budget.last_chance * effort),
        after_card=times(budget.after_card, 0.4),
        after_deal=times(budget.after_deal, 0.4),
        card_candidates=min(times(budget.card_candidates, 0.3), MOST_CANDIDATES),
        deal_candidates=min(times(budget.deal_candidates, 0.3), MOST_CANDIDATES),
        deals=times(budget.deals, 0.3),
        reviewed=times(budget.reviewed, 0.4),
        reviewed_after=times(budget.reviewed_after, 0.2),
        finalists=times(budget.finalists, 0.9),
    )
