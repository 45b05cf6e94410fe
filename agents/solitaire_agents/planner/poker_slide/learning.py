"""Temporal-difference learning of the value, from games that it plays without looking ahead."""

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.planner.poker_slide import features, value
from solitaire_agents.planner.poker_slide.features import ALWAYS, CHOSEN, Shapes, Weights
from solitaire_agents.planner.poker_slide.search import (
    NO_LIMIT,
    Records,
    Search,
    best_of,
    ends_turn,
    open_node,
    try_plays,
    work_arrays,
)
from solitaire_agents.planner.poker_slide.shapes import CARDS_AT_HOME, SHAPES, STRAY_CARDS
from solitaire_envs.cards import FIRST_CARD, NO_CARD, Cards, pack
from solitaire_envs.compiled import entry, kernel
from solitaire_envs.deals import shuffle
from solitaire_envs.poker_slide import rules
from solitaire_envs.poker_slide.actions import RESERVES, SIZE
from solitaire_envs.poker_slide.hands import HAND_POINTS

PACK = pack(suits=4, copies=1)
RATES = np.array([0.04, 30, 0.5, 0.3, 0.5, 0.5, 0.5], np.float32)


def first_weights() -> Weights:
    """A rough guess, so that every target is tried and the reserves are not spent at once."""
    weights = np.zeros(features.WEIGHTS, np.float32)
    tables = features.split(weights)
    hands = "four of a kind", "three of a kind", "straight flush", "royal flush"
    for kind, (hand, cards) in enumerate(zip(hands, (4, 3, SIZE, SIZE), strict=True)):
        chance = 0.85 ** (cards - CARDS_AT_HOME) * 0.55**STRAY_CARDS
        tables["patterns"][:, kind, :, :, CHOSEN] = 0.7 * HAND_POINTS[hand] * chance
    counts = np.arange(RESERVES + 1)
    cards_to_come = np.arange(rules.STOCK)[:, None, None]
    tables["reserves"][:] = 40 + 5 * counts[:, None] + (5 + 0.4 * cards_to_come) * counts
    return weights


@kernel
def nudge(weights: Weights, visits: Weights, entry: int, error: float, rates: Weights) -> None:
    """Move one weight, by less the more often it has been moved."""
    visits[entry] += 1
    weights[entry] += error * rates[0] / np.sqrt(np.sqrt(np.float32(1) + visits[entry] / rates[1]))


@kernel
def learn_table(
    weights: Weights,
    visits: Weights,
    shapes: Shapes,
    survey: value.Survey,
    table: rules.Table,
    goal: float,
    rates: Weights,
) -> float:
    """Move a table's value towards `goal`, and return what it was."""
    value.take_survey(survey, table)
    reserves = features.reserves_entry(survey, survey.held, survey.unused)
    estimate = value.standing_value(weights, shapes, survey, table) + weights[reserves]
    error = np.float32(goal - estimate)
    nudge(weights, visits, reserves, error, rates)
    for index in range(survey.living):
        target = survey.targets[index]
        pattern, outline, _ = features.target_entries(shapes, survey, target, survey.keys[target])
        nudge(weights, visits, pattern + ALWAYS, error * rates[3], rates)
        nudge(weights, visits, outline + ALWAYS, error * rates[3] * rates[4], rates)
    for order in range(value.choose_targets(survey)):
        target, choice = value.winner_of(survey, order)
        pattern, outline, _ = features.target_entries(shapes, survey, target, survey.keys[target])
        nudge(weights, visits, pattern + CHOSEN, error, rates)
        nudge(weights, visits, outline + CHOSEN, error * rates[4], rates)
        nudge(weights, visits, choice, error * rates[5], rates)
    for line in range(rules.LINES if survey.unseen <= value.COLUMNS_COUNT_FROM else SIZE):
        nudge(
            weights,
            visits,
            features.hand_entry(survey, line, table.hands[line]),
            error * rates[6],
            rates,
        )
        if line < SIZE:
            cards = rules.line_of(table.grid, line)
            nudge(weights, visits, features.ranks_entry(survey, cards), error * rates[6], rates)
            nudge(weights, visits, features.suits_entry(survey, cards), error * rates[6], rates)
    return estimate


@entry
def _learn(
    weights: Weights,
    visits: Weights,
    shapes: Shapes,
    search: Search,
    tables: Records,
    nodes: Records,
    history: Records,
    deck: Cards,
    first_deal: int,
    rates: Weights,
    scores: NDArray[np.int64],
) -> None:
    table = tables[0]
    for game in range(len(scores)):
        for place in range(rules.CARDS):
            deck[place] = PACK[place]
        shuffle(deck, first_deal + game)
        rules.lay_out(table, deck)
        while not rules.is_over(table):
            open_node(weights, shapes, search, table, nodes[0], np.int64(0))
            try_plays(weights, shapes, search, tables, nodes, NO_LIMIT)
            action = np.int64(nodes[0].plays[best_of(nodes[0])])
            rules.play(table, action)
            if ends_turn(action):
                history[table.turns_left] = table
        scores[game] = rules.score_of(table)
        goal = float(scores[game])
        for turns_left in range(1, rules.STOCK):
            past = history[turns_left]
            past.unseen[past.in_hand - FIRST_CARD] = 1
            past.in_hand = NO_CARD
            estimate = learn_table(weights, visits, shapes, search.survey, past, goal, rates)
            goal = estimate + rates[2] * (goal - estimate)


def learn(
    weights: Weights, visits: Weights, first_deal: int, games: int, rates: Weights = RATES
) -> NDArray[np.int64]:
    """Play and learn from consecutive deals, and return their final scores."""
    search, tables, nodes = work_arrays()
    search["width"] = 1
    history, scores = np.zeros(rules.STOCK, rules.TABLE), np.zeros(games, np.int64)
    work = search, tables, nodes, history, PACK.copy()
    _learn(weights, visits, SHAPES, *work, first_deal, rates, scores)
    return scores
