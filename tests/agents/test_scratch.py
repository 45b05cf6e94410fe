import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from solitaire_agents.interface.agent import Scratch


def test_a_second_thread_is_refused_only_while_the_first_is_inside():
    scratch = Scratch(np.zeros, 3)

    def use():
        with scratch as memory:
            return memory

    with ThreadPoolExecutor(1) as other:
        with scratch as mine:
            for _ in range(2):
                with pytest.raises(RuntimeError, match="make one for each thread"):
                    other.submit(use).result()
        assert other.submit(use).result() is mine


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_has_memory_of_its_own(clone):
    scratch = Scratch(np.zeros, 100_000)
    with scratch as memory:
        memory += 1
        assert len(pickle.dumps(scratch)) < 1000
        with clone(scratch) as other:
            assert (other.shape, other.any(), other.flags.writeable) == ((100_000,), False, True)


def test_a_failure_to_make_the_memory_does_not_leave_it_taken():
    scratch = Scratch(np.zeros, -1)
    for _ in range(2):
        with pytest.raises(ValueError, match="negative"), scratch:
            pass
