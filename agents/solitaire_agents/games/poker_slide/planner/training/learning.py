"""Temporal-difference learning of the value, from games that it plays without looking ahead."""

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.poker_slide.planner.search import (
    Node,
    Search,
    ends_turn,
    greedy_play,
    work_arrays,
)
from solitaire_agents.games.poker_slide.planner.value import features
from solitaire_agents.games.poker_slide.planner.value.assignment import chosen_value, entry_count
from solitaire_agents.games.poker_slide.planner.value.features import (
    ALWAYS,
    CHOSEN,
    Shapes,
    Weights,
)
from solitaire_agents.games.poker_slide.planner.value.network import SIGNS, input_count
from solitaire_agents.games.poker_slide.planner.value.ratings import base_value, counted_lines
from solitaire_agents.games.poker_slide.planner.value.shapes import (
    CARDS_AT_HOME,
    SHAPES,
    STRAY_CARDS,
)
from solitaire_agents.games.poker_slide.planner.value.targets import CARDS_NEEDED, KIND_POINTS
from solitaire_agents.games.poker_slide.planner.value.workspace import UNITS, Workspace
from solitaire_envs.cards import NO_CARD, Cards, pack
from solitaire_envs.compiled import Records, entry, kernel, shuffle
from solitaire_envs.poker_slide import rules

PACK = pack(suits=4, copies=1)
TRACE_DECAY = 0.6
# The initial learning rates. Targets that are not chosen are many and mostly noise, so they
# learn slowly.
CHOSEN_RATE, ALWAYS_RATE, OTHER_RATE = 0.04, 0.003, 0.025
EARLY_VISITS = 30  # Beyond these, a weight's rate falls as the square root of its visits.
NETWORK_RATE, NETWORK_EARLY_VISITS = 0.003, 20_000
EMBEDDING_SPREAD = 0.3  # At the start, so that the units differ.


def first_weights(seed: int) -> Weights:
    """A rough guess, so that every target is tried and the reserves are not spent at once."""
    weights = np.zeros(features.WEIGHTS, np.float32)
    tables = features.split(weights)
    for kind, points in enumerate(KIND_POINTS):
        chance = 0.85 ** (CARDS_NEEDED[kind] - CARDS_AT_HOME) * 0.55**STRAY_CARDS
        tables["patterns"][:, kind, :, :, CHOSEN] = 0.7 * points * chance
    unseen, held, unused = np.indices(tables["reserves"].shape)
    tables["reserves"][:] = 40 + 5 * held + (5 + 0.4 * unseen) * unused
    embeddings = weights[features.LINE_INPUTS_AT :]
    embeddings[:] = np.random.default_rng(seed).normal(0, EMBEDDING_SPREAD, len(embeddings))
    return weights


@kernel
def update_weight(weights: Weights, visits: Weights, entry: np.uint64, step: float) -> None:
    visits[entry] += 1
    weights[entry] += step / np.sqrt(1 + visits[entry] / EARLY_VISITS)


@kernel
def update_network(weights: Weights, visits: Weights, workspace: Workspace, error: float) -> None:
    for index in range(input_count(workspace)):
        start = workspace.inputs[index]
        visits[start] += 1
        step = error * NETWORK_RATE / np.sqrt(1 + visits[start] / NETWORK_EARLY_VISITS)
        for unit in range(UNITS):
            weights[start + np.uint64(unit)] += step * SIGNS[unit] * (workspace.units[unit] > 0)


@kernel
def learn_table(
    weights: Weights,
    visits: Weights,
    shapes: Shapes,
    workspace: Workspace,
    table: rules.Table,
    td_target: float,
) -> float:
    """Move the value of a table with no card in hand towards `td_target`. Return what it was."""
    value = base_value(weights, shapes, workspace, table)
    value += chosen_value(weights, workspace, workspace.held, workspace.unused)
    error = td_target - value
    update_network(weights, visits, workspace, error)
    for targets, part, rate in (
        (workspace.live[: workspace.live_count], ALWAYS, ALWAYS_RATE),
        (workspace.chosen[: workspace.chosen_count], CHOSEN, CHOSEN_RATE),
    ):
        for target in targets:
            key = workspace.after.keys[target]
            pattern, outline, _ = features.target_entries(shapes, workspace, target, key)
            update_weight(weights, visits, pattern + part, error * rate)
            update_weight(weights, visits, outline + part, error * rate)
    for index in range(entry_count(workspace)):
        update_weight(weights, visits, workspace.entries[index], error * OTHER_RATE)
    for line in range(counted_lines(workspace)):
        hand = features.hand_entry(workspace, line, table.hands[line])
        update_weight(weights, visits, hand, error * OTHER_RATE)
    return value


@entry
def _learn(
    weights: Weights,
    visits: Weights,
    shapes: Shapes,
    search: Search,
    tables: Records[rules.Table],
    nodes: Records[Node],
    history: Records[rules.Table],
    deck: Cards,
    first_deal: int,
    scores: NDArray[np.int64],
) -> None:
    table = tables[0]
    for game in range(len(scores)):
        for place in range(rules.CARDS):
            deck[place] = PACK[place]
        shuffle(deck, first_deal + game)
        rules.lay_out(table, deck)
        while not rules.is_over(table):
            action, _ = greedy_play(weights, shapes, search, tables, nodes)
            rules.play(table, action)
            if ends_turn(action):
                history[table.turns_left] = table
                history[table.turns_left].in_hand = NO_CARD
        scores[game] = rules.score_of(table)
        td_target = float(scores[game])
        for turns_left in range(1, rules.STOCK):
            value = learn_table(
                weights, visits, shapes, search.workspace, history[turns_left], td_target
            )
            td_target = value + TRACE_DECAY * (td_target - value)


def learn(weights: Weights, visits: Weights, first_deal: int, games: int) -> NDArray[np.int64]:
    """Play and learn from consecutive deals, and return their final scores."""
    search, tables, nodes = work_arrays()
    history, scores = rules.Table.zeros(rules.STOCK), np.zeros(games, np.int64)
    work = search, tables, nodes, history, PACK.copy()
    _learn(weights, visits, SHAPES, *work, first_deal, scores)
    return scores
