"""Records: the NumPy structured types in which compiled code keeps all of its state."""

import functools
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeVar

import numpy as np


@functools.cache
def record(*fields: tuple[Any, ...]) -> np.dtype:
    """The dtype of a record with these `(name, type[, shape])` fields.

    Equal ones are one object, or numba would compare them field by field on every call.
    """
    return np.dtype(list(fields), align=True)


class Record:
    """A record's one definition: its name, for signatures, and its fields, for `dtype`.

        class Column(Record):
            height: int = field(np.int8)
            cards: Array = field(np.int8, 83)

    It has no instances. The values are the elements of `Column.zeros()`, whose fields compiled
    code reads as `column.height`, and Python as `column["height"]`.
    """

    fields: ClassVar[dict[str, np.dtype]] = {}
    dtype: ClassVar[np.dtype]

    def __init_subclass__(cls) -> None:
        own = {name: each for name, each in vars(cls).items() if isinstance(each, np.dtype)}
        cls.fields = cls.fields | own  # A subclass adds its fields after its parent's.
        cls.dtype = cls.dtype_with()

    @classmethod
    def dtype_with(cls, **fields: np.dtype) -> np.dtype:
        """The dtype with these in place of the fields that `varies` left open."""
        return record(*(cls.fields | fields).items())

    @classmethod
    def zeros(cls, count: int = 1) -> Any:
        """An array of them. Python hands compiled code an array of one: a bare record is slow."""
        return np.zeros(count, cls.dtype)

    if TYPE_CHECKING:

        def __getitem__(self, name: str) -> Any: ...
        def __setitem__(self, name: str, value: Any) -> None: ...
        def copy(self) -> Any: ...


def field(kind: Any, *shape: int) -> Any:
    """A field of a `Record`: a NumPy type or another record, or an array of them of that shape."""
    is_record = isinstance(kind, type) and issubclass(kind, Record)
    return np.dtype((kind.dtype if is_record else kind, shape))


def varies() -> Any:
    """A field whose type or shape depends on the game, and is given to `Record.dtype_with`."""
    return np.dtype([])


Element = TypeVar("Element", bound=Record)


class Records(Protocol[Element]):
    """For annotations: a NumPy array of one axis, such as `Records[Column]`."""

    def __getitem__(self, index: Any, /) -> Element: ...
    def __setitem__(self, index: Any, value: Element, /) -> None: ...
    def __len__(self) -> int: ...
