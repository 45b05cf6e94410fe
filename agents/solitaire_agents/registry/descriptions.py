"""What the agents know of each game. The rest of the package asks here, and never reads an id."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from solitaire_agents.interface.puzzle_rules import PuzzleRules
from solitaire_envs import ENV_IDS
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import bare_id


@dataclass(frozen=True, kw_only=True)
class GameDescription:
    """The agents, policies and defaults of one env id. Code is named, and imported on first use.

    Attributes:
        agents: for each name, the `"module:factory"` that `make` calls.
        analyst: the `"module:Class"` of the game's `Analyst`, which values its moves.
        policies: for `"game"`, the `"module:Class"` of the game's own `GamePolicy`, and for
            `"raw"` that of its `RawPolicy`.
        networks: the `"module:Class"` of each plain torch module that `learning` exports.
        weights: the file that the agent `ppo` plays with.
        results: the folder of the results that `compare` reads for a built-in agent's name.
        training: for each policy, `"mlp"` too, the settings that differ from the algorithm's.
        steps: how many env steps `train` takes unless told otherwise.
        steps_by_policy: the same, for each policy that takes another number.
        rollout: how many of the policy's actions the agent `search` plays after a line, unless
            told otherwise.
        delay: the seconds between moves in `watch` and `replay`.
        scores: bounds on a game's score, for the interval of a mean.
        score_reach: how far below the lowest score of a sample, and above its highest, that
            interval allows for scores that were not seen. As far as the bounds unless given.
        puzzles: which positions make puzzles for language models. They need an `analyst` too.
    """

    agents: Mapping[str, str] = field(default_factory=dict)
    analyst: str | None = None
    policies: Mapping[str, str] = field(default_factory=dict)
    networks: tuple[str, ...] = ()
    weights: Path | None = None
    results: Path | None = None
    training: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    steps: int = 1_000_000
    steps_by_policy: Mapping[str, int] = field(default_factory=dict)
    rollout: int = 0
    delay: float = 0.6
    scores: tuple[int, int] | None = None
    score_reach: tuple[int, int] | None = None
    puzzles: PuzzleRules | None = None


DESCRIPTIONS: dict[str, GameDescription] = {}
_first_descriptions: dict[str, GameDescription] = {}


def register_description(env_id: str, description: GameDescription) -> None:
    """Give a registered game its own agents, policies and defaults."""
    if not isinstance(description, GameDescription):
        raise InputError(f"description must be a GameDescription, not {type(description).__name__}")
    DESCRIPTIONS[bare_id(env_id)] = description
    _first_descriptions.setdefault(bare_id(env_id), description)


def description_of(env_id: str) -> GameDescription:
    """A game with no description of its own has the general agents and defaults."""
    return DESCRIPTIONS.get(bare_id(env_id), GameDescription())


def is_shipped_game(env_id: str) -> bool:
    """Whether both the game and its description are those that come with the package."""
    env_id = bare_id(env_id)
    return env_id in ENV_IDS and description_of(env_id) is _first_descriptions[env_id]
