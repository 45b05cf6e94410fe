"""From an env id to its description, and from an agent's name to the agent."""
