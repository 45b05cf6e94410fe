"""Truncated roll-outs: a candidate's value is the mean after some turns of greedy play.

A sweep plays one shuffled stock from each of its rotations, so every unseen card comes once at
every depth. All candidates get the same sweeps: common random numbers, which cut the variance.
"""

import itertools
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.poker_slide.planner.search import (
    Node,
    Search,
    ends_turn,
    greedy_play,
    work_arrays,
)
from solitaire_agents.games.poker_slide.planner.value.features import Shapes, Weights
from solitaire_agents.games.poker_slide.planner.value.shapes import SHAPES
from solitaire_envs.compiled import Records, entry, shuffled
from solitaire_envs.game import Array
from solitaire_envs.poker_slide import rules
from solitaire_envs.poker_slide.actions import ACTIONS
from solitaire_envs.poker_slide.rules import STOCK

MAX_CANDIDATES = 16
DEPTHS = (1, 3, 6, 12)  # Of the first sweeps; the later ones are as deep as the last.
NODES_PER_TURN = 1.35  # A play from a reserve opens a second node.
# How far behind the best a candidate may be after the first sweep, in points for each unseen card.
MARGIN_PER_CARD = 0.6
# The mean change in value at depth `d + 1` counts half once it has `d * d` times this many samples.
SHRINKAGE = 0.7


@entry
def _sweep(
    weights: Weights,
    shapes: Shapes,
    search: Search,
    tables: Records[rules.Table],
    nodes: Records[Node],
    start: rules.Table,
    action: int,
    order: NDArray[np.int8],
    totals: NDArray[np.float64],
) -> None:
    """Add to `totals[d]` the value that each roll-out has after `d + 1` more cards."""
    table, unseen = tables[0], len(order)
    for rotation in range(unseen):
        tables[0] = start
        for place in range(unseen):
            table.stock[STOCK - unseen + place] = order[(rotation + place) % unseen]
        rules.play(table, action)
        while start.turns_left - table.turns_left <= len(totals):
            drawn = start.turns_left - table.turns_left
            play, value = greedy_play(weights, shapes, search, tables, nodes)
            if drawn > 0 and ends_turn(play):
                totals[drawn - 1] += value
            rules.play(table, play)


def best_by_rollouts(
    weights: Weights,
    starts: Array,
    candidates: NDArray[np.int64],
    budget: float,
    report: Callable[[NDArray[np.int64], NDArray[np.float64]], None],
) -> int:
    """The candidate with the most points, by sweeps on ever fewer of them.

    Args:
        weights: the learned tables.
        starts: the table and its transpose.
        candidates: the best rated first. One is `ACTIONS * transposed + action`.
        budget: about how many nodes may be opened.
        report: gets the candidates of each sweep, and their values so far.
    """
    work, unseen = work_arrays(), int(starts["turns_left"][0]) - 1
    cards = starts["stock"][0, STOCK - unseen :]
    changes, samples = np.zeros((len(candidates), DEPTHS[-1])), np.zeros(DEPTHS[-1])
    prior = SHRINKAGE * np.arange(DEPTHS[-1]) ** 2
    ranking = np.arange(len(candidates))[:MAX_CANDIDATES]
    for sweep in itertools.count():
        depth = min(DEPTHS[min(sweep, len(DEPTHS) - 1)], unseen)
        cost = NODES_PER_TURN * unseen * depth
        # Half of the budget is left for later sweeps, until only two candidates remain.
        ranking = ranking[: max(2, int(budget / 2 / cost))]
        budget -= cost * len(ranking)
        if len(ranking) < 2 or budget < 0:
            break
        order = shuffled(cards, sweep)
        for place in ranking.tolist():
            transposed, action = divmod(int(candidates[place]), ACTIONS)
            totals = np.zeros(depth + 1)
            _sweep(weights, SHAPES, *work, starts[transposed], action, order, totals[1:])
            changes[place, :depth] += np.diff(totals)
        samples[:depth] += unseen
        values = (changes[ranking] / (samples + prior)).sum(axis=1)
        report(candidates[ranking], values)
        close = values >= values.max() - MARGIN_PER_CARD * unseen / np.sqrt(1 + 2 * sweep)
        ranking = ranking[close][np.argsort(-values[close], kind="stable")]
    return int(candidates[ranking[0]])
