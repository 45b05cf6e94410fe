"""Writing to a terminal, for the command and for the planners' trainers."""
