"""One writer for each file.

The system holds the lock on the file itself, so it covers every link and spelling of the path,
needs no second file, and ends with the process, however that ends. Readers are not held up.
"""

import contextlib
import io
import os
import sys
import weakref
from collections.abc import Iterator
from pathlib import Path

from solitaire_agents.storage.atomic import errors_naming
from solitaire_envs.errors import InputError

_held: weakref.WeakSet[io.BufferedRandom] = weakref.WeakSet()


@contextlib.contextmanager
def open_locked(path: Path, refusal: str) -> Iterator[io.BufferedRandom]:
    """Open or create a file to read and append to. While it has another writer, raise `refusal`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        try:
            with errors_naming(path):
                _lock(file.fileno())
        except (BlockingIOError, PermissionError):
            raise InputError(refusal) from None
        _held.add(file)
        yield file


if sys.platform == "win32":
    import msvcrt

    def _lock(descriptor: int) -> None:
        os.lseek(descriptor, 2**40, os.SEEK_SET)  # Past the end, since no one can read that byte.
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def _close_in_child() -> None:
        """A forked process shares its parent's locks, and would keep them if it outlived it."""
        for file in _held:
            file.raw.close()

    os.register_at_fork(after_in_child=_close_in_child)
