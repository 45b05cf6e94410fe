"""How the project uses numba: `kernel` marks compiled code, and `entry` lets Python call it."""

import functools
import secrets
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.bytecode import FunctionIdentity
from numba.core.errors import NumbaError
from numba.extending import register_jitable

from solitaire_envs.jit.cache_key import KERNELS, cache_key

Function = TypeVar("Function", bound=Callable[..., Any])

# numba tells compiled functions and record types apart by counters that restart in each process.
# Two processes could then cache different code under one symbol, and a third run the wrong one.
FunctionIdentity._unique_ids = iter(functools.partial(secrets.randbits, 63), None)

# Kernels allocate nothing, so they can do without reference counts, which cost more than the rules.
OPTIONS = {"no_cfunc_wrapper": True, "_nrt": False, "error_model": "numpy"}
NOTICE = "solitaire: compiling, which takes up to a minute the first time"

# numba compiles a kernel again for each integer type and each constant that it is called with.
as_int: Any = np.int64
# A small index, unsigned, which spares numba's test for a negative one.
as_index: Any = np.uint8


def kernel(function: Function) -> Function:
    """Make a function callable from compiled code. It may neither allocate nor check bounds."""
    register_jitable(**OPTIONS)(function)
    KERNELS.add(function)
    return function


def inlined_kernel(function: Function) -> Function:
    """A kernel that is always inlined: for a small one in an inner loop."""
    register_jitable(forceinline=True, **OPTIONS)(function)
    KERNELS.add(function)
    return function


def entry(function: Function) -> Function:
    """Compile a function for Python to call: on first use, without the GIL, cached on disk."""
    if numba.config.DISABLE_JIT:
        raise RuntimeError("the games run only as compiled code; unset NUMBA_DISABLE_JIT")
    return cast(Function, Entry(function))


class Entry:
    """A compiled function whose cache, if damaged or not writable, costs only a compile."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @functools.cached_property
    def dispatcher(self) -> Any:
        """numba's callable. Made on first use, when all that the function calls is defined."""
        # numba names a cache file after the function, and watches only that function's own file.
        # With a digest of its callees in the name, an edited rule can never run stale.
        key = cache_key(self._function, OPTIONS, numba.config.BOUNDSCHECK)
        self._function.__qualname__ = f"{self._function.__name__}_{key}"
        try:
            return self._compile(cache=True)
        except RuntimeError:  # No folder is writable.
            return self._compile(cache=False)

    def __call__(self, *arguments: Any) -> Any:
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

    def _compile(self, cache: bool) -> Any:
        dispatcher = numba.njit(nogil=True, cache=cache, **OPTIONS)(self._function)
        _CompileNotice.dispatchers.add(dispatcher)
        return dispatcher

    def _replace_cache(self, signature: tuple[Any, ...]) -> None:
        try:
            self.dispatcher.recompile()  # Empties the cache.
            self.dispatcher.compile(signature)
        except OSError:
            if signature not in self.dispatcher.signatures:
                self.dispatcher = self._compile(cache=False)


class _CompileNotice(event.Listener):
    """Tells a person at a terminal, once, why nothing happens."""

    dispatchers: set[Any] = set()  # noqa: RUF012
    given = shown = False

    def on_start(self, started: Any) -> None:
        if not self.given and started.data["dispatcher"] in self.dispatchers:
            self.given = True
            if sys.stderr is not None and sys.stderr.isatty():
                print(NOTICE, file=sys.stderr, flush=True)
                _CompileNotice.shown = True

    def on_end(self, ended: Any) -> None:
        """The notice stays."""


def notice_shown() -> bool:
    """Whether `NOTICE` has taken a line of the terminal, which a board must then draw over."""
    return _CompileNotice.shown


event.register("numba:compile", _CompileNotice())
