"""Numbers for a network's inputs, handed out in blocks."""

import math

import numpy as np


class Numbering:
    def __init__(self) -> None:
        self.count = 0

    def new(self, *shape: int) -> np.ndarray:
        """New numbers, one for each index of `shape`."""
        first, self.count = self.count, self.count + math.prod(shape)
        return np.arange(first, self.count, dtype=np.int16).reshape(shape)
