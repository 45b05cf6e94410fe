"""A game's calls in a file, from which an interrupted game goes on without repeating them."""

import json
from collections import deque
from pathlib import Path
from typing import Any

from solitaire_agents.language.replies import CutOff
from solitaire_agents.storage.atomic import errors_naming
from solitaire_envs.errors import InputError


class Transcript:
    """JSON Lines: a header, then a line for each call.

    Attributes:
        stored: the calls that the file held, and that the game has not yet come to.
    """

    def __init__(self, path: Path, header: dict[str, str]) -> None:
        self.path, self._header = path, header
        content = path.read_bytes() if path.exists() else b""
        self._size = content.rfind(b"\n") + 1  # A kill may have cut the last line short.
        try:
            self.stored = deque(map(json.loads, content[: self._size].splitlines()))
        except ValueError:
            raise self._mismatch() from None
        if self.stored and self.stored.popleft() != header:
            raise self._mismatch()

    def stored_reply(self, prompt: str) -> str | None:
        match self.stored.popleft():
            case {"prompt": asked, "reply": str() | None as reply} as call if asked == prompt:
                return CutOff(reply) if call.get("cut_off") else reply
        raise self._mismatch()

    def add(self, prompt: str, reply: str | None, refused: str | None) -> None:
        call: dict[str, Any] = {"prompt": prompt, "reply": reply, "refused": refused}
        call["cut_off"] = isinstance(reply, CutOff)
        lines = [call] if self._size else [self._header, call]
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with errors_naming(self.path), self.path.open("ab") as file:
            file.truncate(self._size)
            self._size += file.write("".join(f"{json.dumps(line)}\n" for line in lines).encode())

    def _mismatch(self) -> InputError:
        return InputError(
            f"{self.path} is not this model's transcript of this game; "
            "delete it to play the game anew"
        )
