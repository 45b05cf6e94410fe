"""One game played by a person."""

from rich.text import Text

from solitaire_agents.cli.terminal.board import Board
from solitaire_agents.interface.agent import Agent
from solitaire_envs import text
from solitaire_envs.for_agents import Screen, notation_for, words
from solitaire_envs.notation import RefusedError

HINT_KEY, OTHER_KEYS = "h hint", "u undo · ? help · q quit"
HINT_HELP = "  h        ask the planner for a hint; Enter then plays it"
POSITION_HELP = "  p        show the whole position as text, which --position reads"
OTHER_HELP = """\
  u        take a move back; this or a hint marks the record as assisted
  q        quit"""
BACK_TO_BOARD = "Press Enter to see the board."


class PlayLoop:
    def __init__(self, board: Board, adviser: Agent | None) -> None:
        self.assisted = False
        self._board, self._adviser = board, adviser
        self._notation = notation_for(board.header.env_id, board.counts_from)
        self._screen = Screen()
        self._move_starts: list[int] = []  # One typed move can take two actions.
        self._advised: list[int] = []  # The game's actions as they are if the last hint is taken.

    def play(self) -> None:
        """Until the game ends, the player quits, or the input does."""
        keys = [self._notation.reminder, HINT_KEY * (self._adviser is not None), OTHER_KEYS]
        reminder = Text.styled(" · ".join(filter(None, keys)), words.FAINT)
        self._show(reminder)
        hinted = False
        while not self._board.ended:
            line = self._screen.ask("> ")
            typed = "q" if line is None else text.tidy_move(line)
            if typed in ("q", "quit", "exit"):
                return
            note, just_hinted, hinted = reminder, hinted, typed in ("h", "hint")
            if page := self._page(typed):
                self._screen.show(Text(f"{page}\n\n{BACK_TO_BOARD}"))
                continue
            try:
                if hinted:
                    note = self._hint()
                elif typed in ("u", "undo"):
                    self._undo()
                elif typed:
                    self._move(self._board.read_move(typed))
                elif just_hinted:
                    self._move(self._advised[-1:])
            except RefusedError as error:
                reason = words.sentence(self._board.suits.shown(str(error)))
                note, hinted = Text.assemble(("✗ ", words.ACCENT), reason), False
            self._show(note)

    def _show(self, note: Text) -> None:
        board = self._board.text("you")
        self._screen.show(board if self._board.ended else Text.assemble(board, "\n ", note))

    def _page(self, typed: str) -> str | None:
        """What this word shows in place of the board, if anything."""
        board, positions = self._board, self._notation.positions
        if typed in ("?", "help"):
            parts = {HINT_HELP: self._adviser, POSITION_HELP: positions}
            offered = [line for line, needed in parts.items() if needed is not None]
            return "\n".join([self._notation.help, *offered, OTHER_HELP])
        if typed in ("p", "position") and positions:
            written = text.describe(board.header.env_id, board.observation, board.counts_from)
            return board.suits.shown(written).rstrip()
        return None

    def _move(self, actions: list[int]) -> None:
        self._move_starts.append(len(self._board.actions))
        for action in actions:
            self._board.step(action)

    def _undo(self) -> None:
        if not self._move_starts:
            raise RefusedError("There is no move to take back.")
        self.assisted = True
        self._board.go_to(self._board.actions[: self._move_starts.pop()])

    def _hint(self) -> Text:
        board = self._board
        if self._adviser is None:
            raise RefusedError("This game has no planner to give hints.")
        if not self._advised or self._advised[:-1] != board.actions:
            self._show(Text.styled("Thinking…", words.FAINT))
            # While its hints are taken the planner keeps its plan: new ones could go in circles.
            first = not self._advised or self._advised != board.actions
            self._advised = [*board.actions, board.ask(self._adviser, first)]
        self.assisted = True
        typed, meaning = board.spell_move(self._advised[-1])
        return Text.assemble(
            (f"Hint: {typed}", words.STRONG), words.sentence(f" ({meaning}). Enter plays it.")
        )
