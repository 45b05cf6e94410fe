"""A chi-square test of card by place."""

from collections import Counter

import numpy as np
from scipy import stats


def assert_uniform_by_place(draws, pack):
    """Each draw lists the cards at the same places of a shuffled pack: all its places or some."""
    copies, size, places = Counter(pack), len(pack), len(draws[0])
    expected = len(draws) * np.array(list(copies.values())) / size
    by_place = [Counter(cards) for cards in zip(*draws, strict=True)]
    assert all(set(counts) <= set(copies) for counts in by_place)
    excess = np.array([[counts[card] for card in copies] for counts in by_place]) - expected
    # Places share one pack, so their counts are not independent. Their differences from the
    # mean place are, and so is that mean, each with its own finite-pack correction.
    mean = excess.mean(axis=0)
    between = ((excess - mean) ** 2 / expected).sum() * (size - 1) / size
    assert 0.001 < stats.chi2.sf(between, (places - 1) * (len(copies) - 1)) < 0.999
    if places < size:
        overall = places * (mean**2 / expected).sum() * (size - 1) / (size - places)
        assert stats.chi2.sf(overall, len(copies) - 1) > 0.001
