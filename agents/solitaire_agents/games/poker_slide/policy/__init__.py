"""What `PokerSlidePolicy` computes."""
