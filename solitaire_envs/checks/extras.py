"""Optional dependencies."""

import contextlib
from collections.abc import Iterator


class MissingExtraError(ModuleNotFoundError):
    """A feature needs packages that the core install leaves out."""


@contextlib.contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around imports: turn a missing package into advice on how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs {error.name}, which comes with the '{extra}' extra: "
            f'run pip install ".[{extra}]" in a clone of solitaire-envs',
            name=error.name,
        ) from error
