"""The value network as play uses it: its inputs, its inference and its weights."""
