"""A planner for Spider that sees no hidden card. `planner.py` has the steps of a decision."""
