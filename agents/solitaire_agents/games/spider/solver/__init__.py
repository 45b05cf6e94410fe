"""A solver for Spider with every card known."""
