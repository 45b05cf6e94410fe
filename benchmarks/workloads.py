"""What `speed.py` times. A workload plays its games once to choose actions, then replays them."""

import functools
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import gymnasium as gym
import numpy as np

import solitaire_envs
from solitaire_envs import sample_actions

# Runs once, and returns steps a second, or None if it cannot run here.
Workload = Callable[[], float | None]

# Enough to pass the first resets of both games.
MIN_STEPS = 60
# Every workload of a game names its type, since the default is not the same in every release.
INT8: dict[str, Any] = {"obs_dtype": "int8"}
FLOAT32: dict[str, Any] = {"obs_dtype": "float32"}


def timed(
    prepare: Callable[[], Any],
    play: Callable[[], None],
    steps: int,
    clock: Callable[[], float] = time.process_time,
) -> Workload:
    def run() -> float:
        prepare()
        start = clock()
        play()
        return steps / (clock() - start)

    return run


def choose(info: dict[str, Any], space: gym.Space, rng: np.random.Generator) -> Any:
    if "action_mask" in info:
        return sample_actions(info["action_mask"], rng)
    return space.sample()  # CartPole has no illegal actions.


def single(env_id: str, steps: int = 10_000, **arguments: Any) -> Workload:
    env, rng, actions = gym.make(env_id, **arguments), np.random.default_rng(0), []
    env.action_space.seed(0)
    _, info = env.reset(seed=0)
    for _ in range(steps):
        actions.append(int(choose(info, env.action_space, rng)))
        _, _, terminated, truncated, info = env.step(actions[-1])
        if terminated or truncated:
            _, info = env.reset()

    def play() -> None:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return timed(lambda: env.reset(seed=0), play, steps)


def batch(
    env_id: str, games: int, clock: Callable[[], float] = time.process_time, **arguments: Any
) -> Workload:
    envs, rng, actions = gym.make_vec(env_id, games, **arguments), np.random.default_rng(0), []
    envs.action_space.seed(0)
    _, info = envs.reset(seed=0)
    for _ in range(min(max(300_000 // games, MIN_STEPS), 3000)):
        actions.append(choose(info, envs.action_space, rng))
        info = envs.step(actions[-1])[-1]

    def play() -> None:
        for action in actions:
            envs.step(action)

    return timed(lambda: envs.reset(seed=0), play, games * len(actions), clock)


def simulator(env_id: str, games: int, observe: bool, steps: int = 300) -> Workload:
    """A search's inner loop: gather parents at random from the last children, and step them.

    Only running games are parents, since an ended one would cost less.
    """
    simulator, rng, plan = solitaire_envs.Simulator(env_id, **INT8), np.random.default_rng(0), []
    states = roots = simulator.deal(range(games))
    for _ in range(steps):
        afresh = states.over.mean() > 0.5
        states = roots if afresh else states
        parents = rng.choice(np.flatnonzero(~states.over), games)
        actions = sample_actions(states[parents].masks, rng)
        states, _ = simulator.step(states[parents], actions)
        plan.append((afresh, parents, actions))

    def play() -> None:
        states = roots
        for afresh, parents, actions in plan:
            states, _ = simulator.step((roots if afresh else states)[parents], actions)
            if observe:
                simulator.observe(states)

    return timed(lambda: None, play, games * steps)


def side_by_side(env_id: str, games: int) -> Workload:
    """Two half batches that never wait for each other: the most that a second core can give."""
    halves = [batch(env_id, games // 2, time.perf_counter, **INT8) for _ in range(2)]

    def run() -> float:
        with ThreadPoolExecutor(2) as pool:
            return sum(rate or 0 for rate in pool.map(lambda half: half(), halves))

    return run


def sb3(env_id: str, games: int, native: bool, **arguments: Any) -> Workload:
    try:
        from stable_baselines3.common.vec_env import DummyVecEnv

        from solitaire_envs.sb3 import make_vec_env
    except ModuleNotFoundError:
        return lambda: None
    # Both play the same games, so the native one can choose the actions for either.
    envs: Any = make_vec_env(env_id, games, seed=0, **arguments)
    envs.reset()
    rng, actions = np.random.default_rng(0), []
    for _ in range(MIN_STEPS):
        actions.append(sample_actions(envs.action_masks(), rng))
        envs.step(actions[-1])
    if not native:
        envs = DummyVecEnv([functools.partial(gym.make, env_id, **arguments)] * games)

    def play() -> None:
        for action in actions:
            envs.step(action)

    return timed(lambda: (envs.seed(0), envs.reset()), play, games * len(actions))


def bytes_alone(env_id: str, games: int, steps: int = 300) -> Workload:
    """Fill fresh arrays the size of a step's observations and masks."""
    observations, info = gym.make_vec(env_id, games, **INT8).reset(seed=0)
    size = observations.nbytes + info["action_mask"].nbytes

    def play() -> None:
        for _ in range(steps):
            np.ones(size, np.int8)

    return timed(lambda: None, play, games * steps)
