"""Machine operations for kernels, which numba lacks or makes slow: `memcpy`, `memset` and such."""

from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic


def _is_bytes(array: Any) -> bool:
    return isinstance(array, types.Array) and array.layout == "C" and array.dtype.bitwidth == 8


def _is_floats(array: Any) -> bool:
    return isinstance(array, types.Array) and array.layout == "C" and array.dtype == types.float32


def _byte_count(builder: Any, array: Any) -> Any:
    return builder.mul(array.nitems, array.itemsize)


@intrinsic
def _copy(typing: Any, source: Any, target: Any) -> Any:
    """`copy(source, target)`: all of an array of bytes to the start of one of bytes or floats."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        old, new = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, values, strict=True)
        )
        if config.BOUNDSCHECK:
            last = builder.sub(old.nitems, old.nitems.type(1))
            cgutils.do_boundscheck(context, builder, last, new.nitems)
        if _is_bytes(target):
            cgutils.raw_memcpy(builder, new.data, old.data, old.nitems, 1)
            return
        with cgutils.for_range(builder, old.nitems) as loop:
            value = builder.load(builder.gep(old.data, [loop.index]))
            value = context.cast(builder, value, source.dtype, target.dtype)
            builder.store(value, builder.gep(new.data, [loop.index]))

    fits = _is_bytes(source) and (_is_bytes(target) or _is_floats(target))
    return (types.void(source, target), generate) if fits else None


@intrinsic
def _copy_part(typing: Any, source: Any, first: Any, target: Any, place: Any, count: Any) -> Any:
    """`copy_part(source, first, target, place, count)`, between arrays of bytes.

    Unlike with slices, a constant count stays constant, and the copy becomes a few moves.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        starts = []
        for argument in (2, 0):
            array = context.make_array(signature.args[argument])(context, builder, values[argument])
            if config.BOUNDSCHECK:
                stop = builder.add(values[argument + 1], values[4])
                cgutils.do_boundscheck(
                    context, builder, stop, builder.add(array.nitems, stop.type(1))
                )
            starts.append(builder.gep(array.data, [values[argument + 1]]))
        cgutils.raw_memcpy(builder, *starts, values[4], 1)

    signature = types.void(source, types.intp, target, types.intp, types.intp)
    return (signature, generate) if _is_bytes(source) and _is_bytes(target) else None


@intrinsic
def _clear(typing: Any, target: Any) -> Any:
    """`clear(target)`: zero an array of bytes or floats."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        array = context.make_array(signature.args[0])(context, builder, values[0])
        cgutils.memset(builder, array.data, _byte_count(builder, array), 0)

    return (types.void(target), generate) if _is_bytes(target) or _is_floats(target) else None


@intrinsic
def _fill(typing: Any, target: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        array = context.make_array(signature.args[0])(context, builder, values[0])
        cgutils.memset(builder, array.data, array.nitems, values[1])

    return (types.void(target, types.int8), generate) if _is_bytes(target) else None


@intrinsic(prefer_literal=True)
def _add_floats(typing: Any, total: Any, part: Any, count: Any) -> Any:
    """`add_floats(total, part, COUNT)`: `total[:COUNT] += part[:COUNT]`, for a constant count.

    A short loop would stay scalar, since the compiler cannot rule out that the arrays overlap.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        arrays = [
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[:2], values, strict=False)
        ]
        if config.BOUNDSCHECK:
            for array in arrays:
                last = array.nitems.type(count.literal_value - 1)
                cgutils.do_boundscheck(context, builder, last, array.nitems)
        done = 0
        while done < count.literal_value:
            # In a loop, LLVM takes a vector apart into scalars unless its length is a power of two.
            length = 2 ** ((count.literal_value - done).bit_length() - 1)
            vector = ir.VectorType(ir.FloatType(), length).as_pointer()
            starts = (builder.gep(array.data, [cgutils.intp_t(done)]) for array in arrays)
            places = [builder.bitcast(start, vector) for start in starts]
            added = builder.fadd(*(builder.load(place, align=4) for place in places))
            builder.store(added, places[0], align=4)
            done += length

    are_floats = _is_floats(total) and _is_floats(part)
    is_constant = isinstance(count, types.IntegerLiteral)
    return (types.void(total, part, count), generate) if are_floats and is_constant else None


@intrinsic
def _as_record(typing: Any, values: Any, layout: Any) -> Any:
    """`as_record(values, layout)`: an array of bytes or floats as one record of that dtype."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        if config.BOUNDSCHECK:
            last = array.nitems.type(layout.dtype.size - 1)
            cgutils.do_boundscheck(context, builder, last, _byte_count(builder, array))
        return builder.bitcast(array.data, context.get_value_type(layout.dtype))

    fits = _is_bytes(values) or _is_floats(values)
    return (layout.dtype(values, layout), generate) if fits else None


@intrinsic
def _fetch_add(typing: Any, counters: Any, amount: Any) -> Any:
    """`fetch_add(counters, amount)`: add to the first counter atomically, and give what it was."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, values[0])
        return builder.atomic_rmw("add", array.data, values[1], "monotonic")

    return counters.dtype(counters, counters.dtype), generate


@intrinsic
def _copy_record(typing: Any, source: Any, target: Any) -> Any:
    """`copy_record(source, target)`: one record over another of its dtype."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        cgutils.raw_memcpy(builder, values[1], values[0], cgutils.intp_t(source.size), 1)

    return (types.void(source, target), generate) if source == target else None


@intrinsic
def _prefetch(typing: Any, record: Any, offset: Any) -> Any:
    """`prefetch(record, offset)`: a hint to cache that byte, harmless past an array's end."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        byte = builder.gep(builder.bitcast(values[0], cgutils.voidptr_t), [values[1]])
        kind = ir.FunctionType(ir.VoidType(), [byte.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_writing_keep_data = [cgutils.int32_t(flag) for flag in (1, 3, 1)]
        builder.call(function, [byte, *for_writing_keep_data])

    return types.void(record, types.intp), generate


@intrinsic
def _lowest_bit(typing: Any, bits: Any) -> Any:
    """`lowest_bit(bits)`: the index of the lowest bit that is set."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.false_bit)

    return types.int64(types.int64), generate


@intrinsic
def _count_bits(typing: Any, bits: Any) -> Any:
    """`count_bits(bits)`: how many bits are set."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.ctpop(values[0])

    return types.int64(types.int64), generate


@intrinsic
def _places_up_to(typing: Any, values: Any, limit: Any) -> Any:
    """`places_up_to(values, limit)`: a bit for each of a record's few bytes that is no higher."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        vector = ir.VectorType(cgutils.int8_t, values.nitems)
        loaded = builder.load(builder.bitcast(array.data, vector.as_pointer()), align=1)
        limits = vector(None)
        for place in range(values.nitems):
            limits = builder.insert_element(limits, arguments[1], cgutils.int32_t(place))
        bits = builder.bitcast(builder.icmp_signed("<=", loaded, limits), ir.IntType(values.nitems))
        return builder.zext(bits, ir.IntType(64))

    fits = isinstance(values, types.NestedArray) and _is_bytes(values) and values.nitems < 64
    return (types.int64(values, types.int8), generate) if fits else None


# Kernels call these without the first argument, which is numba's.
copy: Any = _copy
copy_part: Any = _copy_part
clear: Any = _clear
fill: Any = _fill
copy_record: Any = _copy_record
prefetch: Any = _prefetch
fetch_add: Any = _fetch_add
add_floats: Any = _add_floats
as_record: Any = _as_record
places_up_to: Any = _places_up_to
lowest_bit: Any = _lowest_bit
count_bits: Any = _count_bits
