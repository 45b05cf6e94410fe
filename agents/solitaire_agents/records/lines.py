"""The two kinds of line in a record, to and from JSON."""

import dataclasses
import importlib.metadata
import json
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from solitaire_agents.interface.agent import AGENT_ENV_KWARGS
from solitaire_agents.interface.model_agent import Usage
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import bare_id, deal_number, flag, load_game, one_of, whole_number

FORMAT = 1
MAX_STEPS = 1_000_000  # So that a game fits a line.
MAX_SCORE = 2**15
ENDINGS = ("won", "lost", "resigned", "truncated", "abandoned")
UNFINISHED = ("truncated", "abandoned")
# JSON has no such numbers, so each is written as an object that reads back as the number.
NOT_FINITE = {word: {"$float": word} for word in ("Infinity", "-Infinity", "NaN")}


@dataclass(frozen=True)
class Header:
    """Who played, and under which rules.

    Attributes:
        env_id: the id, without a module.
        env_kwargs: with defaults filled in. A `max_episode_steps` of -1 means no limit.
        agent: the agent's name.
        agent_kwargs: its keywords.
        agent_digest: its `digest`, which tells apart weights or code that go under one name.
        agent_note: what a reader of its results should know.
        seed: the agent's seed.
        version: of the package that began the record.
    """

    env_id: str
    env_kwargs: dict[str, Any]
    agent: str
    agent_kwargs: dict[str, Any]
    agent_digest: str | None
    agent_note: str
    seed: int
    version: str

    @classmethod
    def of(
        cls,
        env_id: str,
        agent: str,
        env_kwargs: Mapping[str, Any] | None = None,
        seed: int = 0,
        agent_kwargs: Mapping[str, Any] | None = None,
        agent_digest: str | None = None,
        agent_note: str = "",
    ) -> "Header":
        """A header for this version, with the env's defaults filled in."""
        env_id = bare_id(env_id)
        return cls(
            env_id,
            _with_defaults(env_id, env_kwargs or {}),
            agent,
            dict(agent_kwargs or {}),
            agent_digest,
            agent_note,
            whole_number("seed", seed, 0),
            importlib.metadata.version("solitaire-envs"),
        )

    @property
    def rules(self) -> dict[str, Any]:
        """What two records must share to be compared: all that an agent may not choose."""
        given = {k: v for k, v in self.env_kwargs.items() if k not in AGENT_ENV_KWARGS}
        return {"env_id": self.env_id} | given

    @property
    def rule_options(self) -> dict[str, Any]:
        """Those of `rules` that change what is legal, as a `Simulator` takes them."""
        options = load_game(self.env_id).rules
        return {name: value for name, value in self.rules.items() if name in options}

    @property
    def open_cards(self) -> bool:
        """Whether the observations held the hidden cards."""
        return self.env_kwargs.get("open_cards", False)

    def make_env(self, render_mode: str | None = None) -> gym.Env[Any, Any]:
        """A single env in which the record's games replay, observed in `int8` as by agents."""
        return gym.make(self.env_id, render_mode=render_mode, obs_dtype="int8", **self.env_kwargs)

    def to_line(self) -> str:
        try:
            return _line(strict_json({"format": FORMAT} | dataclasses.asdict(self)))
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"agent_kwargs cannot be written to a record: {error}") from None

    @classmethod
    def from_json(cls, fields: Any) -> "Header":
        if not isinstance(fields, dict) or "format" not in fields:
            raise InputError("this is not the header of a record, which begins with its format")
        if whole_number("format", fields["format"], 1) > FORMAT:
            raise InputError(
                f"the record has format {fields['format']} and this version reads up to {FORMAT}; "
                "upgrade solitaire-envs"
            )
        env_id = _field(fields, "env_id", str)
        if ":" in env_id:  # Reading a stranger's record must not import a module of their choice.
            raise InputError(f"env_id must be a bare id, not {reprlib.repr(env_id)}")
        return cls(
            env_id,
            _with_defaults(env_id, _field(fields, "env_kwargs", dict)),
            _field(fields, "agent", str),
            _untagged(_field(fields, "agent_kwargs", dict)),
            _field(fields, "agent_digest", str) if fields.get("agent_digest") else None,
            _field(fields, "agent_note", str) if fields.get("agent_note") else "",
            _field(fields, "seed", int),
            _field(fields, "version", str),
        )


