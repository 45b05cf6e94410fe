"""What the planner's and the solver's best-first searches share."""
