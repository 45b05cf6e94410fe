"""A record's games as arrays to learn from."""

import warnings
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from solitaire_agents.records.coverage import set_of
from solitaire_agents.records.files import FilePath, read_games, read_header
from solitaire_agents.records.positions import positions_of
from solitaire_agents.records.referee import verified_games
from solitaire_agents.registry.analysts import make_analyst
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import flag, load_game, whole_number

MAX_BYTES = 4_000_000_000


def to_arrays(
    path: FilePath,
    obs_type: str | None = None,
    *,
    reward: str | None = None,
    open_cards: bool | None = None,
    values: bool = False,
    effort: float = 1,
    max_bytes: int = MAX_BYTES,
) -> dict[str, NDArray[Any]]:
    """Verify a record, and replay it into arrays with a row for each action, game after game.

    Args:
        path: the record. One of test deals gets a warning, since nothing should learn from those.
        obs_type: the kind of observation; the record's unless given.
        reward: the env's `reward`; its default unless given.
        open_cards: whether observations hold the hidden cards; as in the record unless given.
        values: whether to label each position as `analyse` does, which never sees hidden cards.
        effort: for those labels.
        max_bytes: larger arrays than this are refused.

    Returns:
        `observations` and `masks` before each action; `actions`; `rewards`; `ends`, true at each
        game's last action; and `terminated`, true where the rules ended the game there. With
        `values`, also `values`, `action_values` and `best_actions`, for the position before it.
    """
    max_bytes = whole_number("max_bytes", max_bytes, 1)
    header = read_header(path)
    chosen: dict[str, Any] = {"obs_type": obs_type, "reward": reward, "open_cards": open_cards}
    arguments = header.env_kwargs | {k: value for k, value in chosen.items() if value is not None}
    env = gym.make(header.env_id, obs_dtype="int8", **arguments)
    actions = load_game(header.env_id).actions
    analyst = make_analyst(header.env_id, {"effort": effort}) if flag("values", values) else None
    rows = {
        "observations": np.dtype((np.int8, env.observation_space.shape or ())),
        "masks": np.dtype((np.int8, actions)),
        "actions": np.dtype(np.int64),
        "rewards": np.dtype(np.float32),
        "ends": np.dtype(np.bool_),
        "terminated": np.dtype(np.bool_),
    }
    if analyst is not None:
        rows["values"], rows["best_actions"] = np.dtype(np.float32), np.dtype(np.int64)
        rows["action_values"] = np.dtype((np.float32, actions))

    steps, on_test_deals = 0, False
    for game in read_games(path):
        steps += len(game.actions)
        on_test_deals |= game.deal is not None and set_of(game.deal) == "test"
    size = steps * sum(row.itemsize for row in rows.values())
    if size > max_bytes:
        raise InputError(
            f"{path} would make {size:,} bytes of arrays, over the limit of {max_bytes:,}; "
            "raise max_bytes, or record fewer games in each file"
        )
    if on_test_deals:
        warnings.warn(f"{path} has games on test deals: do not train on them", stacklevel=2)

    arrays = {name: np.zeros(steps, row) for name, row in rows.items()}
    step = 0
    for _, game in verified_games(path):
        if step + len(game.actions) > steps:  # An evaluation has added it since the count.
            break
        if analyst is not None:
            seen, masks = positions_of(header, game)
            for row, position in enumerate(zip(seen[:-1], masks[:-1], strict=True), step):
                arrays["action_values"][row], (best, *_) = analyst.analyse(*position)
                arrays["values"][row], arrays["best_actions"][row] = best.value, best.actions[0]
        observation, info = env.reset(options=game.options)
        for played, action in enumerate(game.actions, 1):
            arrays["observations"][step], arrays["masks"][step] = observation, info["action_mask"]
            observation, earned, terminated, _, info = env.step(action)
            arrays["actions"][step], arrays["rewards"][step] = action, earned
            arrays["ends"][step] = played == len(game.actions)
            arrays["terminated"][step] = terminated
            step += 1
    return arrays
