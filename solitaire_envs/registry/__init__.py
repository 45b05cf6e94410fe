"""From an env id to its game and its notation."""
