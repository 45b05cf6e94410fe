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


def predictions(folder: Path, env_id: str) -> tuple[np.ndarray, np.ndarray]:
    """The values of some random positions of each of the planner's games, and its results."""
    header, games = games_of(folder, env_id, "planner", CALIBRATION_GAMES[env_id])
    analyst = make_analyst(env_id, {})
    half_stage = np.mean([len(game.actions) for game in games]) / len(analyst.scale.stages) / 2

    def values(game: records.GameRecord) -> list[float]:
        """Steps are counted from a stage's start, so which are drawn says nothing of the result."""
        seen, masks = positions_of(header, game)
        stages = np.array([analyst.stage(observation) for observation in seen[:-1]])
        rng, found = np.random.default_rng(game.deal), []
        for stage in np.sort(rng.permutation(len(analyst.scale.stages))[:POSITIONS_PER_GAME]):
            step = np.searchsorted(stages, stage) + rng.geometric(1 / half_stage) - 1
            known = step < len(stages)
            found.append(analyst.best_line(seen[step], masks[step]).value if known else np.nan)
        return found

    results = np.array([result_of(analyst.scale, game) for game in games])
    return np.array(kept(folder / f"{env_id}-values.pickle", values, games)), results


def by_tenth(values: np.ndarray, results: np.ndarray) -> Iterable[tuple[int, float, float, float]]:
    """Positions, mean value, mean result and its 95% margin, which counts each game once."""
    for tenth in range(10):
        counts = (inside := np.minimum(values * 10 // 1, 9) == tenth).sum(axis=1)
        if counts.any():
            value, result = values[inside].mean(), counts @ results / counts.sum()
            margin = 1.96 * np.sqrt(value * (1 - value) * (counts**2).sum()) / counts.sum()
            yield counts.sum(), value, result, margin


def calibration(folder: Path, env_ids: list[str], plot: Path | None) -> None:
    curves = {}
    for env_id in env_ids:
        values, results = predictions(folder, env_id)
        if scale_of(env_id).measure == "score":
            errors = np.nanmean(values - results[:, None], axis=0) / results.mean()
            stages = zip(
                scale_of(env_id).stages, (f"{error:+.1%}" for error in errors), strict=True
            )
            print_rows(f"{env_id}: from | Value against the final score", stages)
            continue
        curves[env_id] = list(by_tenth(values, results))
        print_rows(
            f"{env_id}: positions | Value | Wins | Margin of chance",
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
        _, values, results, margins = 100 * np.array(rows).T
        axes.fill_between([0, 100], [-5, 95], [5, 105], color="0.9", label="Within 5 points")
        axes.errorbar(values, results, margins, fmt="o", color="#1b5e43", markersize=4)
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
        f"{results.var() / left if left else 1:.1f}",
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
