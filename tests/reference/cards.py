"""Card names, and the cards of each environment."""

RANKS = "A23456789TJQK"
SUITS = "SHDC"


def rank(card):
    """1 for an ace up to 13 for a king."""
    return RANKS.index(card[0]) + 1


def suit(card):
    return card[1]


def full_suits(suits):
    return [r + s for s in suits for r in RANKS]


PACKS = {
    "Spider-1Suit-v0": full_suits("S" * 8),
    "Spider-2Suit-v0": full_suits("SH" * 4),
    "Spider-4Suit-v0": full_suits("SHDC" * 2),
    "PokerSlide-v0": full_suits("SHDC"),
}
