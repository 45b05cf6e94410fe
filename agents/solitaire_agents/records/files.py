"""Reading a record as a stream, and adding to one that a kill may have cut short."""

import contextlib
import dataclasses
import io
import itertools
import json
import logging
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from solitaire_agents.records.lines import GameRecord, Header, differences, strict_json
from solitaire_agents.storage.atomic import errors_naming
from solitaire_agents.storage.locks import open_locked
from solitaire_envs.errors import InputError

FilePath = str | os.PathLike[str]
Parsed = TypeVar("Parsed")

MAX_LINE_LENGTH = 10_000_000

_log = logging.getLogger(__name__)


class CutShortError(InputError):
    """The file ends in the middle of a line."""


class _Line(NamedTuple):
    place: str
    text: str

    def parse(self, from_json: Callable[[Any], Parsed]) -> Parsed:
        try:
            return from_json(json.loads(self.text))
        except (json.JSONDecodeError, RecursionError):
            if self.text.startswith("{") and not self.text.endswith(("\n", "\r")):
                raise CutShortError(f"{self.place} is cut short") from None
            raise InputError(
                f"{self.place} is not JSON; a record has one whole JSON object on each line"
            ) from None
        except ValueError as error:
            raise InputError(f"{self.place}: {error}") from None


def _open_text(path: FilePath) -> io.TextIOWrapper:
    """In any of JSON's encodings, since Windows PowerShell saves text as UTF-16."""
    file = Path(path).open("rb")  # noqa: SIM115 (closed with the wrapper)
    return io.TextIOWrapper(file, json.detect_encoding(file.peek()), newline="")


def _lines(path: FilePath) -> Iterator[_Line]:
    with _open_text(path) as file:
        try:
            for number, text in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH + 1), ""), 1):
                place = f"{path}, line {number}"
                if len(text) > MAX_LINE_LENGTH:
                    raise InputError(f"{place} is over 10 MB, the limit for a line of a record")
                if text.strip():
                    yield _Line(place, text)
                if not text.endswith(("\n", "\r")):  # A writer may have added its end by now.
                    return
        except UnicodeDecodeError:
            raise InputError(
                f"{path} is not all UTF-8 or all UTF-16 text; save it as UTF-8"
            ) from None


def _take_header(path: FilePath, lines: Iterator[_Line]) -> Header:
    for line in lines:
        return line.parse(Header.from_json)
    raise InputError(f"{path} is empty, not a record")


def read_header(path: FilePath) -> Header:
    """The first line of a record."""
    return _take_header(path, _lines(path))


def placed_games(path: FilePath) -> Iterator[tuple[str, GameRecord]]:
    """Each whole game, after the file and line where it stands."""
    lines = _lines(path)
    _take_header(path, lines)
    for line in lines:
        try:
            yield line.place, line.parse(GameRecord.from_json)
        except CutShortError:
            _log.warning("left out %r, which is still being written or was cut short", line.place)


def read_games(path: FilePath) -> Iterator[GameRecord]:
    """The games in order, a line at a time."""
    return (game for _, game in placed_games(path))


def find_game(path: FilePath, deal: int | None = None) -> GameRecord:
    """The first game of that deal number, or the first of all."""
    for game in read_games(path):
        if deal is None or game.deal == deal:
            return game
    raise InputError(f"{path} has no game" + ("" if deal is None else f" of deal {deal}"))


class RecordWriter:
    """Starts a record, or adds to one with the same header from its last whole line.

    It holds the file until it is closed, and a second writer is refused. Each game that the file
    holds goes to `on_game` first. If that raises, or the file is anything but such a record, the
    file stays as it was. The versions may differ. So may the digests with `any_digest`, for a
    caller that checks in another way who played.

    Attributes:
        header: the header as the file has it.
    """

    def __init__(
        self,
        path: FilePath,
        header: Header,
        on_game: Callable[[GameRecord], None] | None = None,
        *,
        any_digest: bool = False,
    ) -> None:
        # As it will be read: that refuses a bad header, and makes a tuple the list it is stored as.
        header = Header.from_json(json.loads(header.to_line()))
        self._path = path = Path(path)
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a plain file, so it cannot hold a record")
        refusal = (
            f"{path} is being written by another command or writer; wait for that to end, or write "
            "to another file. To see its games so far, use solitaire replay --verify"
        )
        with contextlib.ExitStack() as stack:
            self._file = stack.enter_context(open_locked(path, refusal))
            self._size = path.stat().st_size
            self.header, self._kept = _read_kept(path, header, on_game, any_digest)
            if self._kept == 0:
                self._append(header.to_line())
            self._closing = stack.pop_all()

    def write(self, *games: GameRecord) -> None:
        """Add these games, and hand them to the system at once."""
        self._append("".join(game.to_line() for game in games))

    def _append(self, text: str) -> None:
        found = os.fstat(self._file.fileno())
        if found.st_size != self._size or found.st_nlink == 0:  # An editor asks for no lock.
            raise InputError(f"another program has changed or removed {self._path}; run again")
        with errors_naming(self._path):
            if self._kept < self._size:
                self._file.truncate(self._kept)
            self._file.seek(max(self._kept - 1, 0))
            line_end = "" if self._file.read(1) in b"\n" else "\n"
            self._size = self._kept = self._kept + self._file.write((line_end + text).encode())
            self._file.flush()

    def close(self) -> None:
        """Close the file, which lets another writer have it."""
        with errors_naming(self._path):
            self._closing.close()

    def __enter__(self) -> "RecordWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _read_kept(
    path: Path,
    header: Header,
    on_game: Callable[[GameRecord], None] | None,
    any_digest: bool,
) -> tuple[Header, int]:
    """The file's header and how many bytes to keep, once it has proved to be such a record."""
    size, line = path.stat().st_size, header.to_line()
    if size == 0 or (size < len(line) and line.encode().startswith(path.read_bytes())):
        return header, 0
    try:
        found = read_header(path)
    except ValueError as error:
        reason = f"{path} is not a record" if isinstance(error, CutShortError) else error
        raise InputError(f"{reason}; write to another file") from None
    with _open_text(path) as file:
        if not file.encoding.startswith("utf-8"):
            raise InputError(
                f"{path} is {file.encoding.upper()} text, and games are added in UTF-8; "
                "save it as UTF-8, or write to another file"
            )
    if any_digest:
        header = dataclasses.replace(header, agent_digest=found.agent_digest)
    if changed := differences(_settings(found), _settings(header)):
        raise InputError(f"{path} was made with other settings ({changed}); write to another file")
    for stored in itertools.islice(_lines(path), 1, None):
        try:
            game = stored.parse(GameRecord.from_json)
        except CutShortError:
            return found, size - len(stored.text.encode())
        if on_game is not None:
            on_game(game)
    return found, size


def _settings(header: Header) -> dict[str, Any]:
    fields = strict_json(dataclasses.asdict(header))  # In which NaN equals NaN.
    del fields["version"]
    env_kwargs = fields.pop("env_kwargs")
    return fields | env_kwargs
