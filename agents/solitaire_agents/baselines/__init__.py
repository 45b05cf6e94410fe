"""The random agent, and what the games' own agents share."""
