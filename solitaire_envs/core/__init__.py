"""What every game shares: the batch, episodes, deals and argument checks. It knows no game."""
