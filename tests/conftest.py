import io
import os
import signal

import pytest
from hypothesis import settings

# The tests' arrays are tiny: more threads only burn time, and do not survive a fork.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# Tests that a shell starts in the background would pass an ignored Ctrl-C on to their subprocesses.
signal.signal(signal.SIGINT, signal.default_int_handler)

pytest.register_assert_rewrite("harness")

# No deadline, since the first example may compile a game.
settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=20)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in ("NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE", "COLORTERM", "COLUMNS", "LINES"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TERM", "xterm-256color")


@pytest.fixture
def solitaire(capsys, monkeypatch):
    """Run the command with piped input and output: its status, output and errors."""
    from solitaire_agents.cli import main

    def run(*arguments, typed=()):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in typed)))
        return main(list(map(str, arguments))), *capsys.readouterr()

    return run
