"""Checks on what users pass and have installed. They know no game, and load no compiler."""
