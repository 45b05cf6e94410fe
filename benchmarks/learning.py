"""Learning from scratch: curves across seeds, and what each choice is worth at equal compute.

Run it with `python benchmarks/learning.py`. It keeps its runs and results under `--runs`, and
carries on from them if stopped. Exit status 1 means that a floor was missed.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

import solitaire_agents
from solitaire_agents import learning
from solitaire_agents.cli.output import print_table

CHECKPOINTS = 5
VALIDATION_GAMES = 200


class Variant(NamedTuple):
    name: str
    # Steps, not a clock, end a run, so that a seed repeats. These take about a CPU-minute on
    # one core of an AMD EPYC (Zen 3); the table prints the time that each really took.
    steps: int
    options: dict[str, Any]


class Study(NamedTuple):
    env_id: str
    measure: str
    floor: float
    seeds: int  # Of the first variant, which is the defaults and has to reach the floor.
    variants: list[Variant]


STUDIES = [
    Study(
        "Spider-1Suit-v0",
        "win_rate",
        floor=0.65,
        seeds=5,
        variants=[
            Variant("defaults", 800_000, {}),
            Variant("no shaping", 800_000, {"tuning": {"reward": "foundations"}}),
            Variant("no no_repeats", 700_000, {"tuning": {"no_repeats": False}}),
            Variant("stock MlpPolicy", 500_000, {"policy": "mlp"}),
            Variant("stock MlpPolicy, no mask", 700_000, {"algo": "ppo"}),
        ],
    ),
    Study(
        "PokerSlide-v0",
        "mean_score",
        floor=130,
        seeds=3,
        variants=[
            Variant("defaults", 400_000, {}),
            Variant("stock MlpPolicy", 600_000, {"policy": "mlp"}),
            Variant("stock MlpPolicy, no mask", 900_000, {"algo": "ppo"}),
        ],
    ),
]
STYLES = {"win_rate": ".1%", "mean_score": ".1f"}

Outcome = dict[str, Any]  # A run's curve on validation deals, and its result on test deals.


def outcome(study: Study, variant: Variant, seed: int, runs: Path) -> Outcome:
    name = "-".join(variant.name.replace(",", "").split())
    folder = runs / study.env_id / f"{name}-{variant.steps}-{seed}"
    kept = folder / "outcome.json"
    if not kept.exists():
        print(f"{study.env_id}, {variant.name}, seed {seed}", file=sys.stderr)
        curve = learning.train(
            study.env_id,
            folder,
            steps=variant.steps,
            seed=seed,
            checkpoint_every=variant.steps // CHECKPOINTS,
            validation_games=VALIDATION_GAMES,
            resume=(folder / "run.json").exists(),
            **variant.options,
        )
        test = solitaire_agents.evaluate(folder, study.env_id)
        results = {"curve": curve, "win_rate": test.win_rate, "mean_score": test.mean_score}
        kept.write_text(json.dumps(results))
    return json.loads(kept.read_text())


def table_row(name: str, outcomes: list[Outcome]) -> list[str]:
    ends = [run["curve"][-1] for run in outcomes]
    row = [name, str(len(outcomes)), f"{np.mean([end['cpu_seconds'] for end in ends]):.0f}"]
    row.append(f"{np.mean([end['env_seconds'] / end['cpu_seconds'] for end in ends]):.1%}")
    for measure, style in STYLES.items():
        values = [run[measure] for run in outcomes]
        row.append(f"{np.mean(values):{style}} ({min(values):{style}}-{max(values):{style}})")
    return row


def draw(axes: Axes, name: str, measure: str, outcomes: list[Outcome]) -> None:
    """The mean of the seeds, in a band from the worst to the best."""
    seconds, values = (
        np.array([[row[key] for row in run["curve"]] for run in outcomes])
        for key in ("cpu_seconds", measure)
    )
    (line,) = axes.plot(seconds.mean(0), values.mean(0), marker="o", ms=4, label=name)
    axes.fill_between(
        seconds.mean(0), values.min(0), values.max(0), color=line.get_color(), alpha=0.2, lw=0
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=Path, default=Path("runs/learning"))
    parser.add_argument("--picture", type=Path, default=Path("runs/learning/curves.png"))
    parser.add_argument("--id", choices=[study.env_id for study in STUDIES], help="this one alone")
    parser.add_argument("--seeds", type=int, choices=range(1, 11), default=1, help="of each change")
    arguments = parser.parse_args()
    studies = [study for study in STUDIES if arguments.id in (None, study.env_id)]

    figure, missed = Figure(figsize=(5.5 * len(studies), 4.2), layout="constrained"), False
    for study, axes in zip(
        studies, figure.subplots(1, len(studies), squeeze=False)[0], strict=True
    ):
        rows = [["Variant", "Seeds", "CPU s", "Env", "Win rate", "Mean score"]]
        means = []
        for variant in study.variants:
            seeds = study.seeds if variant is study.variants[0] else arguments.seeds
            outcomes = [outcome(study, variant, seed, arguments.runs) for seed in range(seeds)]
            rows.append(table_row(variant.name, outcomes))
            means.append(np.mean([run[study.measure] for run in outcomes]))
            draw(axes, variant.name, study.measure, outcomes)
        label = study.measure.replace("_", " ")
        axes.set(title=study.env_id, xlabel="CPU-seconds", ylabel=f"Validation {label}")
        axes.set(xlim=(0, None))
        if study.measure == "win_rate":
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")
        missed |= (short := means[0] < study.floor)
        floor = f"{study.floor:{STYLES[study.measure]}}"
        verdict = f"The defaults {'MISS' if short else 'reach'} the floor, a {label} of {floor}."
        print_table(
            f"{study.env_id}, 1,000 test deals: mean (worst-best seed)", rows, [verdict, ""]
        )
    arguments.picture.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(arguments.picture, dpi=110)
    print(f"The curves are in {arguments.picture}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
