"""Greedy Poker Slide: the play after which the grid scores most."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.agent import checked_masks
from solitaire_envs.cards import Cards
from solitaire_envs.compiled import entry, kernel
from solitaire_envs.core.episode import Array
from solitaire_envs.game import Record
from solitaire_envs.poker_slide import CARDS
from solitaire_envs.poker_slide.actions import ACTIONS, FROM_STOCK, SIZE, TO_RESERVE, push_of
from solitaire_envs.poker_slide.hands import POINTS, hand_of
from solitaire_envs.poker_slide.rules import CELLS, LINES, line_of, push


@kernel
def score_after(seen: Record, action: int, grid: Cards) -> int:
    for row in range(SIZE):
        for column in range(SIZE):
            grid[row * SIZE + column] = seen.grid[row, column]
    if action != TO_RESERVE:
        source, arrow = push_of(action)
        push(grid, arrow, seen.hand if source == FROM_STOCK else seen.reserves[source - 1])
    score = 0
    for line in range(LINES):
        score += POINTS[hand_of(line_of(grid, line))]
    return score


@entry
def choose(observations: Array, masks: Array, grid: Cards, actions: Array) -> None:
    for game in range(len(actions)):
        best = -1
        for action in range(ACTIONS):
            if masks[game, action]:
                score = score_after(observations[game], action, grid)
                if score > best:
                    best, actions[game] = score, action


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
        choose(seen, checked_masks(masks, len(seen), ACTIONS), np.empty(CELLS, np.int8), actions)
        return actions
