"""A program on a real pseudo-terminal, and what its screen shows."""

import contextlib
import os
import re
import select
import struct
import subprocess
import sys

import pytest

from solitaire_envs.jit.compiler import NOTICE

COLOUR = re.compile(r"\x1b\[[0-9;]*m")
PATIENCE = 600  # Seconds; the first hint compiles the planner.


def screen_after(output, width=80, height=None):
    """The lines that the output leaves on a terminal; with no height, it never scrolls."""
    rows, row, column = [""], 0, 0
    for token in re.findall(r"\x1b\[[0-9]*[A-Z]|.", COLOUR.sub("", output), re.DOTALL):
        if token == "\x1b[1A":
            row = max(row - 1, 0)
        elif token == "\x1b[2K":
            rows[row] = ""
        elif token != "\r":
            assert len(token) == 1, f"unexpected escape code {token!r}"
            if token == "\n" or column == width:
                row, column = row + 1, 0
                rows += [""] * (row + 1 - len(rows))
                if row == height:
                    rows, row = rows[1:], row - 1
            if token != "\n":
                rows[row] = rows[row][:column].ljust(column) + token + rows[row][column + 1 :]
                column += 1
    return "\n".join(line.rstrip() for line in rows).rstrip()


class Terminal:
    def __init__(self, process, keyboard):
        self.process, self._keyboard, self._received = process, keyboard, b""

    @property
    def output(self):
        """All but the notice of a first compile, if that comes before anything else."""
        return self._received.decode().removeprefix(NOTICE + "\r\n")

    @property
    def visible(self):
        """What has not scrolled off."""
        return screen_after(self.output, height=24)

    def _read(self):
        assert select.select([self._keyboard], [], [], PATIENCE)[0], self.output
        try:
            received = os.read(self._keyboard, 2**16)
        except OSError:  # Linux's way to say that the program has gone.
            received = b""
        self._received += received
        return received

    def _await_prompt(self):
        while self._read():
            if self._received.endswith(b"\n> "):
                return
        raise AssertionError(f"the program ended:\n{screen_after(self.output)}")

    def prompt(self):
        """The screen, once the program waits for a line."""
        self._await_prompt()
        return screen_after(self.output)

    def press(self, keys):
        os.write(self._keyboard, keys.encode())

    def send(self, line):
        """Type a line, and wait until the program asks for the next."""
        self.press(line + "\n")
        self._await_prompt()

    def enter(self, line):
        self.send(line)
        return screen_after(self.output)

    def finish(self):
        """The screen, once the program has ended well."""
        while self._read():
            pass
        assert self.process.wait() == 0, self.output
        return screen_after(self.output)


@contextlib.contextmanager
def on_terminal(*arguments):
    """The `solitaire` command, with a terminal of 24 lines and 80 columns as its own."""
    termios = pytest.importorskip("termios")
    import fcntl

    keyboard, device = os.openpty()
    fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    process = subprocess.Popen(
        [sys.executable, "-X", "utf8", "-m", "solitaire_agents.cli", *map(str, arguments)],
        stdin=device,
        stdout=device,
        stderr=device,
        start_new_session=True,
    )
    os.close(device)
    try:
        yield Terminal(process, keyboard)
    finally:
        process.kill()
        process.wait()
        os.close(keyboard)
