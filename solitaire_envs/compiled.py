"""What compiled code is written with: `kernel` marks it, and `entry` lets Python call it."""

from solitaire_envs.jit.compiler import (
    as_index,
    as_int,
    entry,
    inlined_kernel,
    kernel,
    merged_kernel,
)
from solitaire_envs.jit.intrinsics import (
    add_floats,
    as_record,
    clear,
    copy,
    copy_part,
    copy_record,
    count_bits,
    fetch_add,
    fill,
    lowest_bit,
    places_up_to,
    prefetch,
)
from solitaire_envs.jit.records import Record, Records, field, record, varies
from solitaire_envs.jit.splitmix import GOLDEN_GAMMA, draw_below, scramble, shuffle, shuffled

__all__ = [
    "GOLDEN_GAMMA",
    "Record",
    "Records",
    "add_floats",
    "as_index",
    "as_int",
    "as_record",
    "clear",
    "copy",
    "copy_part",
    "copy_record",
    "count_bits",
    "draw_below",
    "entry",
    "fetch_add",
    "field",
    "fill",
    "inlined_kernel",
    "kernel",
    "lowest_bit",
    "merged_kernel",
    "places_up_to",
    "prefetch",
    "record",
    "scramble",
    "shuffle",
    "shuffled",
    "varies",
]
