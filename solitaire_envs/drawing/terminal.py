"""Styled text as a string, and on the terminal."""

import io
import math
import os
import sys
import time

from rich.console import Console
from rich.control import Control
from rich.segment import ControlType
from rich.text import Text

from solitaire_envs.drawing.stand_ins import for_stdout
from solitaire_envs.jit.compiler import NOTICE, notice_shown

_ERASE_LINE_ABOVE = [(ControlType.CURSOR_UP, 1), (ControlType.ERASE_IN_LINE, 2)]


def ansi(text: Text) -> str:
    """The text with its escape codes, or without any when `NO_COLOR` is set."""
    text = for_stdout(text)  # Most such strings are printed.
    if os.environ.get("NO_COLOR"):
        return text.plain + "\n"
    file = io.StringIO()
    console = Console(file=file, color_system="256", force_jupyter=False, legacy_windows=False)
    console.print(text, soft_wrap=True)
    return file.getvalue()


def rows_free(reserved: int) -> int | None:
    """The terminal's height less `reserved` rows. None where frames follow one another."""
    console = Console()
    return console.height - reserved if _redraws(console) else None


class Screen:
    """Standard output. A terminal gets each frame over the last; a pipe gets one after another."""

    def __init__(self) -> None:
        # Plain values only, so that an env that has drawn can still be copied and pickled.
        self._rows = 0
        self._shown_at = -math.inf
        self._after_notice = False

    def show(self, *parts: Text, delay: float = 0.0) -> None:
        """Draw a frame; on a terminal, no sooner than `delay` seconds after the last."""
        console = Console()
        frame = for_stdout(Text("\n\n").join(parts))
        if self._rows and notice_shown() and not self._after_notice:  # It stands under the frame.
            self._rows += _rows_taken(NOTICE, console)
        with console:  # One write, so that nothing flickers.
            if _redraws(console):
                time.sleep(min(delay, max(0.0, self._shown_at + delay - time.monotonic())))
                console.control(Control(*_ERASE_LINE_ABOVE * self._rows))
            elif self._rows:
                console.line()
            console.print(frame, soft_wrap=True)
        self._rows = _rows_taken(frame.plain, console)
        self._shown_at, self._after_notice = time.monotonic(), notice_shown()

    def ask(self, prompt: str) -> str | None:
        """A line typed under the frame, which the next frame erases. None at the end of input."""
        console = Console()
        try:
            typed = input(prompt)
        except (EOFError, KeyboardInterrupt):
            typed = None
        echoed = typed is not None and sys.stdin.isatty() and sys.stdout.isatty()
        if not echoed:
            console.line()
        self._rows += _rows_taken(f"{prompt}{typed}" if echoed else prompt, console)
        return typed


def _redraws(console: Console) -> bool:
    return console.is_terminal and not console.is_dumb_terminal


def _rows_taken(text: str, console: Console) -> int:
    return sum(max(1, math.ceil(len(line) / console.width)) for line in text.split("\n"))
