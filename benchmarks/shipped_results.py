"""Makes the results that `solitaire compare mine.jsonl planner` reads, inside the package.

It shares its records with `strength.py`, so no game is played twice, and the same command carries
on after a stop. The record of an agent that has changed since is refused: delete it.
"""

from pathlib import Path

import strength
import typer

from solitaire_agents.evaluation.outcomes import Outcomes
from solitaire_agents.registry.descriptions import description_of
from solitaire_envs import ENV_IDS

AGENTS = ("random", "greedy", "ppo", "planner", "search")
GAMES = 1000


def main(
    folder: Path = strength.FOLDER,
    env_id: list[str] | None = None,
    agent: list[str] | None = None,
    jobs: int = 1,
) -> None:
    """--env-id and --agent, which can repeat, choose a part. Each agent plays with its defaults."""
    for name in agent or AGENTS:
        for each in env_id or ENV_IDS:
            row = strength.Row(each, name, {}, GAMES)
            print(strength.table_row(strength.result_of(folder, row, jobs)), flush=True)
            outcomes = Outcomes.of_record(strength.record_of(folder, row), GAMES)
            outcomes.write(description_of(each).results / f"{name}.json")


if __name__ == "__main__":
    typer.run(main)
