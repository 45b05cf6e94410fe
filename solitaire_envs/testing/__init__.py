"""Checks that a game's author runs on a new game."""
