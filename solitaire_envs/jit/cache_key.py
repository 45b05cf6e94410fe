"""A digest of everything that numba compiles into a function: its callees and their constants."""

import hashlib
import inspect
import numbers
from collections.abc import Callable, Iterator
from types import CodeType, ModuleType
from typing import Any

import numpy as np

KERNELS: set[Callable[..., Any]] = set()

_CONSTANTS = (numbers.Number, str, bytes, type, np.generic, np.dtype)


def cache_key(function: Callable[..., Any], *settings: Any) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    for part in _function_parts(function, {function}):
        digest.update(part if isinstance(part, bytes) else repr(part).encode())
    return digest.hexdigest()[:16]


def _function_parts(function: Any, visited: set[Any]) -> Iterator[Any]:
    names: list[str] = []
    for code in _code_objects(function.__code__):
        names += code.co_names
        yield code.co_code
        yield code.co_names, [each for each in code.co_consts if not isinstance(each, CodeType)]
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    used += [cell.cell_contents for cell in function.__closure__ or ()]
    yield from _value_parts((*used, *(function.__defaults__ or ())), names, visited)


def _code_objects(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_objects(constant)


def _value_parts(value: Any, names: list[str], visited: set[Any]) -> Iterator[Any]:
    """`names` are the globals and attributes that the function which uses the value reads."""
    if isinstance(value, np.ndarray):
        yield from (value.dtype, value.shape, value.tobytes())
    elif isinstance(value, tuple):
        for item in value:
            yield from _value_parts(item, names, visited)
    elif isinstance(value, ModuleType):
        for name in names:
            if name in vars(value) and (value, name) not in visited:
                visited.add((value, name))
                yield from _value_parts(vars(value)[name], names, visited)
    elif callable(value) and inspect.isfunction(function := inspect.unwrap(value)):
        yield function.__module__, function.__name__
        # numba's own `njit` functions and intrinsics wrap the function that they were made of.
        is_compiled = function in KERNELS or type(value).__module__.startswith("numba.")
        if is_compiled and function not in visited:
            visited.add(function)
            yield from _function_parts(function, visited)
    elif isinstance(value, _CONSTANTS):
        yield value
