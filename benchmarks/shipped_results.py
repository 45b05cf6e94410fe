"""Makes the results that `solitaire compare mine.jsonl planner` reads, inside the package.

Each agent's record is kept in the output folder, so the same command carries on after a stop.
Empty the folder after changing an agent.
"""

import sys
from pathlib import Path

import typer

from solitaire_agents import evaluate
from solitaire_agents.evaluation.outcomes import Outcomes
from solitaire_agents.registry.descriptions import description_of
from solitaire_envs import ENV_IDS

AGENTS = ("random", "greedy", "ppo", "planner", "search")
GAMES = 1000


def main(
    folder: Path = Path("runs/shipped-results"),
    env_id: list[str] | None = None,
    agent: list[str] | None = None,
    jobs: int = 1,
) -> None:
    """--env-id and --agent, which can repeat, choose a part. Each agent plays with its defaults."""
    for name in agent or AGENTS:
        for each in env_id or ENV_IDS:
            record = folder / f"{each}-{name}.jsonl"
            result = evaluate(name, each, GAMES, jobs=jobs, out=record)
            Outcomes.of_record(record).write(description_of(each).results / f"{name}.json")
            print(f"{each}, {name}: {result.wins} wins, {result.mean_score:.2f}", file=sys.stderr)


if __name__ == "__main__":
    typer.run(main)
