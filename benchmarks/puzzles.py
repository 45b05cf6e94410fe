"""The built-in agents and two cheap rules on the test puzzles, as a Markdown table.

Needs `pip install ".[train]"`. Each agent sees a puzzle as the first position of a game.
"""

import numpy as np

from solitaire_agents import make
from solitaire_agents.language import puzzle_reward, puzzles
from solitaire_envs import ENV_IDS, Simulator, text

AGENTS = ("random", "greedy", "ppo", "planner")
RULES = {"First move listed": 0, "Last move listed": -1}


def answers(name: str, env_id: str, rows: list[dict]) -> list[str]:
    if name in RULES:
        return [row["moves"][RULES[name]] for row in rows]
    agent = make(name, env_id)
    simulator = Simulator(env_id, obs_dtype="int8", **agent.env_kwargs)
    seen = np.array([text.parse_position(env_id, row["position"]) for row in rows])
    states = simulator.from_observations(seen, seed=0)
    actions = agent.act(simulator.observe(states), states.masks, np.ones(len(rows), bool))
    return [text.move_name(env_id, *each) for each in zip(seen, actions.tolist(), strict=True)]


def cell(name: str, env_id: str) -> str:
    """The mean reward, and the share that is solved."""
    rows = puzzles(env_id)
    columns = {key: [row[key] for row in rows] for key in rows[0]}
    rewards = np.array(puzzle_reward(answers(name, env_id, rows), **columns))
    return f"{rewards.mean():.2f} ({(rewards == 1).mean():.0%})"


if __name__ == "__main__":
    print(f"| | {' | '.join(ENV_IDS)} |\n|---|{'---|' * len(ENV_IDS)}")
    for name in (*RULES, *AGENTS):
        label = name if name in RULES else f"`{name}`"
        print(f"| {label} | {' | '.join(cell(name, env_id) for env_id in ENV_IDS)} |")
