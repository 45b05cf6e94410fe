"""What a game says about its puzzles."""

import math
from typing import NamedTuple


class PuzzleRules(NamedTuple):
    """Values and stages are those of the game's `Analyst`.

    Attributes:
        efforts: of the analyses that a position must pass. The first also serves for estimates and
            play. The last gives the values, and the last two must find the same best moves.
        min_lead: by how much the best moves must beat all others, in each analysis.
        player: the agent whose games give the positions: `"planner"` or `"greedy"`.
        in_doubt: only positions whose estimate is in this range are tried,
        max_moves: and only those with no more legal moves than this,
        skipped_stages: and none of these stages.
    """

    efforts: tuple[float, ...]
    min_lead: float
    player: str = "planner"
    in_doubt: tuple[float, float] = (-math.inf, math.inf)
    max_moves: float = math.inf
    skipped_stages: tuple[int, ...] = ()
