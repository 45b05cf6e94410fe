"""The planner's one configuration, and how effort and uncertainty scale it."""

import math
from typing import NamedTuple

from solitaire_agents.games.spider.planner.expectimax import Halving


class Config(NamedTuple):
    """The defaults are for effort 1 and an even chance of a win, at any number of suits."""

    # How many positions each kind of search looks at.
    nodes: int = 60_000
    thorough_nodes: int = 150_000  # Before a deal, which buries what was missed; after the last.
    last_chance_nodes: int = 300_000  # Before giving up.
    nodes_after_card: int = 250
    nodes_after_deal: int = 1200  # Ten new cards open far more moves than one.
    # How many candidates are compared, and on how many sampled deals at first.
    card_candidates: int = 12
    deal_candidates: int = 8
    sampled_deals: int = 4
    # The rest do not scale.
    leaf_margin: float = 18.0  # The network skips leaves this far behind by the heuristic.
    card_halving: Halving = Halving(prior_samples=1.5, clear_lead=0.005)
    deal_halving: Halving = Halving(prior_samples=8, clear_lead=0.05)
    decided: float = 0.005  # With a chance this near to 0 or 1, candidates are not compared.
    min_chance: float = 0.02  # A chance beyond these two gets the same budget as they do.
    max_chance: float = 0.999
    uncertainty_power: float = 0.75

    def scaled(self, effort: float, chance: float = 0.5) -> "Config":
        """For a decision with that chance of a win. The time grows about as the effort does.

        Search buys log-odds, which are worth most wins where the chance is even.
        """
        chance = min(max(chance, self.min_chance), self.max_chance)
        uncertainty = (4 * chance * (1 - chance)) ** self.uncertainty_power

        def times(number: int, power: float) -> int:
            return math.ceil(number * (effort * uncertainty) ** power)

        return self._replace(
            nodes=times(self.nodes, 1),
            thorough_nodes=times(self.thorough_nodes, 1),
            last_chance_nodes=math.ceil(self.last_chance_nodes * effort),
            nodes_after_card=times(self.nodes_after_card, 0.4),
            nodes_after_deal=times(self.nodes_after_deal, 0.4),
            card_candidates=times(self.card_candidates, 0.3),
            deal_candidates=times(self.deal_candidates, 0.3),
            sampled_deals=times(self.sampled_deals, 0.3),
        )
