"""The planner's one configuration, and how effort and uncertainty scale it."""

import math
from typing import NamedTuple

from solitaire_agents.games.spider.planner.expectimax import Halving

# Late in a game more cards show, and the best lines are longer and harder to find.
NODES_BY_DEALS_LEFT = (5, 2, 1.5, 1, 0.6, 0.3)


class Config(NamedTuple):
    """The defaults are for effort 1 and an even chance of a win, at any number of suits."""

    # How many positions each kind of search looks at, if it starts with three deals left.
    nodes: int = 20_000
    nodes_before_deal: int = 40_000  # A deal buries what was missed.
    nodes_after_card: int = 500
    nodes_after_deal: int = 1200  # Ten new cards open far more moves than one.
    last_chance_nodes: int = 300_000  # Before giving up.
    # How many candidates are compared, and on how many sampled deals at first.
    card_candidates: int = 10
    deal_candidates: int = 5
    sampled_deals: int = 4
    # The rest do not scale.
    leaf_margin: float = 18.0  # The network skips leaves this far behind by their `estimate`.
    card_halving: Halving = Halving(prior_samples=1.5, clear_lead=0.005)
    deal_halving: Halving = Halving(prior_samples=8, clear_lead=0.05)
    decided: float = 0.005  # With a chance this near to 0 or 1, candidates are not compared.
    min_chance: float = 0.02  # A chance beyond these two gets the same budget as they do.
    max_chance: float = 0.999
    uncertainty_power: float = 0.75

    def scaled(self, effort: float, deals_left: int, chance: float = 0.5) -> "Config":
        """For a decision with that chance of a win. The time grows about as the effort does.

        Search buys log-odds, which are worth most wins where the chance is even.
        """
        chance = min(max(chance, self.min_chance), self.max_chance)
        uncertainty = (4 * chance * (1 - chance)) ** self.uncertainty_power

        now, after_deal = (NODES_BY_DEALS_LEFT[max(deals_left - dealt, 0)] for dealt in (0, 1))

        def times(number: float, power: float) -> int:
            return math.ceil(number * (effort * uncertainty) ** power)

        return self._replace(
            nodes=times(now * self.nodes, 1),
            nodes_before_deal=times(now * self.nodes_before_deal, 1),
            nodes_after_card=times(now * self.nodes_after_card, 0.4),
            nodes_after_deal=times(after_deal * self.nodes_after_deal, 0.4),
            last_chance_nodes=math.ceil(self.last_chance_nodes * effort),
            card_candidates=times(self.card_candidates, 0.3),
            deal_candidates=times(self.deal_candidates, 0.3),
            sampled_deals=times(self.sampled_deals, 0.3),
        )
