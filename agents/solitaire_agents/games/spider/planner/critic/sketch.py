"""A one-suit line's end as its runs: all that the critic reads, in few enough bytes to store."""

import numpy as np

from solitaire_agents.games.spider.planner.tree import (
    LOG_ODDS_A_MOVE,
    Node,
    Search,
    kind_of,
    pile_at,
)
from solitaire_envs.cards import ACE, KING, rank_of
from solitaire_envs.compiled import kernel
from solitaire_envs.game import Record, record
from solitaire_envs.spider.actions import COLUMNS
from solitaire_envs.spider.column import follows_in_suit
from solitaire_envs.spider.rules import DEALS

Sketch = Record

MOST_RUNS = DEALS + 1  # In a column: at one suit only a deal lays one run on another.

SKETCH = record(
    ("log_odds", np.float32),  # By the evaluator.
    ("kind", np.int8),
    ("deals_left", np.int8),
    ("completed", np.int8),
    ("unseen", np.int8, (KING + 2,)),  # By rank, with none below the ace or above the king.
    ("face_down", np.int8, (COLUMNS,)),
    ("turning", np.int8, (COLUMNS,)),
    ("runs", np.int8, (COLUMNS,)),
    # Each run's highest and lowest rank, by column and depth. The run at the open end comes first.
    ("heads", np.int8, (COLUMNS, MOST_RUNS)),
    ("ends", np.int8, (COLUMNS, MOST_RUNS)),
)


@kernel
def sketch_node(sketch: Sketch, search: Search, node: Node) -> None:
    sketch.log_odds, sketch.kind = node.log_odds + LOG_ODDS_A_MOVE * node.depth, kind_of(node)
    sketch.deals_left, sketch.completed = search.root.deals_left, node.completed
    for rank in range(ACE, KING + 1):
        sketch.unseen[rank] = search.root.unseen[4 * (rank - ACE)]
    for index in range(COLUMNS):
        pile = pile_at(search, node, index)
        cards, face_down = pile.column.cards, pile.column.face_down
        place, depth = pile.column.height - 1, 0
        while place >= face_down and depth < MOST_RUNS and not pile.turning:
            sketch.ends[index, depth] = rank_of(cards[place])
            while place > face_down and follows_in_suit(cards[place], cards[place - 1]):
                place -= 1
            sketch.heads[index, depth] = rank_of(cards[place])
            place, depth = place - 1, depth + 1
        sketch.face_down[index], sketch.turning[index] = face_down, pile.turning
        sketch.runs[index] = depth
