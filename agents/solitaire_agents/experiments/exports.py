"""A study's learning curves as a picture, and its results as the arrays that rliable reads."""

import io
import zipfile
from typing import Any

import numpy as np

from solitaire_agents.experiments.report import Report, finished_runs
from solitaire_agents.experiments.statistics import seed_margin
from solitaire_agents.experiments.study import Run, Study
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import needs_extra

PICTURE_SUFFIXES = (".png", ".pdf", ".svg")
LINE_STYLES = ("-", "--", ":", "-.")  # For each further ten variants, when the colours repeat.


def rliable_arrays(report: Report) -> bytes:
    """An `.npz` with each variant's mean scores, as runs by tasks. A study is one task."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:  # `np.savez` refuses a variant named "file".
        for result in report.variants:
            if result.runs:
                with archive.open(f"{result.variant}.npy", "w") as member:
                    np.save(member, [[run.mean_score] for run in result.runs])
    return content.getvalue()


def curves_picture(study: Study, suffix: str) -> bytes:
    with needs_extra("train"):
        from matplotlib.figure import Figure
        from matplotlib.ticker import EngFormatter, PercentFormatter

    if suffix.lower() not in PICTURE_SUFFIXES:
        raise InputError(f"the name of the plot must end in {', '.join(PICTURE_SUFFIXES)}")
    figure = Figure(figsize=(10, 4), layout="constrained")
    wins, scores = figure.subplots(1, 2)
    for index, (variant, runs) in enumerate(finished_runs(study).items()):
        style = {"label": variant, "linestyle": LINE_STYLES[index // 10 % len(LINE_STYLES)]}
        _draw(wins, runs, "win_rate", (0, 1), style)
        _draw(scores, runs, "mean_score", study.scores or (-np.inf, np.inf), style)
    for axes, label in (wins, "Win rate"), (scores, "Mean score"):
        axes.set(xlabel="Steps", ylabel=label)
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.grid(alpha=0.3)
    wins.set_ylim(bottom=0)
    wins.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(handles=scores.get_lines(), loc="outside right center", fontsize="small")
    figure.suptitle(
        f"{study.env_id} on validation deals: the mean of the seeds, and its 95% interval"
    )
    picture = io.BytesIO()
    figure.savefig(picture, format=suffix[1:].lower(), dpi=110)
    return picture.getvalue()


def _draw(axes: Any, runs: list[Run], measure: str, bounds: Any, style: dict[str, str]) -> None:
    trainings = filter(None, (run.training() for run in runs))
    curves = [{row["steps"]: row[measure] for row in each.curve} for each in trainings]
    # A callback may have stopped some runs early.
    steps = [step for step in curves[0] if all(step in curve for curve in curves)]
    values = np.array([[curve[step] for step in steps] for curve in curves])
    mean = values.mean(axis=0)
    (line,) = axes.plot(steps, mean, marker="o", ms=3, **style)
    if len(runs) > 1:
        low, high = (mean + sign * seed_margin(values) for sign in (-1, 1))
        band = np.clip([low, high], *bounds)
        axes.fill_between(steps, *band, color=line.get_color(), alpha=0.2, lw=0)
