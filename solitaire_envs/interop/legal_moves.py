"""The value of `info["legal_moves"]`."""

from collections.abc import Iterator, Sequence
from typing import Any

SEPARATOR = ", "


class LegalMoves(str):
    """A sequence of typed moves that is stored and printed as one string: `l0, l1, k`.

    Minari needs each `info` value to keep its shape from step to step. A list of moves does not,
    and a string is the one value of varying length that it takes.
    """

    def __iter__(self) -> Iterator[str]:
        return filter(None, str(self).split(SEPARATOR))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getitem__(self, index: Any) -> Any:
        return list(self)[index]

    def __eq__(self, other: object) -> bool:
        return (list(self) if isinstance(other, list) else str(self)) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__
    # By whole moves, where a string would look for parts of them.
    __contains__: Any = Sequence.__contains__
    index: Any = Sequence.index
    count: Any = Sequence.count
