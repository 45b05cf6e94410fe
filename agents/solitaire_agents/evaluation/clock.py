"""CPU time without compiling, so that reported times do not depend on the compile cache."""

import time

from numba.core import event


class _CompileTimer(event.Listener):
    """Times numba's compiler lock, which it holds while it compiles or loads from its cache."""

    seconds, depth = 0.0, 0

    def on_start(self, started: event.Event) -> None:
        if self.depth == 0:
            self._began = time.process_time()
        self.depth += 1

    def on_end(self, ended: event.Event) -> None:
        self.depth -= 1
        if self.depth == 0:
            self.seconds += time.process_time() - self._began


_compiling = _CompileTimer()
event.register("numba:compiler_lock", _compiling)


def cpu_seconds() -> float:
    return time.process_time() - _compiling.seconds
