"""Values and advice for any Spider position, from the planner without its memory."""
