"""The moves that `hint` and `solve` answer with."""

import json
from typing import Any

from solitaire_agents.cli.terminal.board import Board
from solitaire_envs.for_agents import notation_for, words


class MoveList:
    """Plays actions on a board, and keeps each as the user would type and read it."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._moves: list[str] = []
        self._descriptions: list[str] = []

    def play(self, action: int) -> None:
        board = self._board
        if board.ended or not board.info["action_mask"][action]:
            raise RuntimeError(f"action {action} is illegal after the actions {board.actions}")
        move, description = board.spell_move(action)
        self._moves.append(move)
        self._descriptions.append(description)
        board.step(action)

    def print_json(self, **others: Any) -> None:
        descriptions = list(map(words.in_letters, self._descriptions))
        line = {"moves": self._moves, "actions": self._board.actions, "descriptions": descriptions}
        print(json.dumps(others | line | {"counts_from": self._board.counts_from}))

    def print_table(self, *assumptions: str, value: str | None = None) -> None:
        numbering = notation_for(self._board.header.env_id, self._board.counts_from).numbering
        print(*assumptions, numbering, *filter(None, [value]), "", sep="\n")
        width = max(map(len, self._moves), default=0)
        for move, description in zip(self._moves, self._descriptions, strict=True):
            print(f"{move:<{width}}   {description}")
