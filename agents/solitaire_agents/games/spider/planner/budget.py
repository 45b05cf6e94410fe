"""How the planner's time is shared out among its decisions and its searches."""

import math
from typing import NamedTuple

from solitaire_agents.games.spider.planner.candidates import MOST_CANDIDATES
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

    def after(self, kind: int) -> int:
        return self.after_deal if kind == BEFORE_DEAL else self.after_card


class Style(NamedTuple):
    """Where the time goes, in one game of Spider."""

    even: Budget  # At effort 1 and an even chance of a win.
    # Time buys log-odds, at a falling rate, and those are worth most where the chance is even.
    doubt_power: float
    most_chance: float  # A higher one gets no less time than this.
    settled: float  # With a chance this near to 0 or 1, comparing candidates is not worth its time.
    least_margin: float = 0  # Widens the evaluator's own.
    last_deal: Budget | None = None  # For a second look, if that deal may block a won game.


SEVERAL_SUITS = Style(
    Budget(60_000, 150_000, 300_000, 250, 1200, 12, 8, 4),
    doubt_power=0.75,
    most_chance=0.999,
    settled=0.005,
)
# Few decisions are in doubt, so those can have far more, and even rare losses are a large share.
ONE_SUIT = Style(
    Budget(250_000, 500_000, 300_000, 550, 1200, MOST_CANDIDATES, 10, 4),
    doubt_power=1.5,
    most_chance=0.993,
    settled=0.003,
    least_margin=100,
    last_deal=Budget(30_000, 30_000, 300_000, 250, 800, 12, MOST_CANDIDATES, 32),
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
    )
