"""Candidates: the different ways in which the best lines can go as far as one new card or a deal.

A line may uncover several cards. A candidate plays only the moves that one of them needs, since
the card may change what is best. The line's other moves are kept for the next search to try first.
"""

import numpy as np

from solitaire_agents.games.spider.planner.leaves import queue_leaves
from solitaire_agents.games.spider.planner.tree import (
    BEFORE_CARD,
    EVERY_COLUMN,
    MAX_DEPTH,
    NO_LEAF,
    Moves,
    Search,
)
from solitaire_agents.games.spider.search.frontier import ROOT, pop, push
from solitaire_envs.compiled import (
    Record,
    Records,
    as_int,
    copy_record,
    field,
    kernel,
    merged_kernel,
)
from solitaire_envs.game import Array
from solitaire_envs.spider.actions import COLUMNS

MAX_CANDIDATES = 64
MAX_MOVES = MAX_DEPTH + 2 * COLUMNS  # With those that fill empty columns before a deal.
LINES_PER_CANDIDATE = 40  # How many lines are read, since most lead to a candidate already met.
# Of one line's cards, the cheapest to uncover comes first.
LOG_ODDS_PER_EARLY_MOVE, MOVES_PER_EMPTY_COLUMN = 0.002, 4


class Candidate(Record):
    key: np.uint64 = field(np.uint64)  # The hash of `piles`.
    log_odds: float = field(np.float32)  # Of its best line's leaf, less what the new card costs.
    first_moves: int = field(np.int16)  # How many of the moves are played before the new card.
    length: int = field(np.int16)  # Of `moves`.
    piles: Array = field(np.uint16, COLUMNS)  # After the first moves.
    moves: Moves = field(np.int8, MAX_MOVES, 3)


class Candidates(Record):
    count: int = field(np.int64)
    # The best first, with room for a new one and a spare.
    all: Records[Candidate] = field(Candidate, MAX_CANDIDATES + 2)
    length: int = field(np.int64)  # Of the line that is being read.
    line: Array = field(np.int32, MAX_MOVES)  # Its nodes, last first,
    is_first: Array = field(np.int8, MAX_MOVES)  # and whether each comes before the new card.


@kernel
def trace_line(candidates: Candidates, search: Search, leaf: int) -> None:
    candidates.length = 0
    while leaf != ROOT:
        candidates.line[candidates.length] = leaf
        leaf = search.nodes[leaf].parent
        candidates.length += 1


@kernel
def consider(
    candidates: Candidates, search: Search, reveal: int, columns: int, log_odds: float, room: int
) -> None:
    """Consider playing first the move `line[reveal]`, and the earlier ones that it depends on.

    Those touch the set of `columns`, which grows as the line is read backwards.
    """
    new, nodes = candidates.all[candidates.count], search.nodes
    for index in range(COLUMNS):
        new.piles[index] = nodes[ROOT].piles[index]
    cost, copied = 0, 0
    for step in range(candidates.length):
        node = nodes[candidates.line[step]]
        parent, touched = nodes[node.parent], 1 << node.source | 1 << node.target
        candidates.is_first[step] = step >= reveal and touched & columns != 0
        if candidates.is_first[step]:
            if step > reveal and node.reveals > parent.reveals:
                return  # Another card would turn up on the way.
            for index in (node.source, node.target):
                if not copied >> index & 1:
                    new.piles[index] = node.piles[index]
            columns |= touched
            copied |= touched
            cost += 1 + MOVES_PER_EMPTY_COLUMN * (parent.empty - node.empty)
    new.log_odds = log_odds - LOG_ODDS_PER_EARLY_MOVE * cost
    new.key = np.uint64(0)
    for number in new.piles:
        new.key += search.piles.all[number].hash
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
    spare = MAX_CANDIDATES + 1
    copy_record(every[place], every[spare])
    while place > 0 and every[place - 1].log_odds < every[spare].log_odds:
        copy_record(every[place - 1], every[place])
        place -= 1
    copy_record(every[spare], every[place])


@kernel
def most_foundations(search: Search) -> int:
    best = ROOT
    for number in range(search.count):
        if search.nodes[number].completed > search.nodes[best].completed:
            best = number
    return best


@merged_kernel
def gather(candidates: Candidates, search: Search, kind: int, room: int) -> int:
    """Up to `room` of them from the best leaves of one kind, and how many there are.

    With `NO_LEAF`, the line that completes most foundations, which wins if any does.
    """
    nodes, candidates.count = search.nodes, 0
    queue_leaves(search, kind)
    if kind == NO_LEAF:
        push(search.queue, as_int(most_foundations(search)), 0.0)
    for _ in range(min(search.queue.size, LINES_PER_CANDIDATE * (room - 1) + 1)):
        leaf = pop(search.queue)
        log_odds = float(nodes[leaf].log_odds)
        if candidates.count == room and log_odds < candidates.all[room - 1].log_odds:
            break
        trace_line(candidates, search, leaf)
        if kind != BEFORE_CARD:
            consider(candidates, search, as_int(0), as_int(EVERY_COLUMN), log_odds, room)
        for step in range(candidates.length):
            node = nodes[candidates.line[step]]
            if node.reveals > nodes[node.parent].reveals:
                consider(candidates, search, step, 1 << node.source, log_odds, room)
    return candidates.count
