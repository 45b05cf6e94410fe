"""Stepping through a recorded game."""

import re

from rich.text import Text

from solitaire_agents.cli.terminal.board import Board
from solitaire_envs.for_agents import Screen, words

_MOVE_NUMBER = re.compile(r"[0-9]{1,9}")


def step_through(board: Board, actions: list[int], player: str) -> None:
    """Until the person quits, or goes on from the last position."""
    keys = f" Enter next · b back · 0 to {len(actions)} go to that move · q quit"
    screen, at = Screen(), 0
    while at <= len(actions):
        board.go_to(actions[:at])
        screen.show(Text.assemble(board.text(player), "\n", (keys, words.FAINT)))
        line = screen.ask("> ")
        typed = "q" if line is None else line.strip().lower()
        if typed in ("q", "quit", "exit"):
            return
        if typed in ("", "n", "next"):
            at += 1
        elif typed in ("b", "back"):
            at = max(at - 1, 0)
        elif _MOVE_NUMBER.fullmatch(typed):
            at = min(int(typed), len(actions))
