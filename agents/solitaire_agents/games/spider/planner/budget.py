"""How the planner's time is shared out among its decisions and its searches."""

import math
from typing import NamedTuple

from solitaire_agents.games.spider.planner.candidates import MOST_CANDIDATES
from solitaire_agents.games.spider.planner.tree import BEFORE_DEAL

# Time buys log-odds, at a falling rate, and those are worth most where the chance is even.
DOUBT_POWER = 0.75
LEAST_CHANCE, MOST_CHANCE = 0.02, 0.999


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


def budget_of(effort: float, chance: float = 0.5) -> Budget:
    """For a decision with that chance of a win. The time grows about as the effort does."""
    chance = min(max(chance, LEAST_CHANCE), MOST_CHANCE)
    scale = effort * (4 * chance * (1 - chance)) ** DOUBT_POWER

    def scaled(number: int, power: float) -> int:
        return math.ceil(number * scale**power)

    return Budget(
        usual=scaled(60_000, 1),
        thorough=scaled(150_000, 1),
        last_chance=math.ceil(300_000 * effort),
        after_card=scaled(250, 0.4),
        after_deal=scaled(1200, 0.4),
        card_candidates=min(scaled(12, 0.3), MOST_CANDIDATES),
        deal_candidates=min(scaled(8, 0.3), MOST_CANDIDATES),
        deals=scaled(4, 0.3),
    )
