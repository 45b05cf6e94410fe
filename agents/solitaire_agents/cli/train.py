"""`solitaire train`."""

import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from solitaire_agents.cli import options
from solitaire_agents.cli.output import INTERRUPTED, print_table, progress_bar
from solitaire_agents.cli.pasting import command_line
from solitaire_agents.console.printable import printable
from solitaire_envs.errors import InputError

INIT_HELP = (
    "Start from a run, a weights file, ppo (the shipped weights) or another id's shipped weights."
)
ALGO_HELP = (
    "The policy's own unless given: maskable-ppo or q-lambda. For mlp, also ppo, a2c and dqn, "
    "which have no masks."
)
POLICY_HELP = (
    "game, which is told what each move does; raw, which sees only the cards; SB3's mlp; "
    "or a class of your own, as module:Class."
)
DEALS_HELP = "Train on only this many training deals, or on FIRST,COUNT."
SET_HELP = "Change a default, such as learning_rate=1e-3 or no_repeats=false."


def train(
    env_id: options.EnvId,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run's folder; runs/ID unless given.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(help="Env steps in all; a few minutes' worth unless given.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Decides the whole run; 0 unless given.")] = None,
    algo: Annotated[str | None, typer.Option(help=ALGO_HELP)] = None,
    policy: Annotated[str | None, typer.Option(help=POLICY_HELP)] = None,
    deals: Annotated[str | None, typer.Option(metavar="COUNT", help=DEALS_HELP)] = None,
    callback: Annotated[
        str | None, typer.Option(metavar="CLASS", help="An SB3 callback, as module:Class.")
    ] = None,
    init: Annotated[str | None, typer.Option(metavar="FROM", help=INIT_HELP)] = None,
    imitate: Annotated[
        int | None, typer.Option(metavar="GAMES", help="First imitate the planner for this long.")
    ] = None,
    changes: Annotated[list[str] | None, options.set_option(SET_HELP)] = None,
    checkpoint_every: Annotated[
        int | None, typer.Option(metavar="STEPS", help="A tenth of the run, up to 1,000,000.")
    ] = None,
    validation_games: Annotated[
        int | None, typer.Option(help="Validation deals at each checkpoint; 500 unless given.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Carry on from the run's last checkpoint.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the folder's run at the first checkpoint.")
    ] = False,
    device: Annotated[str, typer.Option(help="cpu, a GPU such as cuda, or auto.")] = "cpu",
    threads: Annotated[int, typer.Option(help="How many threads torch uses.")] = 1,
) -> None:
    """Train a policy, with checkpoints, a TensorBoard log and a learning curve."""
    tuning = options.parse_settings(changes)
    limited = None if deals is None else _parse_deals(deals)

    from solitaire_agents import learning
    from solitaire_agents.learning.own_policies import is_own
    from solitaire_envs.for_agents import bare_id

    folder = out or Path("runs", bare_id(env_id))
    saved = False

    def on_checkpoint(row: dict[str, float]) -> None:
        nonlocal saved
        saved = True
        _print_checkpoint(row)

    try:
        with progress_bar("training") as progress:
            learning.train(
                env_id,
                folder,
                steps=steps,
                seed=seed,
                algo=algo,
                policy=policy,
                deals=limited,
                callback=callback,
                init=init,
                imitate=imitate,
                checkpoint_every=checkpoint_every,
                validation_games=validation_games,
                tuning=tuning,
                resume=resume,
                overwrite=overwrite,
                device=device,
                threads=threads,
                progress=progress,
                on_checkpoint=on_checkpoint,
            )
    except KeyboardInterrupt:
        code = {"--policy": policy if is_own(policy) else None, "--callback": callback}
        named = [word for option in code.items() if option[1] for word in option]
        again = command_line("solitaire", "train", env_id, "--out", folder, *named, "--resume")
        advice = f"To carry on from the last checkpoint: {again}"
        if overwrite and not saved:  # `--resume` would carry on the run that was to be replaced.
            advice = "There was no checkpoint yet: give the same command to start again."
        print(printable(f"Stopped. {advice}"), file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
    _print_summary(env_id, folder, ["--set", f"policy={policy}"] if is_own(policy) else [])


def _parse_deals(text: str) -> Any:
    """A count or a pair, which `train` checks."""
    if re.fullmatch(r"\d{1,3}(,\d{3})+", text):  # Thousands, since no first deal is so low.
        text = text.replace(",", "")
    try:
        numbers = [int(part) for part in text.strip("()[]").split(",")]
    except ValueError:
        raise InputError(f"--deals takes COUNT or FIRST,COUNT, not {text!r}") from None
    return numbers[0] if len(numbers) == 1 else tuple(numbers)


def _print_checkpoint(row: dict[str, float]) -> None:
    print(
        f"{row['steps']:>12,} steps {row['cpu_seconds']:>6,.0f} CPU s   validation: "
        f"{row['win_rate']:>6.1%} won, mean score {row['mean_score']:.2f}",
        file=sys.stderr,
    )


def _print_summary(env_id: str, folder: Path, naming_the_class: list[str]) -> None:
    from solitaire_agents.learning.runs import CHECKPOINT
    from solitaire_agents.learning.weights import BEST, IMITATED, PHASES, read_weights

    run = read_weights(folder / CHECKPOINT)
    last = run.curve[-1]
    rows = [["Checkpoint", "Steps", "Win rate", "Mean score", "CPU s"]]
    best = {"best": read_weights(folder).curve[-1]} if (folder / BEST).exists() else {}
    for name, row in (best | {"last": last}).items():
        figures = f"{row['win_rate']:.1%}", f"{row['mean_score']:.2f}", f"{row['cpu_seconds']:.0f}"
        rows.append([name, f"{row['steps']:,}", *figures])
    spent = {phase: last[f"{phase}_seconds"] for phase in PHASES}
    shares = (f"{phase} {s / sum(spent.values()):.1%}" for phase, s in spent.items() if s)
    evaluation = "solitaire", "eval", env_id, "--agent", _as_path(folder), *naming_the_class
    notes = [
        *([f"This policy was {IMITATED}."] if run.imitated else []),
        f"CPU time: {', '.join(shares)}",
        f"On test deals: {command_line(*evaluation)}",
    ]
    title = f"{run.settings.env_id}, {run.settings.algo}"
    print_table(f"{title}, {run.settings.validation_games:,} validation deals", rows, notes)


def _as_path(folder: Path) -> str:
    """A folder named like a built-in agent must be written as a path."""
    return str(folder) if len(folder.parts) > 1 else f"./{folder}"
