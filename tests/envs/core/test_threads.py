"""How threads share a step. That they change no result is in `test_same_games.py`."""

import threading

import numpy as np
import pytest

from solitaire_envs.compiled import entry
from solitaire_envs.core.threads import claim, run_shared


@entry
def visit(stretches, thread, visits):
    count = 0
    first, stop = claim(stretches, thread)
    while first < stop:
        for game in range(first, stop):
            visits[game] += 1
        count += stop - first
        first, stop = claim(stretches, thread)
    return count


@pytest.mark.parametrize("threads", [1, 2, 3, 40])
@pytest.mark.parametrize("size", [1, 2, 63, 64, 65, 129, 100_003])
def test_each_game_is_claimed_once(size, threads):
    visits = np.zeros(size + 100, np.int64)
    for _ in range(20):
        assert run_shared(visit, size, threads, (visits,)) == size
    assert (visits[:size] == 20).all()
    assert not visits[size:].any()


def test_the_games_of_a_late_thread_go_to_the_others():
    done, counts = threading.Event(), {}

    def call(stretches, thread):
        assert thread == 0 or done.wait(60)
        counts[thread] = visit(stretches, thread, np.zeros(1000, np.int64))
        done.set()
        return counts[thread]

    assert run_shared(call, 1000, 2, ()) == 1000
    assert counts == {0: 1000, 1: 0}


def test_a_workers_error_reaches_the_caller_and_the_worker_carries_on():
    with pytest.raises(ZeroDivisionError):
        run_shared(lambda stretches, thread: 1 // (1 - thread), 10, 2, ())
    assert run_shared(lambda stretches, thread: thread + 1, 10, 2, ()) == 3


def test_no_game_is_claimed_after_an_interrupt():
    interrupted, done, visits = threading.Event(), threading.Event(), np.zeros(1000, np.int64)

    def call(stretches, thread):
        if thread == 0:
            raise KeyboardInterrupt
        interrupted.wait(60)
        visit(stretches, thread, visits)
        done.set()

    with pytest.raises(KeyboardInterrupt):
        run_shared(call, 1000, 2, ())
    interrupted.set()
    assert done.wait(60)
    assert not visits.any()
