"""The name under which compiled code is cached: a digest of all that went into it.

That is the source of every module that the code can call; the values that numba freezes into it,
which may come from an argument or a data file and so stand in no source; and the functions as they
were loaded, since a file may have been replaced since.
"""

import ast
import functools
import hashlib
import importlib.util
import inspect
import sys
import sysconfig
import time
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, EnumMeta
from numbers import Number
from pathlib import Path
from types import BuiltinFunctionType, CodeType, ModuleType
from typing import Any

import numpy as np

_CONSTANTS = (Number, Enum, str, bytes, type, BuiltinFunctionType, np.generic, np.dtype, np.ufunc)
_INSTALLED = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
# numba tells its own versions apart, and brings its own code for NumPy and the standard library.
_BUILT_IN = {"numba", "llvmlite", "numpy", *sys.stdlib_module_names}
_STARTED = time.time()


def cache_key(function: Callable[..., Any], *settings: Any) -> str | None:
    """None if the sources cannot vouch for the code, which must then not be cached.

    That is so for code typed at a prompt, and for a file that was edited while Python ran.
    """
    digest, modules = hashlib.sha256(repr(settings).encode()), set()
    for part in _frozen_into((function,), [], set()):
        if isinstance(part, type) or inspect.isfunction(part):
            modules.add(part.__module__)
            part = part.__module__, part.__name__
        digest.update(part if isinstance(part, bytes) else repr(part).encode())
    files = [_file_of(module) for module in sorted(_with_imports(modules))]
    for file in files:
        if file is None or _STARTED < file.stat().st_mtime <= time.time():
            return None
        digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()[:16]


def _frozen_into(values: Iterable[Any], names: list[str], seen: set[Any]) -> Iterator[Any]:
    """The constants and functions reached from these values, by code that reads these names."""
    for value in values:
        if isinstance(value, np.ndarray):
            yield from (value.dtype, value.shape, value.tobytes())
        elif isinstance(value, tuple):
            yield from _frozen_into((type(value), *value), names, seen)
        elif callable(value) and inspect.isfunction(function := inspect.unwrap(value)):
            yield function
            if function not in seen and _package_of(function.__module__) not in _BUILT_IN:
                seen.add(function)
                yield from _frozen_into(*_values_used(function), seen)
        elif isinstance(value, CodeType):
            yield from _frozen_into((value.co_code, value.co_names, value.co_consts), names, seen)
        elif isinstance(value, EnumMeta):
            yield from (value, *value.__members__.items())
        elif isinstance(value, type) and issubclass(value, tuple):
            yield from (value, getattr(value, "_fields", ()))
        elif isinstance(value, ModuleType) and _package_of(value.__name__) not in _BUILT_IN:
            new = [name for name in names if name in vars(value) and (value, name) not in seen]
            seen.update((value, name) for name in new)
            yield from _frozen_into([vars(value)[name] for name in new], names, seen)
        elif isinstance(value, _CONSTANTS):
            yield from (type(value), value)


def _values_used(function: Any) -> tuple[list[Any], list[str]]:
    """Its code, globals, closure and defaults; and the names of its globals and attributes."""
    names = list(_names_in(function.__code__))
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    used += [cell.cell_contents for cell in function.__closure__ or ()]
    return [function.__code__, *used, *(function.__defaults__ or ())], names


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _with_imports(modules: set[str]) -> set[str]:
    """The modules and all that they import, but for libraries in which the code calls nothing."""
    packages = {_package_of(module) for module in modules} - _BUILT_IN
    found = {module for module in modules if _package_of(module) in packages}
    waiting = list(found)
    while waiting:
        for module in _imports_of(waiting.pop()) - found:
            file = _file_of(module)
            if file and (_package_of(module) in packages or not _is_installed(file)):
                found.add(module)
                waiting.append(module)
    return found


@functools.cache
def _imports_of(module: str) -> set[str]:
    if (file := _file_of(module)) is None or file.suffix != ".py":
        return set()
    names = _imported_by(ast.parse(file.read_bytes()))
    package = sys.modules[module].__package__
    return {importlib.util.resolve_name(name, package) for name in names}


def _imported_by(node: ast.AST) -> Iterator[str]:
    """By the statements that run when the module loads. A `from` may name modules too."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield (parent := "." * node.level + (node.module or ""))
        yield from (f"{parent}{'.' if node.module else ''}{alias.name}" for alias in node.names)
    elif isinstance(node, ast.If) and "TYPE_CHECKING" in ast.unparse(node.test):
        return
    elif not isinstance(node, ast.FunctionDef | ast.expr):
        for child in ast.iter_child_nodes(node):
            yield from _imported_by(child)


def _package_of(module: str | None) -> str:
    return (module or "").partition(".")[0]


def _file_of(module: str) -> Path | None:
    file = getattr(sys.modules.get(module), "__file__", None)
    return Path(file) if file and Path(file).is_file() else None


def _is_installed(file: Path) -> bool:
    return any(file.is_relative_to(folder) for folder in _INSTALLED)
