"""Nodes: episodes as `States` keep them, with the unused room of a game's `Stacks` left out."""

import functools
from typing import Any, NamedTuple

import numpy as np

from solitaire_envs.compiled import copy_part, entry, merged_kernel
from solitaire_envs.game import Array, Stacks, outcome_fields


class Packing(NamedTuple):
    """In bytes. A node has an episode's start, then its stacks end to end, then its rest."""

    start: int
    stacks: int
    stack: int  # The size of one,
    header: int  # and of its part before the cards.
    rest: int
    saved: int


@functools.cache
def packing_of(episode: Any, stacks: Stacks | None) -> Packing:
    if stacks is None:
        return Packing(episode.itemsize, 0, 0, 0, 0, 0)
    start, array = 0, episode
    for name in ("game", *stacks.path):
        array, offset = array.fields[name][:2]
        start += offset
    (count,), stack = array.shape, array.base
    header, rest = stack.fields[stack.names[-1]][1], episode.itemsize - start - array.itemsize
    # Stacks are copied whole, which is faster, so the last one may run on into the rest.
    room = count * header + stacks.cards + max(stack.itemsize - header - rest, 0)
    saved = (array.itemsize - room) // episode.alignment * episode.alignment
    return Packing(start, count, stack.itemsize, header, rest, saved)


@functools.cache
def node_dtype(episode: Any, packing: Packing) -> np.dtype:
    """It names the fields that packing leaves in place: the episode's own, and the outcome."""
    outcome: Any = {name: episode["game"].fields[name] for name, _ in outcome_fields(0)}
    fields = dict(episode.fields) | {"game": (np.dtype(outcome), episode.fields["game"][1])}
    formats, offsets = zip(*fields.values(), strict=True)
    size = episode.itemsize - packing.saved
    return np.dtype(
        {"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size}
    )


@merged_kernel
def pack(packing: tuple[int, ...], episode: Array, node: Array) -> None:
    start, stacks, stack, header, rest, saved = packing
    place, stop = start, start + stacks * stack
    copy_part(episode, 0, node, 0, stop - saved)  # Past the start too, to leave no byte unset.
    for first in range(start, stop, stack or 1):
        copy_part(episode, first, node, place, stack)
        place += header + episode[first]
    copy_part(episode, stop, node, stop - saved, rest)


@merged_kernel
def unpack(packing: tuple[int, ...], node: Array, episode: Array) -> None:
    start, stacks, stack, header, rest, saved = packing
    place, stop = start, start + stacks * stack
    copy_part(node, 0, episode, 0, start)
    for first in range(start, stop, stack or 1):
        copy_part(node, place, episode, first, stack)
        place += header + node[place]
    copy_part(node, stop - saved, episode, stop, rest)


@entry
def pack_all(packing: tuple[int, ...], episodes: Array, nodes: Array) -> None:
    for index in range(len(nodes)):
        pack(packing, episodes[index], nodes[index])


@entry
def unpack_all(packing: tuple[int, ...], nodes: Array, episodes: Array) -> None:
    for index in range(len(nodes)):
        unpack(packing, nodes[index], episodes[index])
