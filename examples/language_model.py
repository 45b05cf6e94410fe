"""Evaluate a language model through one callable, from a prompt to the model's reply.

    python examples/language_model.py PokerSlide-v0 --model my_module:ask --games 20

Without --model a stand-in plays, which picks one of the legal moves in the prompt at random.
"""

import argparse
import pkgutil
import random
import statistics
import sys
from collections.abc import Callable
from typing import Any

import gymnasium as gym

from solitaire_envs.wrappers import TextEnv

Model = Callable[[str], str]
FIRST_VALIDATION_DEAL = 1_000_000
LEGAL = "Legal moves: "


def prompt_for(env: TextEnv, position: str, info: dict[str, Any]) -> str:
    refusal = f"Your last move was refused. {info['reason']}\n" if info["reason"] else ""
    return (
        f"You are playing a card game.\n\n{env.instructions}\n\n{position}\n{refusal}"
        f"{LEGAL}{', '.join(info['legal_moves'])}\n"
        "Think if you like, then write your move alone on the last line."
    )


def move_in(reply: str) -> str:
    """The reply's last line, without the marks that models put around an answer."""
    lines = [line.strip(" \t\r`*\"'.") for line in reply.split("\n")]
    return next((line for line in reversed(lines) if line), "")


def evaluate(model: Model, env_id: str, games: int, max_steps: int = 200) -> dict[str, float]:
    """The share of games won, the mean score, and the share of moves that were refused."""
    env = TextEnv(gym.make(env_id, obs_type="cards", max_episode_steps=max_steps))
    wins, scores, refused = [], [], []
    for deal in range(FIRST_VALIDATION_DEAL, FIRST_VALIDATION_DEAL + games):
        position, info = env.reset(options={"deal": deal})
        terminated = truncated = False
        while not (terminated or truncated):
            reply = model(prompt_for(env, position, info))
            position, _, terminated, truncated, info = env.step(move_in(reply))
            refused.append(info["illegal"])
        wins.append(info["is_success"])
        scores.append(info["score"] if terminated else 0)  # So that stalling never pays.
    results = {"won": wins, "score": scores, "refused": refused}
    return {name: statistics.fmean(values) for name, values in results.items()}


def stand_in(prompt: str) -> str:
    moves = prompt.rpartition(LEGAL)[2].splitlines()[0].split(", ")
    return f"I will try this one.\n{random.Random(prompt).choice(moves)}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("env_id", nargs="?", default="PokerSlide-v0")
    parser.add_argument("--model", help="module:function, from a prompt to a reply")
    parser.add_argument("--games", type=int, default=5)
    parser.add_argument("--max-steps", type=int, default=200, help="moves a game, refused or not")
    given = parser.parse_args()
    sys.path.append("")  # The model's module may be in the current folder.
    model = pkgutil.resolve_name(given.model) if given.model else stand_in
    result = evaluate(model, given.env_id, given.games, given.max_steps)
    print(
        f"The model won {result['won']:.0%} of {given.games} games and scored "
        f"{result['score']:.1f} on average; {result['refused']:.0%} of its moves were refused."
    )
