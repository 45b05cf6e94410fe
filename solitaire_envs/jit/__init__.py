"""How numba is used: the decorators, the cache and machine operations. It knows no game."""
