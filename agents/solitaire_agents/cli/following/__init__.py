"""`solitaire follow`: a game whose hidden cards only the player can turn up."""
