"""How good the move values are, on validation deals: calibration, advice, luck and losses.

What is finished is kept in the folder, so the same command carries on after a stop. Empty the
folder after changing an agent or an analyst.
"""

import functools
import itertools
import pickle
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import gymnasium as gym
import numpy as np
import typer

from solitaire_agents import evaluate, records
from solitaire_agents.analysis.games import GameReview, Reviewer, result_of
from solitaire_agents.analysis.luck import adjusted_estimate
from solitaire_agents.analysis.review import summary_of
from solitaire_agents.analysis.words import number_format
from solitaire_agents.cli.output import with_interval
from solitaire_agents.evaluation.clock import cpu_seconds
from solitaire_agents.evaluation.intervals import rate_difference_interval
from solitaire_agents.interface.analyst import Analyst
from solitaire_agents.records.positions import positions_of
from solitaire_agents.registry.analysts import make_analyst, scale_of
from solitaire_agents.storage.atomic import write_whole
from solitaire_envs import ENV_IDS

ONE_SUIT, TWO_SUITS, FOUR_SUITS, POKER_SLIDE = ENV_IDS
CALIBRATION_GAMES = {ONE_SUIT: 400, TWO_SUITS: 400, FOUR_SUITS: 1000, POKER_SLIDE: 300}
ADVISED_GAMES = {ONE_SUIT: 300, TWO_SUITS: 10, FOUR_SUITS: 20}
REVIEWED_GAMES = {(FOUR_SUITS, "planner"): 200, (FOUR_SUITS, "ppo"): 100}  # Otherwise 60.
AGENTS = ("planner", "ppo", "greedy")
POSITIONS_PER_GAME = 4
FEW_GAMES = 30
CHUNK = 10

Done = TypeVar("Done")


def games_of(folder: Path, env_id: str, agent: str, count: int) -> tuple[records.Header, list[Any]]:
    path = folder / f"{env_id}-{agent}.jsonl"
    if not path.exists() or sum(1 for _ in records.read_games(path)) < count:
        evaluate(agent, env_id, count, deals="validation", out=path)
    return records.read_header(path), list(itertools.islice(records.read_games(path), count))


def kept(path: Path, work: Callable[[Any], Done], games: list[Any]) -> list[Done]:
    done = pickle.loads(path.read_bytes()) if path.exists() else []
    while len(done) < len(games):
        done += map(work, games[len(done) : len(done) + CHUNK])
        write_whole(path, pickle.dumps(done))
    return done[: len(games)]


