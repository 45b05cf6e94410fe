"""Learning from scratch: the stock, raw and described policies against CPU time.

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
from matplotlib.ticker import PercentFormatter, ScalarFormatter

import solitaire_agents
from solitaire_agents import learning
from solitaire_agents.cli.output import print_table


class Variant(NamedTuple):
    name: str
    options: dict[str, Any]  # Of `train`.
    seeds: int = 1
    floor: float | None = None  # The mean of the seeds has to lie above it.


class Study(NamedTuple):
    env_id: str
    measure: str
    policies: list[Variant]
    ablations: list[Variant]


def brief(policy: str, steps: int, **options: Any) -> dict[str, Any]:
    """Steps, not a clock, end a run, so that a seed repeats. The table has the time it took."""
    checks = {"checkpoint_every": steps // 5, "validation_games": 200}
    return {"policy": policy, "steps": steps, **checks, **options}


STUDIES = [
    Study(
        "Spider-1Suit-v0",
        "win_rate",
        policies=[
            Variant("described", brief("game", 800_000), seeds=3, floor=0.65),
            Variant("raw", {"policy": "raw"}, seeds=3, floor=0.70),
            Variant("stock", brief("mlp", 2_000_000)),
        ],
        ablations=[
            Variant("no shaping", brief("game", 800_000, tuning={"reward": "foundations"})),
            Variant("no no_repeats", brief("game", 700_000, tuning={"no_repeats": False})),
            Variant("stock, no mask", brief("mlp", 700_000, algo="ppo")),
        ],
    ),
    Study(
        "PokerSlide-v0",
        "mean_score",
        policies=[
            Variant("described", brief("game", 400_000), seeds=3, floor=130),
            Variant("raw", {"policy": "raw"}, seeds=3, floor=109),
            Variant("stock", brief("mlp", 2_500_000)),
        ],
        ablations=[Variant("stock, no mask", brief("mlp", 900_000, algo="ppo"))],
    ),
]
STYLES = {"win_rate": ".1%", "mean_score": ".1f"}

Outcome = dict[str, Any]  # A run's curve on validation deals, and its result on test deals.


def outcome(study: Study, variant: Variant, seed: int, runs: Path) -> Outcome:
    name = "-".join(variant.name.replace(",", "").split())
    folder = runs / study.env_id / f"{name}-{variant.options.get('steps', 'defaults')}-{seed}"
    kept = folder / "outcome.json"
    if not kept.exists():
        print(f"{study.env_id}, {variant.name}, seed {seed}", file=sys.stderr)
        begun = (folder / "run.json").exists()
        curve = learning.train(study.env_id, folder, seed=seed, resume=begun, **variant.options)
        test = solitaire_agents.evaluate(folder, study.env_id)
        results = {"curve": curve, "win_rate": test.win_rate, "mean_score": test.mean_score}
        kept.write_text(json.dumps(results))
    return json.loads(kept.read_text())


def table_row(name: str, ranged: str, outcomes: list[Outcome]) -> list[str]:
    """Only the measure `ranged` shows the seeds' range, so that a row fits 80 columns."""
    ends = [run["curve"][-1] for run in outcomes]
    row = [name, str(len(outcomes)), f"{ends[0]['steps']:,}"]
    row.append(f"{np.mean([end['cpu_seconds'] for end in ends]):.0f}")
    row.append(f"{np.mean([end['env_seconds'] / end['cpu_seconds'] for end in ends]):.1%}")
    for measure, style in STYLES.items():
        values = [run[measure] for run in outcomes]
        row.append(f"{np.mean(values):{style}}")
        if measure == ranged and len(values) > 1:
            row[-1] += f" ({min(values):{style}}-{max(values):{style}})"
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


def label(axes: Axes, study: Study) -> None:
    measure = study.measure.replace("_", " ")
    axes.set(title=study.env_id, xlabel="CPU-seconds", ylabel=f"Validation {measure}")
    axes.set(xscale="log", ylim=(0, None))
    axes.xaxis.set_major_formatter(ScalarFormatter())
    if study.measure == "win_rate":
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(which="both", alpha=0.3)
    axes.legend(fontsize="small")


def report(study: Study, variants: list[Variant], runs: Path, axes: Axes) -> bool:
    """Train, print and draw the variants, and tell whether they pass their floors."""
    rows = [["Variant", "Seeds", "Steps", "CPU s", "Env", "Win rate", "Mean score"]]
    verdicts, passed = [], True
    for variant in variants:
        outcomes = [outcome(study, variant, seed, runs) for seed in range(variant.seeds)]
        rows.append(table_row(variant.name, study.measure, outcomes))
        draw(axes, variant.name, study.measure, outcomes)
        if variant.floor is not None:
            passes = bool(np.mean([run[study.measure] for run in outcomes]) > variant.floor)
            floor = f"{variant.floor:{STYLES[study.measure]}}"
            verdicts.append(f"{variant.name} {'passes' if passes else 'MISSES'} its floor, {floor}")
            passed &= passes
    label(axes, study)
    print_table(f"{study.env_id}, 1,000 test deals: mean (worst-best seed)", rows, [*verdicts, ""])
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=Path, default=Path("runs/learning"))
    parser.add_argument("--picture", type=Path, default=Path("runs/learning/curves.png"))
    parser.add_argument("--id", choices=[study.env_id for study in STUDIES], help="this one alone")
    parser.add_argument("--policy", choices=["game", "raw", "mlp"], help="this one alone")
    parser.add_argument("--ablations", action="store_true", help="also each choice left out")
    parser.add_argument("--seeds", type=int, choices=range(1, 11), default=1, help="at least")
    arguments = parser.parse_args()
    studies = [study for study in STUDIES if arguments.id in (None, study.env_id)]

    figure, passed = Figure(figsize=(5.5 * len(studies), 4.2), layout="constrained"), True
    for study, axes in zip(
        studies, figure.subplots(1, len(studies), squeeze=False)[0], strict=True
    ):
        variants = [
            variant._replace(seeds=max(variant.seeds, arguments.seeds))
            for variant in study.policies + (study.ablations if arguments.ablations else [])
            if arguments.policy in (None, variant.options["policy"])
        ]
        passed &= report(study, variants, arguments.runs, axes)
    arguments.picture.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(arguments.picture, dpi=110)
    print(f"The curves are in {arguments.picture}")
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
