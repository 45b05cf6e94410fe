"""The render modes, for every game and adapter."""

import importlib
from collections.abc import Iterable
from typing import Any

from solitaire_envs.arguments import one_of
from solitaire_envs.batch import Batch

RENDER_METADATA: dict[str, Any] = {"render_modes": ["ansi", "human", "rgb_array"], "render_fps": 4}


class Renderer:
    def __init__(self, batch: Batch, mode: str | None) -> None:
        self.batch = batch
        self.mode = one_of("render_mode", mode, [None, *RENDER_METADATA["render_modes"]])

    def render(self, games: Iterable[int]) -> list[Any]:
        """One frame a game: a string, a picture, or None where the mode returns nothing."""
        if self.mode is None:
            return [None for _ in games]
        self.batch.require_started()
        drawing = importlib.import_module(self.batch.game.drawing)
        return [drawing.draw(self.batch.episodes[game]["game"], self.mode) for game in games]
