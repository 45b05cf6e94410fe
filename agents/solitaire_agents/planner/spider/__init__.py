"""The Spider planner: a best-first search, judged by a formula and a network that corrects it."""
