"""Reading what people write: cards, decks and the lines of a position."""
