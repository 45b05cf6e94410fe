"""Checks on what users pass, with errors that name the argument."""

import contextlib
import math
import numbers
import operator
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_envs.errors import InputError

LAST_DEAL = 2**63 - 1
TEST_DEALS = 1_000_000  # They are the numbers below this.
# Each is (first, count).
DEAL_SETS = {
    "train": (2**32, 2**63 - 2**32),
    "validation": (1_000_000, 1_000_000),
    "test": (0, TEST_DEALS),
}


def one_of(name: str, value: Any, choices: Iterable[Any]) -> Any:
    allowed = list(choices)
    if not (value is None or isinstance(value, str)) or value not in allowed:
        raise InputError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")
    return value


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def finite_number(name: str, value: Any) -> float:
    with contextlib.suppress(OverflowError):  # A whole number too large for a float.
        if isinstance(value, numbers.Real) and not isinstance(value, bool) and math.isfinite(value):
            return float(value)
    raise InputError(f"{name} must be a finite number, not {value!r}")


def positive_number(name: str, value: Any, high: int) -> float:
    if not 0 < finite_number(name, value) <= high:
        raise InputError(f"{name} must be above 0 and at most {high:,}, not {value!r}")
    return float(value)


def whole_number(name: str, value: Any, low: int, high: int | None = None) -> int:
    try:
        number = None if isinstance(value, bool | np.bool_) else operator.index(value)
    except TypeError:
        number = None
    if number is None or number < low or (high is not None and number > high):
        limits = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
        raise InputError(f"{name} must be a whole number {limits}, not {value!r}")
    return number


def as_array(name: str, value: Any) -> NDArray[Any]:
    try:
        return np.asarray(value)
    except ValueError:
        raise InputError(f"{name} must have the shape of an array, but its rows differ") from None


def one_per_game(name: str, value: Any, games: int) -> NDArray[Any]:
    """An array of one whole number for each game."""
    values = as_array(name, value)
    if values.shape != (games,):
        raise InputError(f"{name} must have shape ({games},), not {values.shape}")
    if games and values.dtype.kind not in "iu":
        raise InputError(f"{name} must be whole numbers, not {values.dtype}")
    return values


def whole_numbers(name: str, values: Any, dtype: Any) -> NDArray[Any]:
    """A list or array of numbers from 0 to the most that `dtype` holds."""
    high = int(np.iinfo(dtype).max)
    if isinstance(values, list | tuple | range):  # NumPy makes floats of mixed large numbers.
        return np.array([whole_number(f"each of {name}", each, 0, high) for each in values], dtype)
    array = as_array(name, values)
    if array.ndim != 1:
        raise InputError(f"{name} must be a list or an array of one axis, not {values!r:.60}")
    for extreme in (array.min(), array.max()) if array.dtype.kind in "iu" and array.size else array:
        whole_number(f"each of {name}", extreme, 0, high)
    return array.astype(dtype)


def deal_numbers(name: str, values: Any) -> NDArray[np.int64]:
    return whole_numbers(name, values, np.int64)


def warn_of_test_deals(what: str) -> None:
    """Test deals are the lowest numbers, which are those that a user thinks of first."""
    warnings.warn(
        f"{what} draws test deals, the numbers below {TEST_DEALS:,}, so an agent "
        "trained on them has seen its test. Training deals start at 2**32; "
        "to evaluate, use deals='test' or the reset option 'deal'",
        stacklevel=2,
    )


def deal_number(value: Any) -> int:
    return whole_number("deal", value, 0, LAST_DEAL)


def deal_range(deals: Any) -> tuple[int, int]:
    """The first number and the count of the deals that the `deals` argument stands for."""
    if isinstance(deals, str) and deals in DEAL_SETS:
        return DEAL_SETS[deals]
    if not isinstance(deals, tuple | list) or len(deals) != 2:
        sets = ", ".join(map(repr, DEAL_SETS))
        raise InputError(f"deals must be one of {sets} or (first, count), not {deals!r}")
    first = whole_number("the first of deals", deals[0], 0, LAST_DEAL)
    count = whole_number("the count of deals", deals[1], 1, LAST_DEAL + 1 - first)
    if first < TEST_DEALS:
        warn_of_test_deals(f"deals=({first}, {count})")
    return first, count
