"""The fair Spider planner: a best-first search over the visible cards, and its evaluator."""
