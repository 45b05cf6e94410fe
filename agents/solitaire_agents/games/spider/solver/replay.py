"""A line, checked by the env's own `step` and played on to the end of the game."""

import numpy as np

from solitaire_envs.compiled import entry
from solitaire_envs.game import Array, Game
from solitaire_envs.spider import play
from solitaire_envs.spider.actions import DEAL, RESIGN, move_action, split_action
from solitaire_envs.spider.state import State


@entry
def _step(states: Array, action: int, settings: Array) -> None:
    play.step(states[0], action, settings[0])


def _toward_resigning(state: State) -> int:
    """A player may resign once the stock is gone, and may deal once no column is empty."""
    heights = state["table"]["columns"]["height"]
    tallest, empty = int(heights.argmax()), int(heights.argmin())
    choices = RESIGN, DEAL, split_action(tallest, 1), move_action(tallest, empty)
    return next(action for action in choices if state["legal"][action])


def played_to_the_end(game: Game, states: Array, line: list[int], score: int) -> list[int]:
    """The line from the one state in `states`, and then what it takes to give the game up.

    Raises:
        RuntimeError: if the line breaks a rule, or does not reach that score.
    """
    states, settings, actions = np.copy(states), game.settings_array(), list(line)
    for action in line:
        if not states[0]["legal"][action]:
            raise RuntimeError(f"the solver's line has the illegal action {action}")
        _step(states, action, settings)
    if states[0]["score"] != score:
        raise RuntimeError(f"the solver's line scores {states[0]['score']}, not {score}")
    while not states[0]["over"]:
        actions.append(_toward_resigning(states[0]))
        _step(states, actions[-1], settings)
    return actions
