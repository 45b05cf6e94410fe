"""The board's shape, as the raw network knows it: which pairs of places it reads together.

A term is a list of pairs of places. There is one for each line, and for each push, one for its own
line and one for each line that crosses it. A pair has a role, which says how its places lie in the
term, and a finer one, which adds where along the line. Mirror images share both. Nothing here says
where a card ends up or which one leaves: the network learns how much each role counts.
"""

import itertools
from collections.abc import Hashable, Sequence
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor

from solitaire_envs.poker_slide.actions import ACTIONS, SIZE, TO_RESERVE, push_of
from solitaire_envs.poker_slide.rules import ARROW_CELLS, ARROW_LINES, LINE_CELLS, LINES

HAND = SIZE * SIZE  # Places are the grid's cells, then the hand and the reserves.
ALONG = list(itertools.combinations(range(SIZE), 2))
MAX_PAIRS = len(ALONG) + 2 * SIZE


class Pair(NamedTuple):
    places: tuple[int, int]
    role: Hashable
    where: Hashable = None


PADDING = Pair((0, 0), "padding")
Term = tuple[Pair, ...]
Thing = TypeVar("Thing")


class Terms(NamedTuple):
    """The first `LINES` terms are the lines'. Role 0 is padding."""

    places: Tensor  # (terms, MAX_PAIRS, 2)
    roles: Tensor  # (terms, MAX_PAIRS)
    fine_roles: Tensor  # (terms, MAX_PAIRS)
    touched: Tensor  # (ACTIONS, 1 + SIZE): the terms of each action.
    untouched: Tensor  # (ACTIONS, LINES): 1 for each line that the action does not touch.


def terms() -> Terms:
    lines = [_line(cells) for cells in LINE_CELLS.tolist()]
    touched = [_touched_by(*push_of(action)) for action in range(TO_RESERVE)] + [[()] * (1 + SIZE)]
    numbers = _numbered([*lines, *itertools.chain(*touched)])
    table = [[*term, *[PADDING] * (MAX_PAIRS - len(term))] for term in numbers]
    pairs = [PADDING, *itertools.chain(*table)]
    roles = _numbered([pair.role for pair in pairs])
    fine_roles = _numbered([pair[1:] for pair in pairs])
    untouched = torch.ones(ACTIONS, LINES)
    for action in range(TO_RESERVE):
        untouched[action, ARROW_LINES[push_of(action)[1]].tolist()] = 0
    return Terms(
        torch.tensor([[sorted(pair.places) for pair in term] for term in table]),
        torch.tensor([[roles[pair.role] for pair in term] for term in table]),
        torch.tensor([[fine_roles[pair[1:]] for pair in term] for term in table]),
        torch.tensor([[numbers[term] for term in action] for action in touched]),
        untouched,
    )


def _line(cells: list[int]) -> Term:
    return tuple(Pair((cells[i], cells[k]), "line", _either_way([i, k])) for i, k in ALONG)


def _touched_by(source: int, arrow: int) -> list[Term]:
    row = [HAND + source, *ARROW_CELLS[arrow].tolist()]
    own = itertools.combinations(range(len(row)), 2)
    crossing = (_crossing(cells, row) for cells in LINE_CELLS[ARROW_LINES[arrow, 1:]].tolist())
    return [tuple(Pair((row[i], row[k]), ("own", i, k)) for i, k in own), *crossing]


def _crossing(cells: list[int], row: list[int]) -> Term:
    """A line's own pairs, and its cells with the places on both sides of where `row` crosses it."""
    (shared,) = set(cells) & set(row)
    at, step = cells.index(shared), row.index(shared)
    within = [
        Pair((cells[i], cells[k]), ("crossed", at in (i, k)), _either_way([i, k], at))
        for i, k in ALONG
    ]
    beside = [
        Pair((row[step + side], cell), ("beside", side, i == at), _either_way([i], at))
        for side in (-1, 1)
        if step + side < len(row)
        for i, cell in enumerate(cells)
    ]
    return (*within, *beside)


def _either_way(cells: list[int], *crossing: int) -> tuple[int, ...]:
    """The same for positions along a line and for their mirror image."""
    mirrored = [SIZE - 1 - i for i in (*reversed(cells), *crossing)]
    return min((*cells, *crossing), tuple(mirrored))


def _numbered(things: Sequence[Thing]) -> dict[Thing, int]:
    return {thing: number for number, thing in enumerate(dict.fromkeys(things))}
