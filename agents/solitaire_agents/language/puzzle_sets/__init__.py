"""Choosing puzzles, and the frozen test sets."""
