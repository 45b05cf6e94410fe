"""Values and advice for any Poker Slide position."""
