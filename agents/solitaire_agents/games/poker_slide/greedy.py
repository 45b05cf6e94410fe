"""Greedy Poker Slide: the play after which the grid scores most."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.baselines.bits import any_legal
from solitaire_agents.interface.agent import checked_masks
from solitaire_envs.cards import Cards
from solitaire_envs.compiled import copy, entry, kernel
from solitaire_envs.game import POSSIBLE, Array, Fault, refuse_fault
from solitaire_envs.poker_slide import CARDS
from solitaire_envs.poker_slide.actions import ACTIONS, FROM_STOCK, TO_RESERVE, push_of
from solitaire_envs.poker_slide.hands import POINTS, hand_of
from solitaire_envs.poker_slide.observation import FAULTS, read_table
from solitaire_envs.poker_slide.rules import CELLS, LINES, Table, line_of, push


@kernel
def score_after(table: Table, action: int, grid: Cards) -> int:
    copy(table.grid, grid)
    if action != TO_RESERVE:
        source, arrow = push_of(action)
        push(grid, arrow, table.in_hand if source == FROM_STOCK else table.reserves[source - 1])
    score = 0
    for line in range(LINES):
        score += POINTS[hand_of(line_of(grid, line))]
    return score


@entry
def choose(
    observations: Array, masks: Array, tables: Array, grid: Cards, actions: Array
) -> tuple[int, Fault]:
    """Stops at the first impossible observation, and returns it with its fault."""
    for game in range(len(actions)):
        fault = read_table(observations[game], tables[0])
        if fault[0] != POSSIBLE and any_legal(masks[game]):
            return game, fault
        best = -1
        for action in range(ACTIONS):
            if masks[game, action]:
                score = score_after(tables[0], action, grid)
                if score > best:
                    best, actions[game] = score, action
    return 0, (POSSIBLE, 0)


class GreedyPokerSlide:
    def __init__(self, env_id: str, seed: int = 0) -> None:
        self.env_kwargs: dict[str, Any] = {"obs_type": "cards"}

    def act(
        self,
        observations: NDArray[np.int8],
        masks: NDArray[np.int8],
        first: NDArray[np.bool_] | None = None,
    ) -> NDArray[np.int64]:
        seen = CARDS.records(observations)
        actions = np.zeros(len(seen), np.int64)
        masks = checked_masks(masks, len(seen), ACTIONS)
        game, fault = choose(seen, masks, Table.zeros(), np.empty(CELLS, np.int8), actions)
        refuse_fault(FAULTS, fault, game, len(seen))
        return actions
