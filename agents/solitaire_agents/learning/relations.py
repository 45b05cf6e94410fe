"""How a raw network reads cards: two at a time, so that the names of the suits do not matter."""

import torch
from torch import Tensor

from solitaire_envs.cards import FACE_DOWN, FIRST_CARD, KING, LAST_CARD, ONE_RANK

CODES = LAST_CARD + 1
DIFFERENCES = 2 * KING - 1
RELATIONS = 2 * DIFFERENCES + 2


def relation_table() -> Tensor:
    """For each two card codes, a number below `RELATIONS` for a network to learn the meaning of.

    It tells the difference of their ranks and whether their suits are equal, or else that one of
    them is face down or is no card.
    """
    first, second = torch.meshgrid(torch.arange(CODES), torch.arange(CODES), indexing="ij")
    difference = first // ONE_RANK - second // ONE_RANK + KING - 1
    relations = 2 * difference + (first % ONE_RANK == second % ONE_RANK)
    lowest = first.minimum(second)
    relations[lowest < FIRST_CARD] = RELATIONS - 1
    relations[lowest == FACE_DOWN] = RELATIONS - 2
    return relations


def look_up(table: Tensor, index: Tensor) -> Tensor:
    """`table[:, index]`, with a gradient that is several times faster on a CPU."""
    return table.gather(1, index.flatten().expand(len(table), -1)).view(len(table), *index.shape)
