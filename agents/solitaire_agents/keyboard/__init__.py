"""A person at the keyboard: typed moves, playing a game, and stepping through a record."""
