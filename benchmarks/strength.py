"""Every agent on every id, on the first test deals, and the planner's strength against its effort.

Each result is kept in the output folder, so the same command carries on after a stop. Empty the
folder after changing an agent.
"""

import dataclasses
import json
import sys
from pathlib import Path
from typing import Any

import typer

from solitaire_agents import evaluate
from solitaire_envs import ENV_IDS

EFFORTS = (0.01, 0.05, 0.2, 1.0)
POKER_SLIDE = "PokerSlide-v0"

Result = dict[str, Any]


def result_of(folder: Path, games: int, env_id: str, agent: str, **keywords: Any) -> Result:
    path = folder / ("-".join(map(str, [env_id, games, agent, *keywords.values()])) + ".json")
    if not path.exists():
        print("playing", path.stem, file=sys.stderr)
        # One game first, so that compiling is not timed.
        evaluate(agent, env_id, 1, deals="validation", agent_kwargs=keywords)
        result = evaluate(agent, env_id, games, agent_kwargs=keywords)
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(dataclasses.asdict(result)))
    return json.loads(path.read_text())


def objectives(env_id: str) -> list[dict[str, str]]:
    return [{"objective": "win"}, {"objective": "points"}] if env_id == POKER_SLIDE else [{}]


def table_row(result: Result) -> str:
    low, high = result["win_rate_ci"]
    least, most = result["mean_score_ci"]
    objective = result["agent_kwargs"].get("objective")
    digits = 1 if result["env_id"] == POKER_SLIDE else 2
    cells = [
        result["env_id"],
        f"`{result['agent']}`" + (f", {objective}" if objective else ""),
        f"{result['win_rate']:.1%} [{low:.1%}, {high:.1%}]",
        f"{result['mean_score']:.{digits}f} [{least:.{digits}f}, {most:.{digits}f}]",
        str(result["truncated"]),
        f"{1000 * result['cpu_seconds'] / result['games']:.1f}",
    ]
    return f"| {' | '.join(cells)} |"


def draw(curves: list[list[Result]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.6), layout="constrained")
    wins, points = figure.subplots(1, 2, width_ratios=(3, 2))
    for curve in curves:
        for_points = curve[0]["agent_kwargs"].get("objective") == "points"
        axes, key, scale = (points, "mean_score", 1) if for_points else (wins, "win_rate", 100)
        efforts = [result["agent_kwargs"]["effort"] for result in curve]
        values = [scale * result[key] for result in curve]
        axes.semilogx(efforts, values, "o-", label=curve[0]["env_id"])
        bounds = ([scale * result[f"{key}_ci"][end] for result in curve] for end in (0, 1))
        axes.fill_between(efforts, *bounds, alpha=0.2)
    wins.set(xlabel="Effort", ylabel="Wins, %", ylim=(0, 102))
    points.set(xlabel="Effort", ylabel="Mean score", title="Poker Slide, for points")
    wins.legend(fontsize="small")
    figure.savefig(path, dpi=110)


def main(
    folder: Path = Path("runs/strength"),
    games: int = 1000,
    env_id: list[str] | None = None,
    agent: list[str] | None = None,
    plot: Path | None = None,
) -> None:
    """Print the table as Markdown. --env-id and --agent, which can repeat, choose part of it."""
    env_ids = env_id or ENV_IDS
    print("| Id | Agent | Wins | Mean score | Truncated | CPU ms a game |")
    print("|---|---|---|---|---|---|")
    for each in env_ids:
        for name in agent or ("random", "greedy", "ppo", "planner"):
            variants = [{"effort": 1.0, **objective} for objective in objectives(each)]
            for keywords in variants if name == "planner" else [{}]:
                print(table_row(result_of(folder, games, each, name, **keywords)), flush=True)
    if plot:
        curves = [
            [result_of(folder, games, each, "planner", effort=e, **objective) for e in EFFORTS]
            for each in env_ids
            for objective in objectives(each)
        ]
        draw(curves, plot)


if __name__ == "__main__":
    typer.run(main)
