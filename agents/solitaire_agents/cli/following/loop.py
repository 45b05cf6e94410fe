"""Advice, a move, the cards that it shows; and again."""

from collections.abc import Callable

from rich.text import Text

from solitaire_agents.analysis.words import Speller, number_format, value_name
from solitaire_agents.cli.following.game import Entry, FollowedGame
from solitaire_agents.console.printable import printable
from solitaire_agents.interface.analyst import Analyst
from solitaire_envs import text
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import Screen, notation_for, words

MOVES_AT_ONCE = 5
ROWS_AROUND = MOVES_AT_ONCE + 6
UNDO, KEYS = ("u", "undo"), "u undo · ? help · quit"
HELP = """\
  Enter    you have made the moves that are advised
  p        show the whole position as text, which --position reads
  u        take back the last thing that you typed, even the table
  quit     or q, where that is no queen; the game is kept

Press Enter to see the board."""


class FollowLoop:
    def __init__(self, game: FollowedGame, analyst: Analyst, keep: Callable[[], None]) -> None:
        """`keep` is called after every change."""
        self._game, self._analyst, self._keep = game, analyst, keep
        position = game.state.position
        self._suits, self._counts_from = position.suits, position.counts_from
        self._notation = notation_for(game.header.env_id, self._counts_from)
        self._speller, self._screen = Speller(game.header, self._counts_from), Screen()

    def run(self) -> bool:
        """Until the user quits, or takes back the table itself: then it returns true."""
        refusal = ""
        while True:
            advised = self._show(refusal)
            refusal, line = "", self._screen.ask("> ")
            typed = "quit" if line is None else text.tidy_move(line)
            if typed == "q" and not self._game.takes_ranks:
                typed = "quit"
            if typed in ("quit", "exit") or (self._game.state.board.ended and not typed):
                return False
            if typed in UNDO and not self._game.entries:
                return True
            if page := self._page(typed):
                self._screen.show(Text(page))
                self._screen.ask("")
                continue
            try:
                self._take(typed, advised)
            except InputError as error:
                refusal = printable(self._suits.shown(str(error)))
            else:
                self._keep()

    def _take(self, typed: str, advised: list[int]) -> None:
        game = self._game
        if typed in UNDO:
            game.undo()
        elif game.state.places:
            game.enter(Entry(cards=game.read_cards(typed)))
        else:
            game.enter(Entry(tuple(game.state.board.read_move(typed) if typed else advised)))

    def _page(self, typed: str) -> str | None:
        if typed in ("?", "help"):
            return f"{self._notation.help}\n{HELP}"
        if typed in ("p", "position"):
            seen = self._game.state.board.observation
            written = text.describe(self._game.header.env_id, seen, self._counts_from)
            return f"{self._suits.shown(written)}\n{HELP.splitlines()[-1]}"
        return None

    def _show(self, refusal: str) -> list[int]:
        """Draw the board and what to do next. Returns the actions that it advises."""
        board, _, waiting, places = self._game.state
        advised: list[int] = []
        if board.ended:
            score, end = board.result()
            lines, keys = [f"{end.capitalize()}, with a score of {score}."], "Enter ends"
        elif places:
            lines, keys = [self._question(waiting[0], len(places))], "a card is like KS or 10h"
        else:
            advised, lines = self._advice()
            keys = "Enter if you play that, or type your own move"
        notes = [words.sentence(f" {self._suits.shown(line)}") for line in lines]
        last = Text.styled(f" {keys} · {KEYS}", words.FAINT)
        if refusal:
            last = Text.assemble((" ✗ ", words.ACCENT), words.sentence(refusal))
        self._screen.show(board.drawing(ROWS_AROUND), Text("\n").join([*notes, last]))
        return advised

    def _question(self, action: int, cards: int) -> str:
        ((move, meaning),) = self._speller.spell(self._game.state.board.observation, [action])
        which = "Which card shows?" if cards == 1 else f"Which {cards} cards show, from the left?"
        return f"You played {move} ({meaning}). {which}"

    def _advice(self) -> tuple[list[int], list[str]]:
        board, scale = self._game.state.board, self._analyst.scale
        line = self._analyst.advise(board.observation, board.info["action_mask"])
        advised = line.actions[:MOVES_AT_ONCE]
        spelled = self._speller.spell(board.observation, advised)
        width = max(len(move) for move, _ in spelled)
        return advised, [
            f"{value_name(scale)}: {line.value:{number_format(scale)}}. Play:",
            *(f"  {move:<{width}}   {meaning}" for move, meaning in spelled),
        ]
