"""Machine operations for kernels, which numba lacks or makes slow: `memcpy`, `memset` and such."""

from typing import Any

from numba import config, types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from solitaire_envs.compiled import kernel


def _is_bytes(array: Any) -> bool:
    return isinstance(array, types.Array) and array.layout == "C" and array.dtype.bitwidth == 8


@intrinsic
def _copy(typing: Any, source: Any, target: Any) -> Any:
    """`copy(source, target)`: all of one array of bytes to the start of another."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        old, new = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, values, strict=True)
        )
        if config.BOUNDSCHECK:
            last = builder.sub(old.nitems, old.nitems.type(1))
            cgutils.do_boundscheck(context, builder, last, new.nitems)
        cgutils.raw_memcpy(builder, new.data, old.data, old.nitems, 1)

    return (
        (types.void(source, target), generate) if _is_bytes(source) and _is_bytes(target) else None
    )


@intrinsic
def _fill(typing: Any, target: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        array = context.make_array(signature.args[0])(context, builder, values[0])
        cgutils.memset(builder, array.data, array.nitems, values[1])

    return (types.void(target, types.int8), generate) if _is_bytes(target) else None


@intrinsic
def _as_record(typing: Any, values: Any, layout: Any) -> Any:
    """`as_record(values, layout)`: an array of bytes as one record of that dtype."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        if config.BOUNDSCHECK:
            last = array.nitems.type(layout.dtype.size - 1)
            cgutils.do_boundscheck(context, builder, last, array.nitems)
        return builder.bitcast(array.data, context.get_value_type(layout.dtype))

    return (layout.dtype(values, layout), generate) if _is_bytes(values) else None


@intrinsic
def _fetch_add(typing: Any, counters: Any, amount: Any) -> Any:
    """`fetch_add(counters, amount)`: add to the first counter atomically, and give what it was."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, values[0])
        return builder.atomic_rmw("add", array.data, values[1], "monotonic")

    return counters.dtype(counters, counters.dtype), generate


@kernel
def lowest_bit(bits: int) -> int:
    return trailing_zeros(bits)


# Kernels call these without the first argument, which is numba's.
copy: Any = _copy
fill: Any = _fill
fetch_add: Any = _fetch_add
as_record: Any = _as_record
