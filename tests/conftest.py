import os

import pytest
from hypothesis import settings

# The tests' arrays are tiny: more threads only burn time, and do not survive a fork.
os.environ.setdefault("OMP_NUM_THREADS", "1")

pytest.register_assert_rewrite("harness")

# No deadline, since the first example may compile a game.
settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=20)
settings.load_profile("seeded")
