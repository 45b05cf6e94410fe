"""A trained policy as an agent: one forward pass a move, and no search."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3.common.policies import BasePolicy

from solitaire_agents.interface.agent import AGENT_ENV_KWARGS, checked_masks
from solitaire_agents.learning.evaluator import logits_of, prepare_to_play
from solitaire_agents.learning.models import make_policy
from solitaire_agents.learning.own_policies import PolicyLike
from solitaire_agents.learning.settings import Settings
from solitaire_agents.learning.threads import torch_threads
from solitaire_agents.learning.weights import Weights, read_weights, shipped_path, with_class
from solitaire_agents.seeding import GameStreams
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import load_game


class PolicyAgent:
    """Plays the legal action that the policy likes best, even if it was trained without masks.

    Where the env lets positions repeat, that would loop, so there it draws from the policy.
    """

    def __init__(
        self,
        policy: BasePolicy,
        settings: Settings,
        seed: int,
        note: str = "",
        digest: str | None = None,
    ) -> None:
        arguments = settings.env_kwargs
        self.env_kwargs = {name: arguments[name] for name in AGENT_ENV_KWARGS if name in arguments}
        self.note = note  # What to say beside its results.
        self.digest = digest
        self.has_own_policy = settings.own_class is not None
        self._policy = policy
        game = load_game(settings.env_id)
        self._layout, self._actions = game.observations[arguments["obs_type"]].layout, game.actions
        self._streams = GameStreams(seed) if arguments.get("no_repeats") is False else None

    def act(
        self,
        observations: NDArray[np.int8],
        masks: NDArray[np.int8],
        first: NDArray[np.bool_] | None = None,
    ) -> NDArray[np.int64]:
        seen = self._layout.records(observations)
        legal = checked_masks(masks, len(seen), self._actions) != 0
        running = legal.any(axis=1)
        actions = np.zeros(len(seen), np.int64)
        draws = None if self._streams is None else self._streams.uniform(observations, first)
        if running.any():
            logits = self._logits(np.asarray(observations)[running], legal[running])
            logits = np.where(legal[running], logits, -np.inf)
            if draws is None:
                actions[running] = logits.argmax(axis=1)
            else:
                below = np.exp(logits - logits.max(axis=1, keepdims=True)).cumsum(axis=1)
                actions[running] = (below > draws[running, None] * below[:, -1:]).argmax(axis=1)
        return actions

    @torch_threads(1)
    @torch.no_grad()
    def _logits(self, observations: NDArray[np.int8], legal: NDArray[np.bool_]) -> NDArray:
        return logits_of(self._policy, observations, legal).float().cpu().numpy()


def from_run(
    path: Path, env_id: str, seed: int = 0, policy: PolicyLike | None = None
) -> PolicyAgent:
    """The best checkpoint of a run, or a weights file. Spider weights play any Spider id."""
    loaded, weights = load_policy(Path(path), env_id, policy)
    return PolicyAgent(loaded, weights.settings, seed, weights.note, weights.digest)


def load_policy(
    path: Path, env_id: str, own: PolicyLike | None = None
) -> tuple[BasePolicy, Weights]:
    """Ready to play. `own` is the class that the user names for it."""
    weights = read_weights(path)
    if _shape_of(env_id) != _shape_of(weights.settings.env_id):
        raise InputError(f"{path} was trained on {weights.settings.env_id}, not on {env_id}")
    weights.settings = with_class(weights.settings, path, own, "--set policy=")
    policy = make_policy(weights.settings)
    weights.give_to(policy, path)
    prepare_to_play(policy, weights.settings)
    return policy, weights


def shipped(env_id: str, seed: int = 0) -> PolicyAgent:
    """The `ppo` agent: the weights that come with the package."""
    return from_run(shipped_path(env_id), env_id, seed)


def _shape_of(env_id: str) -> tuple[object, ...]:
    game = load_game(env_id)
    return game.actions, *(observation.layout for observation in game.observations.values())
