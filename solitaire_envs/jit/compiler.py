"""How the project uses numba: `kernel` marks compiled code, and `entry` lets Python call it."""

import contextlib
import functools
import gc
import logging
import secrets
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.errors import NumbaError
from numba.extending import overload

from solitaire_envs.jit.cache_key import cache_key

Function = TypeVar("Function", bound=Callable[..., Any])

# numba tells compiled functions and record types apart by counters that restart in each process.
# Two processes could then cache different code under one symbol, and a third run the wrong one.
# A symbol begins with the function's name, so each process compiles under names of its own.
PROCESS_TAG = secrets.token_hex(8)

# Kernels allocate nothing, so they can do without reference counts, which cost more than the rules.
OPTIONS = {"no_cfunc_wrapper": True, "_nrt": False, "error_model": "numpy"}
NOTICE = "solitaire: compiling, which takes up to a minute the first time"
LOGGER = logging.getLogger("solitaire_envs")
MAX_WAIT = 600  # Seconds, for another process's compile.

# numba compiles a kernel again for each integer type and each constant that it is called with.
as_int: Any = np.int64
# A small index, unsigned, which spares numba's test for a negative one.
as_index: Any = np.uint8


def kernel(function: Function) -> Function:
    """Make a function callable from compiled code. It may neither allocate nor check bounds."""
    return _register(function, OPTIONS | {"forceinline": False})  # Or a caller's is inherited.


def inlined_kernel(function: Function) -> Function:
    """A kernel that is always inlined: for a small one in an inner loop."""
    return _register(function, OPTIONS | {"forceinline": True})


def merged_kernel(function: Function) -> Function:
    """A kernel that is compiled as a part of its caller: for a large one that is called once.

    numba optimises a kernel again within each caller up the chain, and this spares one pass.
    """
    return numba.njit(inline="always", **OPTIONS)(_tagged(function))


def _register(function: Function, options: dict[str, Any]) -> Function:
    tagged = _tagged(function)
    overload(function, jit_options=options, strict=False)(lambda *_, **__: tagged)
    return function


def _tagged(function: Any) -> FunctionType:
    """A copy gets the tag, since numba's cache pickles the kernels in a closure by their names."""
    return _renamed(function, f"{function.__qualname__}_{PROCESS_TAG}")


def _renamed(function: Any, name: str) -> FunctionType:
    parts = function.__globals__, function.__name__, function.__defaults__, function.__closure__
    copy = FunctionType(function.__code__, *parts)
    copy.__qualname__ = name
    return copy


def entry(function: Function) -> Function:
    """Compile a function for Python to call: on first use, without the GIL, cached on disk."""
    if numba.config.DISABLE_JIT:
        raise RuntimeError("the games run only as compiled code; unset NUMBA_DISABLE_JIT")
    return cast(Function, Entry(function))


class Entry:
    """A compiled function whose cache, if damaged or not writable, costs only a compile."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._is_loaded = function, False

    @functools.cached_property
    def dispatcher(self) -> Any:
        """numba's callable. Made on first use, when all that the function calls is defined."""
        key = cache_key(self._function, OPTIONS, numba.config.BOUNDSCHECK)
        try:
            return self._compile(key)
        except RuntimeError:  # No folder is writable.
            return self._compile(None)

    def __call__(self, *arguments: Any) -> Any:
        if self._is_loaded:
            return self._call(*arguments)
        with _alone_unless_cached(self.dispatcher), _without_garbage_collection():
            result = self._call(*arguments)
        self._is_loaded = True
        return result

    def _call(self, *arguments: Any) -> Any:
        try:
            return self.dispatcher(*arguments)
        except NumbaError:
            raise
        except Exception as error:
            signature = tuple(map(numba.typeof, arguments))
            if signature not in self.dispatcher.signatures:
                self._replace_cache(signature)
            elif not isinstance(error, OSError):  # Not a failed save: the function itself raised.
                raise
        return self.dispatcher(*arguments)

    def _compile(self, key: str | None) -> Any:
        # numba watches only the function's own file, but names the cache file after the function.
        # With the key in that name, an edited rule never runs stale.
        function = _renamed(self._function, f"{self._function.__name__}_{key}")
        dispatcher = numba.njit(nogil=True, cache=key is not None, **OPTIONS)(function)
        function.__qualname__ += f"_{PROCESS_TAG}"  # The file has its name; this is for the symbol.
        _CompileNotice.dispatchers.add(dispatcher)
        return dispatcher

    def _replace_cache(self, signature: tuple[Any, ...]) -> None:
        try:
            self.dispatcher.recompile()  # Empties the cache.
            self.dispatcher.compile(signature)
        except OSError:
            if signature not in self.dispatcher.signatures:
                self.dispatcher = self._compile(None)


@contextlib.contextmanager
def _alone_unless_cached(dispatcher: Any) -> Iterator[None]:
    """Of processes that start together, one compiles, and the others wait and load its code."""
    folder, name = dispatcher.stats.cache_path, dispatcher.__qualname__
    with contextlib.ExitStack() as held:
        if folder is not None and not _is_cached(Path(folder), name):
            import filelock  # Slow to import, and needed only to compile.

            with contextlib.suppress(OSError, NotImplementedError):  # The cost is a second compile.
                held.enter_context(filelock.FileLock(Path(folder, f"{name}.lock"), MAX_WAIT))
            if _is_cached(Path(folder), name):
                held.close()
        yield


def _is_cached(folder: Path, name: str) -> bool:
    return any(folder.glob(f"*{name}*.nbc"))


@contextlib.contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """numba makes millions of objects, and searching them for cycles is a tenth of a compile."""
    if was_enabled := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class _CompileNotice(event.Listener):
    """Says once why nothing happens. With logging as it comes, that is on standard error."""

    dispatchers: set[Any] = set()  # noqa: RUF012
    given = False

    def on_start(self, started: Any) -> None:
        if not self.given and started.data["dispatcher"] in self.dispatchers:
            _CompileNotice.given = True
            LOGGER.warning(NOTICE)

    def on_end(self, ended: Any) -> None:
        """The notice stays."""


def notice_shown() -> bool:
    """Whether `NOTICE` has taken a line of the terminal, which a board must then draw over."""
    is_printed = _CompileNotice.given and LOGGER.isEnabledFor(logging.WARNING)
    return is_printed and sys.stderr is not None and sys.stderr.isatty()


event.register("numba:compile", _CompileNotice())
