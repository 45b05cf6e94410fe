"""One agent playing one batch of deals to the end."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from solitaire_agents.evaluation.agent_spec import declared_digest
from solitaire_agents.evaluation.fingerprint import fingerprint
from solitaire_agents.interface.agent import Agent, actions_of
from solitaire_agents.interface.model_agent import ModelAgent
from solitaire_agents.interface.open_cards import agent_under
from solitaire_agents.records.lines import GameRecord, Header
from solitaire_agents.records.referee import result_of
from solitaire_agents.registry.factories import make_from
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import DEAL_SETS

# A spare slot is stepped too, so a copy of a running game there would show its hidden cards.
SPARE_DEAL, _ = DEAL_SETS["train"]


@dataclass(frozen=True)
class Job:
    """All that a worker needs in order to play any of an evaluation's batches."""

    env_id: str  # With its `module:` prefix, if any, which registers the game in a worker.
    header: Header
    agent: str | Agent
    slots: int
    deck: tuple[str, ...] | None
    fingerprinted: bool = False
    transcripts: Path | None = None
    key: uuid.UUID = field(default_factory=uuid.uuid4)


class Played(NamedTuple):
    games: list[GameRecord]
    cpu_seconds: float


class Player:
    def __init__(self, job: Job) -> None:
        self.job, header = job, job.header
        agent = _own_agent(job.agent, job) if isinstance(job.agent, str) else job.agent
        self._agent = agent_under(
            agent, header.agent, job.env_id, header.env_kwargs, job.transcripts
        )
        self._model = self._agent if isinstance(self._agent, ModelAgent) else None
        self._envs = gym.make_vec(job.env_id, job.slots, obs_dtype="int8", **header.env_kwargs)
        # One step with no game running, so that starting up does not count as play.
        observations, info = self._envs.reset(seed=0)
        self._agent.act(observations, 0 * info["action_mask"], np.ones(job.slots, np.bool_))
        self._envs.step(np.zeros(job.slots, np.int64))
        self._fingerprint = fingerprint(header) if job.fingerprinted else None

    def play(self, deals: Sequence[int]) -> Played:
        """Play a deal a slot. A slot that is spare, or whose game has ended, has an empty mask."""
        from solitaire_agents.evaluation.clock import cpu_seconds  # Loads numba.

        began, slots, deck = cpu_seconds(), self.job.slots, self.job.deck
        spare = [SPARE_DEAL] * (slots - len(deals))
        options = {"deck": deck} if deck else {"deal": [*deals, *spare]}
        observations, info = self._envs.reset(seed=0, options=options)
        running = np.arange(slots) < len(deals)
        first = np.ones(slots, np.bool_)
        moves: list[np.ndarray] = []
        endings = {}
        while running.any():
            masks = info["action_mask"] * running[:, None]
            actions = actions_of(self._agent, observations, masks, first)
            moves.append(np.where(running, actions, False))
            observations, _, over, truncated, info = self._envs.step(moves[-1])
            for slot in np.flatnonzero(running & (over | truncated)).tolist():
                outcome = int(info["score"][slot]), over[slot], info["is_success"][slot]
                endings[slot] = len(moves), outcome
                running[slot] = False
            first = np.zeros(slots, np.bool_)

        table, games = np.array(moves), []
        for slot, deal in enumerate(deals):
            steps, outcome = endings[slot]
            played = table[:steps, slot].tolist()
            result = result_of(self.job.header, played, *outcome)
            start = None if deck else deal, deck
            usage = self._model.usage(slot) if self._model else None
            games.append(
                GameRecord(
                    *start, played, *result, fingerprint=self._fingerprint, model_usage=usage
                )
            )
        return Played(games, cpu_seconds() - began)


def _own_agent(name: str, job: Job) -> Agent:
    """A worker's agent, which must be the one that the header names."""
    agent = make_from(name, job.env_id, job.header.seed, job.header.agent_kwargs)
    if (digest := declared_digest(agent)) != job.header.agent_digest:
        raise InputError(
            f"a worker's {name} has the digest {digest}, not {job.header.agent_digest}; "
            "its files must be the same on every machine, and not change during an evaluation"
        )
    return agent


_player: Player | None = None


def play_in_worker(job: Job, deals: Sequence[int]) -> Played:
    """A worker keeps its agent and env from one batch of a job to the next."""
    return player_for(job.key, lambda: job).play(deals)


def player_for(key: uuid.UUID, load_job: Callable[[], Job]) -> Player:
    """This worker's player of the job that has `key`."""
    global _player
    if _player is None or _player.job.key != key:
        _player = Player(load_job())
    return _player
