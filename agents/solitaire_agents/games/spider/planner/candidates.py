"""The different ways in which a search's best lines can go as far as one new card or a deal."""

import numpy as np

from solitaire_agents.games.spider.planner.tree import (
    BEFORE_CARD,
    EVERY_COLUMN,
    LONGEST_LINE,
    NO_END,
    PRIORITY_STEPS,
    ROOT,
    UNEVALUATED,
    Search,
    dequeue,
    enqueue,
    kind_of,
)
from solitaire_envs.compiled import as_int, entry, kernel
from solitaire_envs.game import Array, Record, record
from solitaire_envs.spider.actions import COLUMNS

Candidate = Record
Candidates = Record

MOST_CANDIDATES = 64
MOST_MOVES = LONGEST_LINE + 2 * COLUMNS
LINES_A_CANDIDATE = 40  # How many lines are read, since most lead to a candidate already met.
# Of one line's cards, the cheapest comes first: its other moves stay open, and may prove wrong.
LOG_ODDS_A_MOVE, MOVES_AN_EMPTY_COLUMN_IS_WORTH = 0.002, 4

CANDIDATE = record(
    ("key", np.uint64),
    ("log_odds", np.float32),  # Of its best line's end, less what the new card costs.
    ("first_moves", np.int16),  # How many of the moves are played before the new card.
    ("length", np.int16),
    ("piles", np.uint16, (COLUMNS,)),  # After those.
    ("moves", np.int8, (MOST_MOVES, 3)),
)
CANDIDATES = record(
    ("count", np.int64),
    ("all", CANDIDATE, (MOST_CANDIDATES + 2,)),  # With room for a new one, and a spare.
    ("length", np.int64),
    ("line", np.int32, (MOST_MOVES,)),  # The nodes of the line that is being read, last first,
    ("is_first", np.int8, (MOST_MOVES,)),  # and whether each comes before the new card.
)


@kernel
def trace_line(candidates: Candidates, search: Search, end: int) -> None:
    candidates.length = 0
    while end != ROOT:
        candidates.line[candidates.length] = end
        end = search.nodes[end].parent
        candidates.length += 1


@kernel
def consider(
    candidates: Candidates, search: Search, last: int, columns: int, log_odds: float, room: int
) -> None:
    """Consider playing first those moves up to `line[last]` on which a set of columns depends."""
    new, nodes = candidates.all[candidates.count], search.nodes
    for index in range(COLUMNS):
        new.piles[index] = nodes[ROOT].piles[index]
    cost, settled = 0, 0
    for step in range(candidates.length):
        node = nodes[candidates.line[step]]
        parent, touched = nodes[node.parent], 1 << node.source | 1 << node.target
        candidates.is_first[step] = step >= last and touched & columns != 0
        if candidates.is_first[step]:
            if step > last and node.turning > parent.turning:
                return  # Another card would turn up on the way.
            for index in (node.source, node.target):
                if not settled >> index & 1:
                    new.piles[index] = node.piles[index]
            columns |= touched
            settled |= touched
            cost += 1 + MOVES_AN_EMPTY_COLUMN_IS_WORTH * (parent.empty - node.empty)
    new.log_odds = log_odds - LOG_ODDS_A_MOVE * cost
    new.key = 0
    for number in new.piles:
        new.key += search.piles.all[number].scrambled
    for place in range(candidates.count):
        if candidates.all[place].key == new.key:
            return
    new.length = 0
    list_moves(candidates, search, new, True)
    new.first_moves = new.length
    list_moves(candidates, search, new, False)
    insert(candidates, room)


@kernel
def list_moves(candidates: Candidates, search: Search, new: Candidate, first: bool) -> None:
    for step in range(candidates.length - 1, -1, -1):
        if candidates.is_first[step] == first:
            node, move = search.nodes[candidates.line[step]], new.moves[new.length]
            move[0], move[1], move[2] = node.source, node.target, node.count
            new.length += 1


@kernel
def insert(candidates: Candidates, room: int) -> None:
    """Move the candidate in the next free place up to where it belongs, best first."""
    place, every = candidates.count, candidates.all
    candidates.count = min(place + 1, room)
    spare = MOST_CANDIDATES + 1
    every[spare] = every[place]
    while place > 0 and every[place - 1].log_odds < every[spare].log_odds:
        every[place] = every[place - 1]
        place -= 1
    every[place] = every[spare]


@kernel
def most_foundations(search: Search) -> int:
    best = ROOT
    for number in range(search.count):
        if search.nodes[number].completed > search.nodes[best].completed:
            best = number
    return best


@kernel
def queue_ends(search: Search, kind: int) -> None:
    """Fill the finished search's queue with its evaluated ends of one kind."""
    search.queued = 0
    for number in range(search.count):
        node = search.nodes[number]
        if kind_of(node) == kind and node.log_odds != UNEVALUATED:
            enqueue(search, number, PRIORITY_STEPS**2 * node.log_odds)


@entry
def gather_candidates(workspaces: Array, kind: int, room: int) -> int:
    """Up to `room` of them from the best ends of one kind, and how many there are.

    With `NO_END`, the line that completes most foundations, which wins if any does.
    """
    candidates, search = workspaces[0].candidates, workspaces[0].search
    nodes, candidates.count = search.nodes, 0
    queue_ends(search, kind)
    if kind == NO_END:
        enqueue(search, as_int(most_foundations(search)), 0.0)
    for _ in range(min(search.queued, LINES_A_CANDIDATE * (room - 1) + 1)):
        end = dequeue(search)
        log_odds = float(nodes[end].log_odds)
        if candidates.count == room and log_odds < candidates.all[room - 1].log_odds:
            break
        trace_line(candidates, search, end)
        if kind != BEFORE_CARD:
            consider(candidates, search, as_int(0), as_int(EVERY_COLUMN), log_odds, room)
        for step in range(candidates.length):
            node = nodes[candidates.line[step]]
            if node.turning > nodes[node.parent].turning:
                consider(candidates, search, step, 1 << node.source, log_odds, room)
    return candidates.count
