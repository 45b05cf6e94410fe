"""Every agent on every id, on the first test deals, and the planner's strength against its time.

Each row's record and result are kept in the output folder, so the same command carries on after a
stop. The record of an agent that has changed since is refused.
"""

import dataclasses
import itertools
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import typer
from scipy.stats import ttest_rel

from solitaire_agents import evaluate, records
from solitaire_envs import ENV_IDS

FOUR_SUITS, POKER_SLIDE = "Spider-4Suit-v0", "PokerSlide-v0"
HIGH_EFFORTS = {FOUR_SUITS: 4.0, POKER_SLIDE: 16.0}
FOLDER = Path("runs/strength")
LOW_EFFORTS = (0.01, 0.1)
HUMAN_WINS = 48.7  # Steve Brown's, in 306 other deals.

Result = dict[str, Any]


class Row(NamedTuple):
    env_id: str
    agent: str
    keywords: dict[str, Any]
    games: int
    open_cards: bool = False

    @property
    def name(self) -> str:
        opened = ["open"] if self.open_cards else []
        return "-".join(map(str, [self.env_id, self.agent, *self.keywords.values(), *opened]))


def planner_row(env_id: str, effort: float, games: int) -> Row:
    keywords: dict[str, Any] = {} if effort == 1 else {"effort": effort}
    objective = {"objective": "points"} if env_id == POKER_SLIDE else {}
    return Row(env_id, "planner", keywords | objective, games)


def rows_of(env_id: str, games: int) -> Iterator[Row]:
    for agent in ("random", "greedy", "ppo", "search", "planner"):
        yield Row(env_id, agent, {}, games)
    if env_id == POKER_SLIDE:
        yield planner_row(env_id, 1, games)
    if env_id == FOUR_SUITS:  # The comparison with a person needs more games.
        yield planner_row(env_id, 1, 2 * games)
    if env_id in HIGH_EFFORTS:
        yield planner_row(env_id, HIGH_EFFORTS[env_id], games)
    yield Row(env_id, "solver", {}, games, open_cards=True)


def record_of(folder: Path, row: Row) -> Path:
    return folder / f"{row.name}.jsonl"


def result_of(folder: Path, row: Row, jobs: int = 1) -> Result:
    """The record is checked every time. The first result is kept, since only it has the times."""
    print("playing", row.name, file=sys.stderr)
    rules = {"open_cards": True} if row.open_cards else {}
    given: dict[str, Any] = {"agent_kwargs": row.keywords, "env_kwargs": rules, "jobs": jobs}
    result = evaluate(row.agent, row.env_id, row.games, out=record_of(folder, row), **given)
    path = folder / f"{row.name}-{row.games}.json"
    if result.resumed < row.games or not path.exists():
        path.write_text(json.dumps(dataclasses.asdict(result)))
    return json.loads(path.read_text())


def seconds_per_game(result: Result) -> float:
    return result["cpu_seconds"] / max(result["games"] - result["resumed"], 1)


def table_row(result: Result) -> str:
    low, high = result["win_rate_ci"]
    lowest, highest = result["mean_score_ci"]
    digits = 1 if result["env_id"] == POKER_SLIDE else 2
    notes = [f"{name} {value}" for name, value in result["agent_kwargs"].items()]
    cells = [
        result["env_id"],
        ", ".join([f"`{result['agent']}`", *notes, *["open cards"] * result["open_cards"]]),
        f"{result['games']:,}",
        f"{result['win_rate']:.1%} [{low:.1%}, {high:.1%}]",
        f"{result['mean_score']:.{digits}f} [{lowest:.{digits}f}, {highest:.{digits}f}]",
        str(result["truncated"]),
        f"{1000 * seconds_per_game(result):,.1f}",
    ]
    return f"| {' | '.join(cells)} |"


def paired_gain(folder: Path, row: Row, other: Row) -> str:
    """In points at Poker Slide and in wins per hundred at Spider, with its 95% interval."""
    result_of(folder, other)
    ours, theirs = (
        [
            game.score if row.env_id == POKER_SLIDE else 100 * game.won
            for game in itertools.islice(records.read_games(record_of(folder, each)), row.games)
        ]
        for each in (row, other)
    )
    low, high = ttest_rel(ours, theirs).confidence_interval()
    return f"{row.name} over {other.name}: {(low + high) / 2:+.1f} [{low:+.1f}, {high:+.1f}]"


def remark(folder: Path, row: Row) -> str | None:
    """What a row's record shows beyond the table."""
    if row.agent == "search":
        return paired_gain(folder, row, Row(row.env_id, "ppo", {}, row.games))
    if row == planner_row(FOUR_SUITS, HIGH_EFFORTS[FOUR_SUITS], row.games):
        return paired_gain(folder, row, planner_row(FOUR_SUITS, 1, row.games))
    if row.agent != "solver":
        return None
    if row.env_id == POKER_SLIDE:
        planner = planner_row(POKER_SLIDE, HIGH_EFFORTS[POKER_SLIDE], row.games)
        return paired_gain(folder, row, planner)
    games = itertools.islice(records.read_games(record_of(folder, row)), row.games)
    return f"{row.name} leaves unsolved: {[game.deal for game in games if not game.won]}"


def draw(folder: Path, games: int, jobs: int, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.8), layout="constrained")
    wins, points = figure.subplots(1, 2, width_ratios=(3, 2))
    for env_id in ENV_IDS:
        for_points = env_id == POKER_SLIDE
        axes, key, scale = (points, "mean_score", 1) if for_points else (wins, "win_rate", 100)
        *_, solver = rows_of(env_id, games)
        efforts = sorted({*LOW_EFFORTS, 1, HIGH_EFFORTS.get(env_id, 1)})
        curve = [result_of(folder, planner_row(env_id, effort, games), jobs) for effort in efforts]
        seconds = [seconds_per_game(result) for result in curve]
        axes.semilogx(seconds, [scale * result[key] for result in curve], "o-", label=env_id)
        bounds = ([scale * result[f"{key}_ci"][end] for result in curve] for end in (0, 1))
        axes.fill_between(seconds, *bounds, alpha=0.2)
        if env_id in (FOUR_SUITS, POKER_SLIDE):
            label = "Solver, open cards" + ("" if for_points else ", 4 suits")
            axes.axhline(scale * result_of(folder, solver)[key], c="grey", ls=":", label=label)
    wins.axhline(HUMAN_WINS, c="black", ls="--", lw=1, label="A person, 4 suits, other deals")
    wins.set(xlabel="CPU seconds a game", ylabel="Wins, %", ylim=(0, 102))
    points.set(xlabel="CPU seconds a game", ylabel="Mean score")
    for axes in (wins, points):
        axes.legend(fontsize="small")
    figure.savefig(path, dpi=110)


def main(
    folder: Path = FOLDER,
    games: int = 1000,
    env_id: list[str] | None = None,
    agent: list[str] | None = None,
    plot: Path | None = None,
    jobs: int = 1,
) -> None:
    """Print the table as Markdown. --env-id and --agent, which can repeat, choose part of it."""
    rows = [row for each in env_id or ENV_IDS for row in rows_of(each, games)]
    rows = [row for row in rows if not agent or row.agent in agent]
    print("| Id | Agent | Deals | Wins | Mean score | Truncated | CPU ms a game |")
    print("|---|---|---|---|---|---|---|")
    for row in rows:
        print(table_row(result_of(folder, row, jobs)), flush=True)
    print("", *filter(None, (remark(folder, row) for row in rows)), sep="\n")
    if plot:
        draw(folder, games, jobs, plot)


if __name__ == "__main__":
    typer.run(main)
