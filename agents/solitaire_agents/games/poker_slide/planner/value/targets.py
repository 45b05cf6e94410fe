"""The big hands that a player builds towards: 13 fours of a kind and 40 straight flushes.

A target's key says where its cards are. It is the sum of `1 << cell` for a card in the grid,
`HELD` for one in hand or in a reserve, `GONE` for one discarded, and nothing for one unseen.
"""

import numpy as np

from solitaire_envs.cards import ACE, CODES, KING, LAST_CARD, RANKS, SUITS, rank_of
from solitaire_envs.compiled import kernel
from solitaire_envs.poker_slide import hands
from solitaire_envs.poker_slide.actions import SIZE
from solitaire_envs.poker_slide.rules import ARROW_CELLS, CELLS

HELD_BIT, GONE_BIT = CELLS, CELLS + 3
HELD, GONE = 1 << HELD_BIT, 1 << GONE_BIT

# A four of a kind that has lost a card lives on as three of a kind.
KINDS = 5
FOUR, THREE, STRAIGHT_FLUSH, ROYAL_FLUSH, DEAD = range(KINDS)
CARDS_NEEDED = np.array([4, 3, SIZE, SIZE])
KIND_POINTS = hands.POINTS[
    [hands.FOUR_OF_A_KIND, hands.THREE_OF_A_KIND, hands.STRAIGHT_FLUSH, hands.ROYAL_FLUSH]
]

_runs = [(RANKS + RANKS[0])[low : low + SIZE] for low in range(len(RANKS) - SIZE + 2)]
TARGET_CARDS = [{CODES[rank + suit] for suit in SUITS} for rank in RANKS] + [
    {CODES[rank + suit] for rank in run} for suit in SUITS for run in _runs
]
TARGETS = len(TARGET_CARDS)
SLOTS = 64  # Arrays over the targets are padded to this, so that loops over them vectorise.


def _kinds(cards: set[int]) -> list[int]:
    if len(cards) < SIZE:
        return [FOUR, THREE] + [DEAD] * (SIZE - 1)
    royal = {ACE, KING} <= set(map(rank_of, cards))
    return [ROYAL_FLUSH if royal else STRAIGHT_FLUSH] + [DEAD] * SIZE


KIND_BY_LOSSES = np.array([_kinds(cards) for cards in TARGET_CARDS], np.uint8)

# Each card's targets, filled up with the first spare slot.
CARD_TARGETS = np.full((LAST_CARD + 1, 1 + SIZE), TARGETS, np.uint8)
for _card in CODES.values():
    _targets = [target for target, cards in enumerate(TARGET_CARDS) if _card in cards]
    CARD_TARGETS[_card, : len(_targets)] = _targets

# All bits set where two targets share no card.
DISJOINT = np.zeros((SLOTS, SLOTS), np.int16)
DISJOINT[:TARGETS, :TARGETS] = [[-a.isdisjoint(b) for b in TARGET_CARDS] for a in TARGET_CARDS]

_bits = 1 << ARROW_CELLS.astype(np.int64)
ENTRY, SLIDING, EXIT = _bits[:, 0].copy(), _bits[:, :-1].sum(axis=1), _bits[:, -1].copy()
# A push moves a cell's bit up by this, less `SIZE`.
SLIDE = SIZE + ARROW_CELLS[:, 1].astype(np.int64) - ARROW_CELLS[:, 0]


@kernel
def kind_of(target: int, key: int) -> int:
    return KIND_BY_LOSSES[target, np.uint8(key >> GONE_BIT)]


@kernel
def held_of(key: int) -> int:
    return (key & GONE - 1) >> HELD_BIT


@kernel
def pushed(key: int, arrow: int) -> int:
    """A key after a push, in which the cell by the arrow is still empty."""
    sliding, dropping = key & SLIDING[arrow], key & EXIT[arrow]
    return key - sliding - dropping + (sliding << SLIDE[arrow] >> SIZE) + GONE * (dropping != 0)
