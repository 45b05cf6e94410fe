"""The board on show, and the keyboard."""
