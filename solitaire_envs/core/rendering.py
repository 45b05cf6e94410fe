"""The render modes, for every game and adapter. No drawing library loads before the first frame."""

import importlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from solitaire_envs.checks.arguments import finite_number, one_of
from solitaire_envs.core.batch import Batch
from solitaire_envs.errors import InputError

if TYPE_CHECKING:
    from rich.text import Text

    from solitaire_envs.drawing.terminal import Screen

RENDER_METADATA: dict[str, Any] = {"render_modes": ["ansi", "human", "rgb_array"], "render_fps": 4}


class Renderer:
    """Draws a batch's games through the `text` and `picture` of the game's drawing module."""

    def __init__(self, batch: Batch, mode: str | None) -> None:
        self.batch = batch
        self.mode = one_of("render_mode", mode, [None, *RENDER_METADATA["render_modes"]])
        self._screen: Screen | None = None

    def render(self, games: Sequence[int], fps: float = RENDER_METADATA["render_fps"]) -> list[Any]:
        """One frame a game: a string, a picture, or None where the mode returns nothing."""
        if self.mode is None:
            return [None for _ in games]
        self.batch.require_started()
        from solitaire_envs.drawing import terminal

        drawing = importlib.import_module(self.batch.game.drawing)
        states = [self.batch.episodes[game]["game"] for game in games]
        if self.mode == "rgb_array":
            return [np.array(drawing.picture(state)) for state in states]
        if self.mode == "ansi":
            return [terminal.ansi(drawing.text(state)) for state in states]
        if finite_number("render_fps", fps) <= 0:
            raise InputError(f"render_fps must be above 0, not {fps}")
        self._screen = self._screen or terminal.Screen()
        rows = terminal.rows_free(reserved=1)  # The cursor's.
        self._screen.show(*(self.text(game, rows) for game in games), delay=1 / fps)
        return [None for _ in states]

    def text(self, game: int, rows: int | None, counts_from: int = 0) -> "Text":
        """One board, folded into `rows` lines if that is given and the game's drawing can."""
        self.batch.require_started()
        drawing = importlib.import_module(self.batch.game.drawing)
        state = self.batch.episodes[game]["game"]
        # Only a game whose positions can count from 1 need take this.
        numbering = {"counts_from": counts_from} if counts_from else {}
        if rows is None or not hasattr(drawing, "text_within"):
            return drawing.text(state, **numbering)
        return drawing.text_within(state, rows, **numbering)
