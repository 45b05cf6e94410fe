"""Sets of cards or of ranks as the bits of an integer, for compiled code."""

import numpy as np

from solitaire_envs.cards import ACE, FIRST_CARD, KING, LAST_CARD, ONE_RANK
from solitaire_envs.compiled import kernel
from solitaire_envs.game import Array

EVERY_CARD = (1 << LAST_CARD + 1) - (1 << FIRST_CARD)
# Shifted left by a suit, the cards of that suit.
SPADES = sum(1 << rank * ONE_RANK for rank in range(ACE, KING + 1))


@kernel
def bit(index: int) -> int:
    return 1 << np.int64(index)  # type: ignore[return-value]


@kernel
def has(bits: int, index: int) -> int:
    return bits >> index & 1


@kernel
def any_legal(mask: Array) -> bool:
    """Whether the game is running. Agents do not judge the observation of one that has ended."""
    legal = 0
    for flag in mask:
        legal |= flag
    return legal != 0
