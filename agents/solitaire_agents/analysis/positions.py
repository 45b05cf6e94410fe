"""`analyse`: the values of a batch of positions and of their moves."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from solitaire_agents.interface.agent import AGENT_ENV_KWARGS
from solitaire_agents.interface.analyst import Line
from solitaire_agents.registry.analysts import make_analyst
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import load_game

if TYPE_CHECKING:
    from solitaire_envs.simulator import States


@dataclass(frozen=True)
class Analysis:
    """A value is the chance of a win in Spider, and the expected final score in Poker Slide.

    Attributes:
        values: `(games,)`, the value of each position; of an ended game, its result.
        action_values: `(games, actions)`, the value after each action, and NaN where it is illegal.
            The highest of a row is the position's value.
        actions: `(games,)`, the planner's choice, which has that value; 0 for an ended game.
        lines: for each game, its best few `Line`s, best first. The first begins with the choice.
    """

    values: NDArray[np.float64]
    action_values: NDArray[np.float64]
    actions: NDArray[np.int64]
    lines: list[list[Line]]


def analyse(
    env_id: str,
    observations: ArrayLike,
    masks: ArrayLike | None = None,
    effort: float = 1,
    **rules: Any,
) -> Analysis:
    """Value every legal move. Each game's answer depends on its own observation and mask alone.

    Args:
        env_id: the game.
        observations: a batch with `obs_type="cards"`, and without open cards.
        masks: the env's action masks. Without them, what is legal follows the rules.
        effort: as for the planner. The time grows about in proportion.
        **rules: the env's rule options, such as `deal_on_empty=True`.

    Raises:
        InputError: with the cause, if an observation is impossible or its mask is another's.
    """
    analyst, game = make_analyst(env_id, {"effort": effort}), load_game(env_id)
    if unknown := rules.keys() - game.rules.keys():
        options = ", ".join(game.rules) or "none"
        raise InputError(f"{min(unknown)!r} is not a rule option of {env_id}, which has {options}")
    seen = game.layout("cards").rows(observations)
    states = _states(env_id, seen, masks, rules)
    values = (states.won if analyst.scale.measure == "win" else states.scores).astype(np.float64)
    action_values = np.full((len(seen), game.actions), np.nan)
    actions, lines = np.zeros(len(seen), np.int64), [list[Line]() for _ in seen]
    for index in np.flatnonzero(~states.over).tolist():
        action_values[index], lines[index] = analyst.analyse(seen[index], states.masks[index])
        values[index], actions[index] = lines[index][0].value, lines[index][0].actions[0]
    return Analysis(values, action_values, actions, lines)


def _states(
    env_id: str, seen: NDArray[np.int8], masks: ArrayLike | None, rules: dict[str, Any]
) -> "States":
    """A mask shows the rules that it was made under, so those need not be given with it."""
    from solitaire_envs.simulator import Simulator  # Loads numba.

    def read(rules: dict[str, Any]) -> "States":
        return Simulator(env_id, obs_type="cards", **rules).from_observations(seen, 0, masks)

    try:
        return read(rules)
    except InputError as refusal:
        options = load_game(env_id).rules if masks is not None else {}
        # What an agent may choose only forbids moves.
        unset = [name for name in options if name not in (*rules, *AGENT_ENV_KWARGS)]
        for name in [name for name in unset if options[name] is False]:
            try:
                return read(rules | {name: True})
            except InputError:
                continue
        raise refusal from None
