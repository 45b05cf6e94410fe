"""Beam search, a turn at a time, on both orientations of the grid."""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.poker_slide.planner.orientations import TRANSPOSED, both_orientations
from solitaire_agents.games.poker_slide.planner.value import features
from solitaire_agents.games.poker_slide.planner.value.features import CHOSEN, Weights
from solitaire_agents.games.poker_slide.planner.value.ratings import UNRATED, Ratings
from solitaire_agents.games.poker_slide.planner.value.shapes import SHAPES
from solitaire_agents.games.poker_slide.planner.value.targets import ROYAL_FLUSH
from solitaire_agents.games.poker_slide.planner.value.weights import shipped_weights
from solitaire_agents.games.poker_slide.planner.value.workspace import STAGES, Workspace
from solitaire_agents.games.poker_slide.solver.nodes import Node, Nodes, play_all, rate_all
from solitaire_envs.poker_slide import rules
from solitaire_envs.poker_slide.actions import ACTIONS, ARROWS, TO_RESERVE
from solitaire_envs.poker_slide.rules import STOCK

Numbers = NDArray[np.int64]

STOCK_PLAYS = np.append(np.arange(ARROWS), TO_RESERVE)  # Each ends the turn.
RESERVE_PLAYS = np.arange(ARROWS, TO_RESERVE)

PLAYS_PER_BEAM_SLOT = 3  # More than one, since many plays are duplicates or too alike.
RESERVE_SHARE = 0.3  # Of the width, for the positions after each play from a reserve.
RESERVE_BIAS = 5.0  # Such a play is rated as if the card in hand could wait.
# The value was learned without sight of the stock. With it, a royal flush is easier to make.
ROYAL_BONUS, FULL_BONUS_FROM_STAGE = 20.0, 6
# Diversity penalties, in points per unit of the log of how many better positions have the same
# layout, or the same plan. Both fade towards the end of the game, where only the score counts.
LAYOUT_PENALTY, PLAN_PENALTY, FULL_PENALTY_FROM = 4.0, 6.0, 10


@functools.cache
def open_card_weights() -> Weights:
    weights = shipped_weights().copy()
    bonus = ROYAL_BONUS * np.minimum(1, np.arange(0.5, STAGES) / FULL_BONUS_FROM_STAGE)
    features.split(weights)["patterns"][:, ROYAL_FLUSH, :, :, CHOSEN] += bonus[:, None, None]
    return weights


def earlier_copies(keys: NDArray[np.uint64]) -> Numbers:
    """For each key, how many of those before it are equal to it."""
    order = np.argsort(keys, kind="stable")
    copies = np.empty(len(keys), np.int64)
    copies[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return copies


class BeamSearch:
    """One search that keeps `width` positions a turn. It is `exhaustive` while it drops none."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._work = open_card_weights(), SHAPES, Workspace.zeros()[0]
        self.exhaustive = True

    def best_line(self, table: rules.Table) -> tuple[Numbers, int]:
        """The best actions found from a running game to its end, and their final score."""
        beam = Node.zeros(2)
        beam["table"], beam["transposed"] = both_orientations(table), (False, True)
        for _ in range(table["turns_left"] - 1):
            beam = self._select(*self._expand(beam), STOCK_PLAYS, self._width, UNRATED)
        nodes, scores = self._expand(beam)
        place, play = divmod(int(scores[:, STOCK_PLAYS].argmax()), len(STOCK_PLAYS))
        best, action = nodes[place], STOCK_PLAYS[play]
        line = np.append(best["line"][: best["length"]], action)
        return TRANSPOSED[line] if best["transposed"] else line, int(scores[place, action])

    def _expand(self, beam: Nodes) -> tuple[Nodes, Ratings]:
        """The beam and the best that plays from the reserves make of it, with their ratings."""
        last_turn = beam["table"]["turns_left"][0] == 1
        width = self._width if last_turn else math.ceil(RESERVE_SHARE * self._width)
        nodes, ratings, floor = [], [], UNRATED
        while len(beam):
            nodes.append(beam)
            ratings.append(np.empty((len(beam), ACTIONS), np.float32))
            rate_all(*self._work, beam, ratings[-1])
            rivals = np.concatenate([each[:, :ARROWS] for each in ratings]).ravel()
            if len(rivals) > self._width and not last_turn:
                floor = np.partition(rivals, -self._width)[-self._width] + RESERVE_BIAS
            beam = self._select(beam, ratings[-1], RESERVE_PLAYS, width, floor)
        return np.concatenate(nodes), np.concatenate(ratings)

    def _select(
        self, parents: Nodes, ratings: Ratings, actions: Numbers, width: int, floor: float
    ) -> Nodes:
        """The best `width` different positions after those `actions` that are above `floor`."""
        values = ratings[:, actions].ravel()
        plays, max_plays = np.flatnonzero(values > floor), PLAYS_PER_BEAM_SLOT * width
        if len(plays) > max_plays:
            plays = plays[values[plays] >= np.partition(values[plays], -max_plays)[-max_plays]]
        plays = plays[np.argsort(-values[plays], kind="stable")][:max_plays]
        children = parents.take(plays // len(actions))
        play_all(*self._work, children, actions[plays % len(actions)])
        if len(plays) == np.count_nonzero(values > UNRATED) <= width:
            return children
        self.exhaustive = False
        kept = np.flatnonzero(earlier_copies(children["position"]) == 0)
        unseen = int(parents["table"]["turns_left"][0]) - 1
        layouts, plans = (
            np.log1p(earlier_copies(children[key][kept])) for key in ("layout", "plan")
        )
        penalties = LAYOUT_PENALTY * min(1, unseen / FULL_PENALTY_FROM) * layouts
        penalties += PLAN_PENALTY * unseen / (STOCK - 1) * plans
        ranking = np.argsort(penalties - values[plays[kept]], kind="stable")
        return children.take(kept[ranking[:width]])
