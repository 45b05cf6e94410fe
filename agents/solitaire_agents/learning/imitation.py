"""A warm start: the policy learns the planner's moves, and the critic the returns they earn."""

from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import torch
from numpy.typing import NDArray

from solitaire_agents.interface.agent import Agent
from solitaire_agents.learning.features import NEVER
from solitaire_agents.learning.models import seed_for
from solitaire_agents.learning.settings import Settings
from solitaire_agents.registry.factories import make

EFFORT = 0.1  # More games of a weaker teacher teach more for the time.
GAMES_AT_ONCE = 128
EPOCHS = 4
BATCH = 256
LEARNING_RATE = 3e-3


class Samples(NamedTuple):
    observations: NDArray[np.int8]
    masks: NDArray[np.int8]
    actions: NDArray[np.int64]
    returns: NDArray[np.float32]


def make_teacher(env_id: str) -> Agent:
    return make("planner", env_id, effort=EFFORT)


def imitate(
    policy: Any, planner: Agent, settings: Settings, progress: Callable[[int, int], None]
) -> None:
    """Let the planner play `settings.imitate` training deals, and learn from each batch in turn."""
    optimizer = torch.optim.Adam(policy.parameters(), LEARNING_RATE)
    for done in range(0, settings.imitate, GAMES_AT_ONCE):
        progress(done, settings.imitate)
        games = min(GAMES_AT_ONCE, settings.imitate - done)
        samples = _watch(planner, settings, games, seed_for(settings.seed, done, 1))
        spread = float(samples.returns.var()) + 1
        for _ in range(EPOCHS):
            order = np.random.permutation(len(samples.actions))
            for batch in np.array_split(order, len(order) // BATCH + 1):
                parts = (torch.as_tensor(part[batch], device=policy.device) for part in samples)
                observations, masks, actions, returns = parts
                log_probs = policy.get_distribution(observations, masks).log_prob(actions)
                errors = policy.predict_values(observations).flatten() - returns
                # A policy gives no chance to a move that only mirrors another: skip those.
                loss = (
                    errors.square().mean() / spread - (log_probs * (log_probs > NEVER / 2)).mean()
                )
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()


def _watch(planner: Any, settings: Settings, games: int, seed: int) -> Samples:
    """Two batches of one seed play the same games: the teacher's view, and the student's."""
    arguments = {k: value for k, value in settings.training_env_kwargs.items() if k != "no_repeats"}
    shared = {"obs_dtype": "int8", "deals": arguments["deals"]}
    teacher = gym.make_vec(settings.env_id, games, **planner.env_kwargs | shared)
    student = gym.make_vec(settings.env_id, games, **planner.env_kwargs | arguments)
    (shown, info), (seen, _) = teacher.reset(seed=seed), student.reset(seed=seed)
    running = np.ones(games, np.bool_)
    steps: list[tuple[NDArray, ...]] = []
    while running.any():
        masks = info["action_mask"] * running[:, None]
        actions = planner.act(shown, masks, running & (len(steps) == 0))
        shown, _, over, truncated, info = teacher.step(actions)
        next_seen, rewards, *_ = student.step(actions)
        steps.append((running, seen[running], masks[running], actions[running], rewards[running]))
        seen, running = next_seen, running & ~(over | truncated)

    later, parts = np.zeros(games, np.float32), []
    for played, *sample, rewards in reversed(steps):
        later[played] = (
            rewards - settings.tuning["move_cost"] + settings.tuning["gamma"] * later[played]
        )
        parts.append((*sample, later[played]))
    return Samples(*map(np.concatenate, zip(*parts, strict=True)))
