"""What every game shares: the batch, episodes, threads and states. It knows no game."""
