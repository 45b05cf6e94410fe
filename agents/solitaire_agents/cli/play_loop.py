"""One game played by a person."""

import importlib

from rich.text import Text

from solitaire_agents.agent import Agent
from solitaire_agents.cli.board import Board
from solitaire_envs.drawing import words
from solitaire_envs.drawing.terminal import Screen
from solitaire_envs.errors import InputError
from solitaire_envs.notation import Notation, RefusedError
from solitaire_envs.registry import load_game

REMINDER = "h hint · u undo · ? help · q quit"
HELP = """\
  h        ask the planner for a hint; Enter then plays it
  u        take a move back; this or a hint marks the record as assisted
  q        quit

Press Enter to see the board."""
LONGEST_QUOTE = 20


def notation_for(env_id: str) -> Notation:
    if (module := load_game(env_id).notation) is None:
        raise InputError(f"{env_id} has no typed moves, so it cannot be played by keyboard")
    return importlib.import_module(module).NOTATION


class PlayLoop:
    def __init__(self, board: Board, notation: Notation, adviser: Agent) -> None:
        self.assisted = False
        self._board, self._notation, self._adviser = board, notation, adviser
        self._screen = Screen()
        self._move_starts: list[int] = []  # One typed move can take two actions.
        self._advised: list[int] = []  # The game's actions as they are if the last hint is taken.

    def play(self) -> None:
        """Until the game ends, the player quits, or the input does."""
        reminder = Text.styled(f"{self._notation.reminder} · {REMINDER}", words.FAINT)
        self._show(reminder)
        hinted = False
        while not self._board.ended:
            line = self._screen.ask("> ")
            typed = " ".join(("q" if line is None else line).lower().replace(",", " ").split())
            if typed in ("q", "quit", "exit"):
                return
            note, just_hinted, hinted = reminder, hinted, typed in ("h", "hint")
            if typed in ("?", "help"):
                self._screen.show(Text(f"{self._notation.help}\n{HELP}"))
                continue
            try:
                if hinted:
                    note = self._hint()
                elif typed in ("u", "undo"):
                    self._undo()
                elif typed:
                    self._move(self._read(typed))
                elif just_hinted:
                    self._move(self._advised[-1:])
            except RefusedError as error:
                note = Text.assemble(("✗ ", words.ACCENT), words.sentence(str(error)))
            self._show(note)

    def _show(self, note: Text) -> None:
        board = self._board.text("you")
        self._screen.show(board if self._board.ended else Text.assemble(board, "\n ", note))

    def _read(self, typed: str) -> list[int]:
        board = self._board
        actions = self._notation.read(typed, board.observation, board.info["action_mask"])
        if actions is None:
            raise RefusedError(f"{typed[:LONGEST_QUOTE]!r} is not a move; type ? for help.")
        return actions

    def _move(self, actions: list[int]) -> None:
        self._move_starts.append(len(self._board.actions))
        for action in actions:
            if not self._board.ended:
                self._board.step(action)

    def _undo(self) -> None:
        if not self._move_starts:
            raise RefusedError("There is no move to take back.")
        self.assisted = True
        self._board.go_to(self._board.actions[: self._move_starts.pop()])

    def _hint(self) -> Text:
        board = self._board
        if not self._advised or self._advised[:-1] != board.actions:
            self._show(Text.styled("Thinking…", words.FAINT))
            # While its hints are taken the planner keeps its plan: new ones could go in circles.
            first = not self._advised or self._advised != board.actions
            self._advised = [*board.actions, board.ask(self._adviser, first)]
        self.assisted = True
        typed, meaning = self._notation.spell(self._advised[-1], board.observation)
        return Text.assemble(
            (f"Hint: {typed}", words.STRONG), words.sentence(f" ({meaning}). Enter plays it.")
        )
