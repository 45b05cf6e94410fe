"""What a model is told: never the deal number, a seed, or a card that the observation hides."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from solitaire_agents.registry.analysts import scale_of
from solitaire_envs import text
from solitaire_envs.game import Array

# Raise it with any change to a prompt, here or in `text.instructions`, or to how replies are read.
PROMPT_VERSION = 1
MAX_RECALLED_MOVES = 10

Message = dict[str, str]

_AIMS = {"win": "the best chance of a win", "score": "the highest expected final score"}
_HOW_TO_ANSWER = 'Think first if you like, then end your reply with a line "Move: " and your move.'


def game_briefing(env_id: str, env_kwargs: Mapping[str, Any], tries: int) -> str:
    return (
        f"{_rules(env_id, env_kwargs)}\n\n{_HOW_TO_ANSWER} You may give several moves, with commas "
        "between them; they are played in order for as long as they are legal. A reply without a "
        f"legal move is refused, and {tries} in a row forfeit the game."
    )


def puzzle_briefing(env_id: str) -> str:
    aim = _AIMS[scale_of(env_id).measure]
    rules = _rules(env_id, {"max_episode_steps": -1})
    return f"{rules}\n\nFind the move that gives {aim}. {_HOW_TO_ANSWER} Give only one move."


def question(position: str, moves: Sequence[str], recent: Sequence[str] = ()) -> str:
    recalled = f"Your last moves, oldest first: {', '.join(recent)}\n\n" if recent else ""
    return f"{recalled}{position.rstrip()}\n\n{_listed(moves)}"


def refusal(reason: str, moves: Sequence[str]) -> str:
    return f"Your reply was refused. {reason}\n{_HOW_TO_ANSWER}\n\n{_listed(moves)}"


def interruption(move: str, reason: str) -> str:
    return f'Your moves stopped before "{move}". {reason}\n'


def legal_moves(env_id: str, observation: Array, mask: Array) -> list[str]:
    actions = np.flatnonzero(mask).tolist()
    return [text.move_name(env_id, observation, action) for action in actions]


def _listed(moves: Sequence[str]) -> str:
    return f"Legal moves: {', '.join(moves)}"


def _rules(env_id: str, env_kwargs: Mapping[str, Any]) -> str:
    """Without the line on how to answer, which is `TextEnv`'s way."""
    lines = text.instructions(env_id, **env_kwargs).splitlines()
    return "\n".join(line for line in lines if not line.startswith("Answer with"))
