"""The peers of `speed.py`, in an environment of their own.

Reads a peer's name a line and answers with its steps a CPU-second, or `null` if not installed.
"""

import functools
import json
import sys
import time
from collections.abc import Callable

import numpy as np


@functools.cache
def pgx_2048(games: int = 1024, steps: int = 60) -> Callable[[], int]:
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make("2048")
    step = jax.jit(jax.vmap(auto_reset(env.step, env.init)))
    keys = list(jax.random.split(jax.random.PRNGKey(0), (steps + 1, games)))
    state = start = jax.jit(jax.vmap(env.init))(keys.pop())
    rng, actions = np.random.default_rng(0), []
    for key in keys:
        mask = np.asarray(state.legal_action_mask)
        actions.append(jax.numpy.asarray((rng.random(mask.shape) + mask).argmax(axis=1)))
        state = step(state, actions[-1], key)

    def play() -> int:
        state = start
        for action, key in zip(actions, keys, strict=True):
            state = step(state, action, key)
        jax.block_until_ready(state)
        return games * steps

    return play


@functools.cache
def openspiel_klondike(episodes: int = 40) -> Callable[[], int]:
    import pyspiel
    from open_spiel.python.observation import make_observation

    game, rng = pyspiel.load_game("solitaire"), np.random.default_rng(0)
    observation = make_observation(game)
    histories = []
    for _ in range(episodes):
        state, history = game.new_initial_state(), []
        while not state.is_terminal():
            history.append((int(rng.choice(state.legal_actions())), state.is_chance_node()))
            state.apply_action(history[-1][0])
        histories.append(history)

    def play() -> int:
        steps = 0
        for history in histories:
            state = game.new_initial_state()
            for action, by_chance in history:
                if not by_chance:
                    observation.set_from(state, 0)
                    state.legal_actions_mask()
                    steps += 1
                state.apply_action(action)
        return steps

    return play


def rate(name: str) -> float | None:
    try:
        play = {"pgx": pgx_2048, "openspiel": openspiel_klondike}[name]()
    except ModuleNotFoundError:
        return None
    start = time.process_time()
    return play() / (time.process_time() - start)


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(rate(line.strip())), flush=True)