@dataclass(frozen=True)
class GameRecord:
    """One game, which has either a `deal` number or a `deck`.

    Attributes:
        deal: the deal number.
        deck: the cards that were given instead, in dealing order.
        actions: every action, illegal ones included.
        score: as it counts.
        end: `"won"`, `"lost"`, `"resigned"`, `"truncated"` or `"abandoned"`.
        assisted: whether a person took a move back or had help.
        fingerprint: of the code, weights and settings of the built-in agent that played it.
        model_usage: the calls of a language model that played it.
    """

    deal: int | None
    deck: tuple[str, ...] | None
    actions: list[int]
    score: int
    end: str
    assisted: bool = False
    fingerprint: str | None = dataclasses.field(default=None, compare=False)
    model_usage: Usage | None = dataclasses.field(default=None, compare=False)

    @property
    def won(self) -> bool:
        """Whether the game was won."""
        return self.end == "won"

    @property
    def options(self) -> dict[str, Any]:
        """The options of the `reset` that begins this game."""
        return {"deal": self.deal} if self.deck is None else {"deck": list(self.deck)}

    @property
    def label(self) -> str:
        return f"deal {self.deal}" if self.deck is None else "a given deck"

    def to_line(self) -> str:
        result = {"score": self.score, "end": self.end}
        optional = {
            "assisted": bool(self.assisted),
            "fingerprint": self.fingerprint,
            "model_usage": self.model_usage and self.model_usage._asdict(),
        }
        marks = {name: value for name, value in optional.items() if value}
        return _line(self.options | result | marks | {"actions": self.actions})

    @classmethod
    def from_json(cls, fields: Any) -> "GameRecord":
        if not isinstance(fields, dict) or ("deal" in fields) == ("deck" in fields):
            raise InputError("this is not a game, which has either a deal or a deck")
        actions = _field(fields, "actions", list)
        if not set(map(type, actions)) <= {int}:
            raise InputError("actions must be whole numbers")
        return cls(
            deal_number(_field(fields, "deal", int)) if "deal" in fields else None,
            tuple(map(str, _field(fields, "deck", list))) if "deck" in fields else None,
            actions,
            whole_number("score", _field(fields, "score", int), -MAX_SCORE, MAX_SCORE),
            one_of("end", _field(fields, "end", str), ENDINGS),
            "assisted" in fields and _field(fields, "assisted", bool),
            _field(fields, "fingerprint", str) if fields.get("fingerprint") else None,
            _usage(_field(fields, "model_usage", dict)) if fields.get("model_usage") else None,
        )


def _usage(fields: dict[str, Any]) -> Usage:
    calls = whole_number("calls", _field(fields, "calls", int), 0)
    return Usage(
        calls,
        whole_number("refused", _field(fields, "refused", int), 0, calls),
        _field(fields, "forfeited", bool),
        _field(fields, "transcript", str) if fields.get("transcript") else None,
    )


def differences(one: Mapping[str, Any], other: Mapping[str, Any]) -> str:
    """The settings that differ, in words; empty if none does."""
    return "; ".join(
        f"{name} is {one.get(name)!r} against {other.get(name)!r}"
        for name in {**one, **other}
        if one.get(name) != other.get(name)
    )


def strict_json(fields: dict[str, Any]) -> dict[str, Any]:
    """The fields as values that any reader of JSON accepts."""
    return json.loads(_line(fields), parse_constant=NOT_FINITE.get)


def _untagged(keywords: dict[str, Any]) -> dict[str, Any]:
    def number_of(fields: dict[str, Any]) -> Any:
        return float(fields["$float"]) if fields in NOT_FINITE.values() else fields

    return {k: json.loads(json.dumps(v), object_hook=number_of) for k, v in keywords.items()}


def _with_defaults(env_id: str, given: Mapping[str, Any]) -> dict[str, Any]:
    game = load_game(env_id)
    limit = gym.spec(env_id).max_episode_steps
    defaults = {
        "obs_type": "features",
        **game.rules,
        "max_episode_steps": limit,
        "open_cards": False,
    }
    for name in given:
        if name not in defaults:
            raise InputError(f"the settings of {env_id} are {', '.join(defaults)}, not {name!r}")
    chosen = defaults | dict(given)
    if flag("open_cards", chosen.pop("open_cards")):  # A record of fair play has no such key.
        chosen["open_cards"] = True
    game.layout(chosen["obs_type"], "open_cards" in chosen)  # Refuses what the game lacks.
    if chosen["max_episode_steps"] != -1:
        steps = whole_number("max_episode_steps", chosen["max_episode_steps"], 1, MAX_STEPS)
        chosen["max_episode_steps"] = steps
    return chosen | dict(load_game(env_id, **{name: chosen[name] for name in game.rules}).rules)


_KINDS = {str: "text", int: "a whole number", bool: "true or false", list: "a list", dict: "a dict"}


def _field(fields: dict[str, Any], name: str, kind: type) -> Any:
    if name not in fields:
        raise InputError(f"{name} is missing")
    if type(fields[name]) is not kind:
        raise InputError(f"{name} must be {_KINDS[kind]}, not {reprlib.repr(fields[name])}")
    return fields[name]


def _line(fields: dict[str, Any]) -> str:
    return json.dumps(fields, separators=(",", ":"), default=_plain) + "\n"


def _plain(value: Any) -> Any:
    """NumPy's numbers as Python's, and any other keyword of an agent as text."""
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else repr(value)
