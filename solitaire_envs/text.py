"""Positions and moves as text, in the notation of `solitaire play`.

Every function works on one `"cards"` observation, with or without `open_cards`, so any agent can
use them.
"""

import os
import re
from itertools import pairwise
from typing import Any

import gymnasium as gym
import numpy as np

from solitaire_envs.cards import Cards
from solitaire_envs.checks.arguments import flag, whole_number
from solitaire_envs.core import episode
from solitaire_envs.core.batch import MAX_STEPS, Batch
from solitaire_envs.core.reading import read_states
from solitaire_envs.drawing.words import in_letters, plural
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.errors import InputError
from solitaire_envs.formats.written import quoted, read_text, without_comments
from solitaire_envs.game import Array, Game
from solitaire_envs.notation import Position, RefusedError
from solitaire_envs.registry.ids import bare_id, load_game
from solitaire_envs.registry.notations import notation_for, position_format_for

__all__ = ["describe", "instructions", "move_name", "parse_move", "parse_position"]

SEE_FORMAT = "docs/environments/text.md has the format"
_NUMBERED_PART = re.compile("(?:(?<=column )|(?<=row ))[0-9]+")


def instructions(env_id: str, **arguments: Any) -> str:
    """All that a player must know to play as text: the rules, the moves and a position's lines.

    Args:
        env_id: the game.
        **arguments: those of `gym.make`. The text follows the game's rule options, `open_cards`,
            `max_episode_steps` and `on_illegal`.
    """
    positions, notation = position_format_for(env_id), notation_for(env_id)
    arguments.pop("render_mode", None)
    if (limit := arguments.pop("max_episode_steps", None)) is None:
        limit = gym.spec(bare_id(env_id)).max_episode_steps
    batch = Batch(env_id, 1, limit, episode.DISABLED, 1, **arguments)
    (settings,) = batch.settings
    conduct = [
        "You play with open cards: the position names every card, the hidden ones too."
        if batch.open_cards
        else "The position does not name the hidden cards.",
        "Answer with one move. One that is illegal or unreadable is refused"
        + ("." if settings["raise_on_illegal"] else ", changes nothing and still takes a step."),
    ]
    if settings["max_steps"] < MAX_STEPS:
        conduct.append(
            f"Each move takes a step, and after {plural(limit, 'step')} the game stops unfinished."
        )
    rules = notation.instructions(batch.game) if notation.instructions else notation.help
    return "\n\n".join([rules, positions.help, "\n".join(conduct)])


def describe(env_id: str, observation: Array, counts_from: int = 0) -> str:
    """The position as lines of text. With `open_cards`, the hidden cards are in it too.

    Args:
        env_id: the game.
        observation: one `"cards"` observation.
        counts_from: the number of the first column or row: 0 or 1.

    Raises:
        InputError: if the observation is not a position of the game.
    """
    write = position_format_for(env_id, counts_from).write
    game = load_game(env_id)
    seen, hidden = _split(game, observation)
    read_states(game, np.asarray(observation)[None], open_cards=hidden is not None)
    return write(seen, hidden)


def parse_position(env_id: str, text: str, open_cards: bool | None = None) -> Array:
    """The `"cards"` observation of a position: the inverse of `describe`.

    Spider also reads plain columns and Solvitaire's JSON. Other suits become the env's own.

    Args:
        env_id: the game.
        text: the position, of at most 1 MB.
        open_cards: whether the observation has the field `hidden`, with 1 for each card that the
            text does not know. Unless told, it has if the text lists hidden cards.

    Raises:
        InputError: with the line and the cause, if the text is not a position of the game.
    """
    position = read_position(env_id, text)
    opened = position.open_cards if open_cards is None else flag("open_cards", open_cards)
    return position.open_observation() if opened else position.observation


def move_name(env_id: str, observation: Array, action: int, counts_from: int = 0) -> str:
    """What to type for an action, such as `3 7` or `l0`.

    Args:
        env_id: the game.
        observation: the `"cards"` observation before the move.
        action: a legal action.
        counts_from: the number of the first column or row: 0 or 1.
    """
    return spell_move(env_id, observation, action, counts_from)[0]


def parse_move(
    env_id: str, observation: Array, text: str, mask: Array | None = None, counts_from: int = 0
) -> int:
    """The action of a typed move: the inverse of `move_name`.

    Args:
        env_id: the game.
        observation: the `"cards"` observation before the move.
        text: the move, in either case.
        mask: the env's action mask. Without it, what is legal follows the standard rules.
        counts_from: the number of the first column or row: 0 or 1.

    Raises:
        InputError: with the reason in words, if the text is no move or the move is illegal.
    """
    try:
        action, *more = read_move(env_id, observation, text, mask, counts_from)
    except RefusedError as error:
        raise RefusedError(in_letters(str(error))) from None
    if more:
        first = move_name(env_id, observation, action, counts_from)
        raise RefusedError(f"That move takes more than one action; begin with {first}.")
    return action


