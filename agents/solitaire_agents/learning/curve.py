"""A run's learning curve, as a table and as a picture."""

import csv
import io

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from solitaire_agents.learning.weights import CURVE_COLUMNS, Weights


def curve_table(weights: Weights) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, CURVE_COLUMNS, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(weights.curve)
    return text.getvalue().encode()


def curve_picture(weights: Weights) -> bytes:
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
    return picture.getvalue()
