"""Puzzles as rows for a trainer, and the reward of an answer."""

import itertools
from collections.abc import Sequence
from typing import Any

from solitaire_agents.language import prompts
from solitaire_agents.language.puzzle_sets import frozen
from solitaire_agents.language.puzzle_sets.selection import select
from solitaire_agents.language.replies import moves_in, text_of
from solitaire_envs import text
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import (
    DEAL_SETS,
    bare_id,
    load_game,
    one_of,
    read_states,
    whole_number,
)
from solitaire_envs.notation import RefusedError

SEEDS = {"train": 2**32, "validation": 10, "test": 1}  # Each has an equal part of the deals.
# The rewards of the worst legal move, and of one that is almost the best.
WORST_REWARD, NEAR_REWARD = 0.05, 0.3
REWARD_COLUMNS = ("env_id", "position", "moves", "values")


def puzzles(
    env_id: str, deals: str = "test", count: int = frozen.SIZE, seed: int = 0
) -> list[dict[str, Any]]:
    """Positions where the choice matters, with the planner's value of every move.

    Args:
        env_id: the game.
        deals: `"test"` for the frozen set; `"train"` or `"validation"` to make new ones.
        count: how many. A smaller number gives the first of a larger one.
        seed: each gives puzzles from other deals.

    Returns:
        Rows with `prompt` (chat messages), `env_id`, `position`, `best` (a move as typed), `moves`
        (all legal ones), their `values`, `stage` and `difficulty`.
    """
    env_id, deals = bare_id(env_id), one_of("deals", deals, SEEDS)
    seed = whole_number(f"the seed of {deals} puzzles", seed, 0, SEEDS[deals] - 1)
    count = whole_number("count", count, 1, frozen.SIZE if deals == "test" else None)
    first, size = DEAL_SETS[deals][0], DEAL_SETS[deals][1] // SEEDS[deals]
    numbers = range(first + seed * size, first + (seed + 1) * size)
    found = frozen.load(env_id) if deals == "test" else select(env_id, numbers)
    briefing = prompts.puzzle_briefing(env_id)
    return [
        {
            "prompt": [
                {"role": "system", "content": briefing},
                {"role": "user", "content": prompts.question(puzzle.position, puzzle.moves)},
            ],
            "env_id": env_id,
            **puzzle._asdict(),
        }
        for puzzle in itertools.islice(found, count)
    ]


def puzzle_reward(completions: Sequence[Any], **columns: Any) -> list[float]:
    """1 for a best move, 0.05 to 0.3 by its value for another legal one, and otherwise 0.

    An answer of several moves gets 0.

    Args:
        completions: each a reply's text, `None`, or a list of chat messages that ends in the reply.
        **columns: those of the puzzles' rows, each a list with an entry for each completion.
    """
    if isinstance(completions, str):
        raise InputError("completions must be a list of replies, not one reply")
    for name in REWARD_COLUMNS:
        column = columns.get(name)
        if column is None or isinstance(column, str) or len(column) != len(completions):
            raise InputError(f"puzzle_reward needs {name}=, a list of one for each completion")
    rows = zip(completions, *(columns[name] for name in REWARD_COLUMNS), strict=True)
    return [_reward(*row) for row in rows]


def _reward(
    completion: Any, env_id: str, position: str, moves: Sequence[str], values: Sequence[float]
) -> float:
    seen = text.parse_position(env_id, position)
    mask = read_states(load_game(env_id), seen[None])["legal"][0]
    try:
        move, *more = moves_in(text_of(completion), env_id, seen, mask)
        action = text.read_move(env_id, seen, move, mask)[0]
    except RefusedError:
        return 0.0
    if more:
        return 0.0
    value = values[list(moves).index(text.move_name(env_id, seen, action))]
    worst, best = min(values), max(values)
    if value == best:
        return 1.0
    return float(WORST_REWARD + (NEAR_REWARD - WORST_REWARD) * (value - worst) / (best - worst))
