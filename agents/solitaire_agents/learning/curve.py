"""The picture of a run's learning curve."""

import io
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from solitaire_agents.atomic import write_whole
from solitaire_agents.learning.weights import Weights


def draw_curve(path: Path, weights: Weights) -> None:
    settings, curve = weights.settings, weights.curve
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    wins, scores = figure.subplots(1, 2)
    for axes, name, label in (wins, "win_rate", "Win rate"), (scores, "mean_score", "Mean score"):
        axes.plot([row["steps"] for row in curve], [row[name] for row in curve], marker="o", ms=4)
        axes.set(xlabel="Steps", ylabel=label, ylim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.grid(alpha=0.3)
    wins.yaxis.set_major_formatter(PercentFormatter(1))
    start = ", after imitating the planner" if weights.imitated else ""
    figure.suptitle(
        f"{settings.env_id}, {settings.algo}{start}: {settings.validation_games:,} validation deals"
    )
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    write_whole(path, picture.getvalue())