def print_rows(heading: str, rows: Iterable[Iterable[object]]) -> None:
    print(f"\n| {heading} |\n|{'---|' * (heading.count('|') + 1)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def sampled_steps(analyst: Analyst, game: records.GameRecord, seen: Any, mean_gap: float) -> Any:
    """Steps are counted from a stage's start, so which are drawn says nothing of the result."""
    stages = np.array([analyst.stage(observation) for observation in seen[:-1]])
    rng = np.random.default_rng(game.deal)
    drawn = np.sort(rng.permutation(len(analyst.scale.stages))[:POSITIONS_PER_GAME])
    return [np.searchsorted(stages, stage) + rng.geometric(1 / mean_gap) - 1 for stage in drawn]


def predictions(folder: Path, env_id: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For some positions of each of the planner's games: the value, result and luck to come."""
    header, games = games_of(folder, env_id, "planner", CALIBRATION_GAMES[env_id])
    analyst = make_analyst(env_id, {})
    reviewer = make_analyst(env_id, {"effort": analyst.scale.review_effort})
    half_stage = np.mean([len(game.actions) for game in games]) / len(analyst.scale.stages) / 2

    def values(game: records.GameRecord) -> list[float]:
        seen, masks = positions_of(header, game)
        return [
            analyst.best_line(seen[step], masks[step]).value if step < len(game.actions) else np.nan
            for step in sampled_steps(analyst, game, seen, half_stage)
        ]

    def lucks(game: records.GameRecord) -> list[float]:
        seen = positions_of(header, game).observations
        by_step = [luck or 0 for luck in map(reviewer.luck, seen, game.actions, seen[1:])]
        return [sum(by_step[step:]) for step in sampled_steps(analyst, game, seen, half_stage)]

    return (
        np.array(kept(folder / f"{env_id}-values.pickle", values, games)),
        np.array([[result_of(analyst.scale, game)] for game in games]),
        np.array(kept(folder / f"{env_id}-luck.pickle", lucks, games)),
    )


def by_tenth(values: np.ndarray, results: np.ndarray, lucks: np.ndarray) -> Iterable[list[float]]:
    """Positions and their mean value; then the wins, and the wins less luck, each with a margin.

    The 95% margins count each game once. The second is from the games' spread, so few give none.
    """
    for tenth in range(10):
        counts = (inside := np.minimum(values * 10 // 1, 9) == tenth).sum(axis=1)
        if total := counts.sum():
            value = values[inside].mean()
            spread = np.sqrt(value * (1 - value) * (counts**2).sum())
            gaps = np.where(inside, results - lucks - values, 0).sum(axis=1)
            gap = gaps.sum() / total
            plain = (counts @ results).item() / total, 1.96 * spread / total
            margin = 1.96 * np.linalg.norm(gaps - gap * counts) / total
            enough = np.count_nonzero(counts) >= FEW_GAMES
            yield [total, value, *plain, value + gap, margin if enough else np.nan]


def calibration(folder: Path, env_ids: list[str], plot: Path | None) -> None:
    curves = {}
    for env_id in env_ids:
        values, results, lucks = predictions(folder, env_id)
        if scale_of(env_id).measure == "score":
            errors = np.nanmean(values - (results - lucks), axis=0) / results.mean()
            stages = zip(
                scale_of(env_id).stages, (f"{error:+.1%}" for error in errors), strict=True
            )
            print_rows(f"{env_id}: from | Value against the final score less luck", stages)
            continue
        curves[env_id] = list(by_tenth(values, results, lucks))
        print_rows(
            f"{env_id}: positions | Value | Wins | Margin of chance | Wins less luck | Its margin",
            ([count, *(f"{x:.1%}" for x in figures)] for count, *figures in curves[env_id]),
        )
    if plot is not None:
        draw(curves, plot)


def draw(curves: dict[str, list[Any]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((10, 3.6), layout="constrained")
    for axes, (env_id, rows) in zip(
        figure.subplots(1, 3, sharey=True), curves.items(), strict=False
    ):
        _, values, wins, margins, less_luck, its_margins = 100 * np.array(rows).T
        axes.fill_between([0, 100], [-5, 95], [5, 105], color="0.9", label="Within 5 points")
        axes.errorbar(values, wins, margins, fmt=".", color="0.55", label="Wins")
        axes.errorbar(values, less_luck, its_margins, fmt=".", color="#1b5e43", label="Less luck")
        axes.set(title=env_id, xlabel="Value, %", xlim=(0, 102), ylim=(0, 102))
    figure.axes[0].set_ylabel("The planner's wins, %")
    figure.axes[-1].legend(loc="upper left", frameon=False)
    figure.savefig(path, dpi=110)


def advised_game(env_id: str, game: records.GameRecord) -> tuple[bool, int, int]:
    """Asked afresh at every move: whether it won, its moves, and the positions that came twice."""
    analyst, env = make_analyst(env_id, {}), gym.make(env_id, obs_type="cards", on_illegal="raise")
    (seen, info), met, over, cut = env.reset(options=game.options), [], False, False
    while not (over or cut):
        met.append(seen.tobytes())
        seen, _, over, cut, info = env.step(analyst.best_line(seen, info["action_mask"]).actions[0])
    return info["is_success"], len(met), len(met) - len(set(met))


def advice_row(folder: Path, env_id: str) -> list[object]:
    _, games = games_of(folder, env_id, "planner", ADVISED_GAMES[env_id])
    play = functools.partial(advised_game, env_id)
    won, moves, repeats = np.array(kept(folder / f"{env_id}-advice.pickle", play, games)).T
    planner = np.array([game.won for game in games])
    interval = rate_difference_interval((won > planner).sum(), (won < planner).sum(), len(games))
    return [
        *(env_id, len(games), repeats.sum(), f"{won.mean():.1%}", f"{planner.mean():.1%}"),
        with_interval(won.mean() - planner.mean(), interval, "+.1%"),
        f"{moves.mean():.0f} against {np.mean([len(game.actions) for game in games]):.0f}",
    ]


def reviews_of(folder: Path, env_id: str, agent: str) -> tuple[records.Header, Any, Any]:
    """The header, each game's review, and the CPU-seconds that each took."""
    header, games = games_of(folder, env_id, agent, REVIEWED_GAMES.get((env_id, agent), 60))

    def timed(game: records.GameRecord) -> tuple[GameReview, float]:
        began = cpu_seconds()
        return Reviewer(header, scale_of(env_id).review_effort).review(game), cpu_seconds() - began

    return header, *zip(*kept(folder / f"{env_id}-{agent}.pickle", timed, games), strict=True)


def order_row(folder: Path, env_id: str) -> list[object]:
    """How often a few games, on the same deals, put the agents in the order of their results."""
    sides = [reviews_of(folder, env_id, agent)[1] for agent in AGENTS]
    samples = np.random.default_rng(0).integers(min(map(len, sides)), size=(2000, FEW_GAMES))
    row: list[object] = [env_id]
    for measure in "loss", "loss_per_decision":
        losses = [np.array([getattr(game, measure) for game in side]) for side in sides]
        means = [each[samples].mean(axis=1) for each in losses]
        row.append(f"{(np.diff(means, axis=0) > 0).all(axis=0).mean():.0%}")
    return row


def review_row(folder: Path, env_id: str, agent: str) -> list[object]:
    header, reviews, seconds = reviews_of(folder, env_id, agent)
    effort, shown = scale_of(env_id).review_effort, number_format(scale_of(env_id))
    found, few = (summary_of(header, list(some), effort) for some in (reviews, reviews[:FEW_GAMES]))
    results, lucks = np.array([(game.result, game.luck) for game in reviews]).T
    left = adjusted_estimate(env_id, results, lucks).values.var()
    return [
        *(env_id, f"`{agent}`", len(reviews)),
        with_interval(found.result, found.result_ci, shown),
        with_interval(found.adjusted, found.adjusted_ci, shown),
        f"{results.var() / left:.1f}" if results.var() else "Equal results",
        f"{found.coefficient:.2f}",
        with_interval(found.luck_per_game, found.luck_per_game_ci, f"+{shown}"),
        with_interval(few.loss_per_game, few.loss_per_game_ci, shown),
        f"{np.mean(seconds):.1f}",
    ]


def main(
    folder: Path = Path("runs/values"),
    part: Annotated[list[str] | None, typer.Option(help="calibration, advice or review")] = None,
    env_id: list[str] | None = None,
    plot: Path | None = None,
) -> None:
    parts, env_ids = part or ["calibration", "advice", "review"], env_id or list(ENV_IDS)
    if "calibration" in parts:
        calibration(folder, env_ids, plot)
    if "advice" in parts:
        print_rows(
            "Id | Games | Repeated positions | Wins | The planner's | Difference | Moves a game",
            (advice_row(folder, each) for each in env_ids if each in ADVISED_GAMES),
        )
    if "review" in parts:
        print_rows(
            "Id | Agent | Games | Result | Less luck | Times fewer games | Coefficient | Luck "
            f"| Loss, {FEW_GAMES} games | CPU s a game",
            (review_row(folder, *pair) for pair in itertools.product(env_ids, AGENTS)),
        )
        print_rows(
            "Id | Ordered by the loss a game | By the loss a decision",
            (order_row(folder, each) for each in env_ids),
        )


if __name__ == "__main__":
    typer.run(main)