def read_position(env_id: str, text: str) -> Position:
    """A position as it was written, once the game has found it possible."""
    read, game = position_format_for(env_id).read, load_game(env_id)
    if not isinstance(text, str):
        raise InputError(f"a position must be text, not {type(text).__name__}")
    text = without_comments(text, "position")
    try:
        position = read(text, game.pack)
        _check(game, position)
    except InputError as error:
        raise InputError(f"{error} ({SEE_FORMAT})") from None
    return position


def load_position(env_id: str, path: str | os.PathLike[str]) -> Position:
    """The position in a file."""
    position_format_for(env_id)  # A wrong id is not the file's fault.
    text = read_text(path, "position")
    try:
        return read_position(env_id, text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def spell_move(
    env_id: str, observation: Array, action: int, counts_from: int = 0
) -> tuple[str, str]:
    """What to type for an action, and what it does in words."""
    spell, game = notation_for(env_id, counts_from).spell, load_game(env_id)
    action = whole_number("the action", action, 0, game.actions - 1)
    return spell(action, _split(game, observation)[0])


def read_move(
    env_id: str, observation: Array, text: str, mask: Array | None = None, counts_from: int = 0
) -> list[int]:
    """The actions of a typed move, which can be more than one."""
    notation, game = notation_for(env_id, counts_from), load_game(env_id)
    seen, _ = _split(game, observation)
    mask = read_states(game, seen[None])["legal"][0] if mask is None else np.asarray(mask)
    if mask.shape != (game.actions,):
        raise InputError(f"the mask must have shape ({game.actions},), not {mask.shape}")
    if not isinstance(text, str):
        raise InputError(f"a move must be text, not {type(text).__name__}")
    if not mask.any():
        raise RefusedError("The game is over.")
    typed = tidy_move(text)
    actions = notation.read(typed, seen, mask)
    if actions is None:
        example = notation.spell(int(mask.argmax()), seen)[0]
        raise RefusedError(f"{quoted(typed)} is not a move; write one like {example}.")
    return actions


def read_whole_move(
    env_id: str, env: SolitaireEnv, text: str, steps_left: float, counts_from: int = 0
) -> list[int]:
    """The actions of a typed move, if the rules and the step limit allow every one of them.

    They are tried on `env`, which has `"cards"` observations and is left as it was.
    """
    observation, info = env.observe()
    actions = read_move(env_id, observation, text, info["action_mask"], counts_from)
    if len(actions) == 1:
        return actions
    names, before = [move_name(env_id, observation, actions[0], counts_from)], env.clone_state()
    try:
        for action, following in pairwise(actions):
            observation, *_, info = env.step(action)
            names.append(move_name(env_id, observation, following, counts_from))
            read_move(env_id, observation, names[-1], info["action_mask"], counts_from)
    except RefusedError as error:
        steps = " and then ".join(names)
        raise RefusedError(f"That is played as {steps}, and the last is refused. {error}") from None
    finally:
        env.restore_state(before)
    if len(actions) > steps_left:
        raise RefusedError(
            f"That move takes {len(actions)} steps, and the step limit leaves {steps_left}."
        )
    return actions


def tidy_move(text: str) -> str:
    """In lower case, with single spaces."""
    return " ".join(text.lower().replace(",", " ").split())


def _split(game: Game, observation: Any) -> tuple[Array, Cards | None]:
    """What the player sees and, if it is there, the field `hidden`."""
    values, size = np.asarray(observation), game.layout("cards").size
    sizes = [size] if game.hidden is None else [size, size + game.hidden.size]
    if values.ndim != 1 or values.size not in sizes or values.dtype.kind not in "iuf":
        raise InputError(
            f"this needs one observation of obs_type='cards', of {size} numbers, "
            f"not {values.dtype} of shape {values.shape}"
        )
    opened = values.size > size
    values = game.layout("cards", opened).records(values[None]).view(np.int8)
    return values[:size], values[size:] if opened else None


def _check(game: Game, position: Position) -> None:
    """Have the game's reader refuse an impossible position, in the user's own terms."""
    try:
        read_states(game, position.open_observation()[None], open_cards=True)
    except InputError as error:
        cause = str(error)
        named = (line for name, line in position.lines.items() if re.search(rf"\b{name}\b", cause))
        place = f"line {line}: " if (line := next(named, None)) else ""
        cause = _NUMBERED_PART.sub(lambda part: str(int(part[0]) + position.counts_from), cause)
        raise InputError(place + position.suits.shown(cause)) from None
