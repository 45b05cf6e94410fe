"""Saving a user's work when the terminal is closed or the process is told to end."""

import signal
import sys
from collections.abc import Callable

# These end a process at once, with no exception. Windows has no SIGHUP.
ENDING_SIGNALS = [each for each in signal.Signals if each.name in ("SIGHUP", "SIGTERM")]
SIGNALS = [signal.SIGINT, *ENDING_SIGNALS]


def run_then_save(run: Callable[[], None], save: Callable[[], None]) -> None:
    """Call `save` however `run` ends, and let no further signal or Ctrl-C cut that short."""
    handlers = {number: signal.getsignal(number) for number in SIGNALS}
    try:
        try:
            for number in ENDING_SIGNALS:
                signal.signal(number, _exit)
            run()
        finally:  # Not beside `save`, which a signal at this moment would then skip.
            _ignore_signals()
    finally:
        try:
            save()
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)


def _exit(number: int, _: object) -> None:
    _ignore_signals()
    sys.exit(128 + number)


def _ignore_signals() -> None:
    for number in SIGNALS:
        signal.signal(number, signal.SIG_IGN)
