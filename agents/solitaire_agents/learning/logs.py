"""A run's TensorBoard log."""

from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from solitaire_agents.storage.atomic import errors_naming


class _EventFile(TensorBoardOutputFormat):
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        with errors_naming(folder):
            super().__init__(str(folder))

    def write(self, *arguments: Any, **keywords: Any) -> None:
        with errors_naming(self._folder):
            super().write(*arguments, **keywords)

    def close(self) -> None:
        with errors_naming(self._folder):
            super().close()


def event_files(folder: Path) -> set[str]:
    """The names of the logs in the folder itself, whoever wrote them."""
    return {file.name for file in folder.glob("events.out.tfevents.*")}


def open_log(folder: Path) -> tuple[Logger, set[str]]:
    """A logger, and the name of the file that TensorBoard chose for it."""
    before = event_files(folder)
    return Logger(str(folder), [_EventFile(folder)]), event_files(folder) - before
