"""What an agent is, and what it may see."""
