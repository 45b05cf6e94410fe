"""The Poker Slide solver: a beam search over a known stock, guided by the planner's value."""
