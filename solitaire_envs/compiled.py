"""How the project uses numba."""

import contextlib
import functools
import hashlib
import inspect
import secrets
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.bytecode import FunctionIdentity
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

from solitaire_envs.linking import EntryCompiler, KernelCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

PACKAGE = Path(__file__).parent

# numba tells compiled functions and record types apart by counters that restart in each process.
# Two processes could then cache different code under one symbol, and a third run the wrong one.
FunctionIdentity._unique_ids = iter(functools.partial(secrets.randbits, 63), None)

# Kernels allocate nothing, so they can do without reference counts, which cost more than the rules.
OPTIONS = {"no_cfunc_wrapper": True, "_nrt": False, "error_model": "numpy"}

# numba compiles a kernel again for each integer type and each constant that it is called with.
as_int: Any = np.int64
# A small index, unsigned, which spares numba's test for a negative one.
as_index: Any = np.uint8


def kernel(function: Function) -> Function:
    """Make a function callable from compiled code. It may neither allocate nor check bounds."""
    # The built-in games compile faster without numba's rewrites, which `raise` and indexing a
    # mixed tuple need.
    built_in = function.__module__.startswith(f"{__package__}.")
    register_jitable(pipeline_class=KernelCompiler, no_rewrites=built_in, **OPTIONS)(function)
    return function


def entry(function: Function, closed_over: Sequence[Callable[..., Any]] = ()) -> Function:
    """Compile a function for Python to call: on first use, without the GIL, cached on disk.

    A closure must name the kernels that it has `closed_over`.
    """
    if numba.config.DISABLE_JIT:
        raise RuntimeError("the games run only as compiled code; unset NUMBA_DISABLE_JIT")
    parts: list[Callable[..., Any]] = [function, *closed_over]
    folders = {PACKAGE, *(Path(inspect.getfile(part)).parent for part in parts)}
    variant = [f"{part.__module__}.{part.__qualname__}" for part in closed_over]
    # numba names a cache file after the function and watches only that function's own file.
    # With a digest of its callees in the name, an edited rule can never run stale.
    key = [*variant, str(numba.config.BOUNDSCHECK), *sorted(map(_digest, folders))]
    function.__qualname__ += "_" + hashlib.sha256(" ".join(key).encode()).hexdigest()[:16]
    compiled = numba.njit(pipeline_class=EntryCompiler, nogil=True, **OPTIONS)(function)
    built_in = all(folder.is_relative_to(PACKAGE) for folder in folders)
    with contextlib.suppress(RuntimeError):  # With no writable folder, each process compiles.
        compiled._cache = (_BuiltInCache if built_in else FunctionCache)(function)
    return compiled


class _BuiltInCache(FunctionCache):
    """Loads code without first importing all of numba's library, which takes half of a start.

    The built-in games call none of it. Other kernels might, and would crash.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


@functools.cache
def _digest(folder: Path) -> str:
    sources = (path.read_bytes() for path in sorted(folder.rglob("*.py")))
    return hashlib.sha256(b"".join(text for text in sources if b"@kernel" in text)).hexdigest()
