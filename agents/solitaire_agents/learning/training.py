"""A run from its arguments to its last checkpoint."""

import contextlib
import dataclasses
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import torch
from stable_baselines3.common.logger import configure

from solitaire_agents.learning import imitation, runs
from solitaire_agents.learning.checkpoints import Checkpoints, Row
from solitaire_agents.learning.curve import draw_curve
from solitaire_agents.learning.models import choose_device, make_model, restore_optimizer
from solitaire_agents.learning.settings import Settings, choose
from solitaire_agents.learning.weights import Weights, path_of, read_weights
from solitaire_envs.core.arguments import whole_number
from solitaire_envs.errors import InputError
from solitaire_envs.registry import bare_id

# How often each algorithm writes to TensorBoard: in updates, and for DQN in episodes.
LOG_INTERVALS = {"maskable-ppo": 1, "ppo": 1, "a2c": 20, "dqn": 100}


def train(
    env_id: str,
    out: str | os.PathLike[str],
    *,
    steps: int | None = None,
    seed: int | None = None,
    algo: str | None = None,
    policy: str | None = None,
    init: str | os.PathLike[str] | None = None,
    imitate: int | None = None,
    checkpoint_every: int | None = None,
    validation_games: int | None = None,
    tuning: Mapping[str, Any] | None = None,
    resume: bool = False,
    overwrite: bool = False,
    device: str = "cpu",
    threads: int = 1,
    progress: Callable[[int, int], None] = lambda done, total: None,
    on_checkpoint: Callable[[Row], None] = lambda row: None,
) -> list[Row]:
    """Do what `solitaire train` does, and return the rows of the run's `curve.csv`.

    The arguments are the command's options, and `tuning` holds what `--set` sets. `progress` is
    called with the steps done and in all (while imitating, the games), and `on_checkpoint` with
    each new row.
    """
    folder, chosen_device = Path(out), choose_device(device)
    threads = whole_number("threads", threads, 1, 1024)
    options = {
        "env_id": bare_id(env_id),
        "steps": steps,
        "seed": seed,
        "algo": algo,
        "policy": policy,
        "init": None if init is None else os.fspath(init),
        "imitate": imitate,
        "checkpoint_every": checkpoint_every,
        "validation_games": validation_games,
        "tuning": tuning,
    }
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if resume and overwrite:
        raise InputError("give --resume or --overwrite, not both")

    with contextlib.ExitStack() as stack:
        if resume:
            settings = _carried_on(runs.stored_settings(folder), given)
            stack.enter_context(runs.locked(folder))
        else:
            settings = _chosen_afresh(given)
            runs.check_free(folder, overwrite)
        last = runs.last_checkpoint(folder) if resume else None
        curve = last.curve if last else []
        steps_done = int(curve[-1]["steps"]) if curve else 0

        stack.enter_context(_torch_threads(threads))
        model, envs = make_model(settings, steps_done, chosen_device)
        ancestors = []
        if last is not None:
            last.give_to(model.policy, folder)
            restore_optimizer(model.policy, last)
            ancestors = last.ancestors
        elif settings.init is not None:
            start = _read_init(settings)
            start.give_to(model.policy, settings.init)
            ancestors = start.lineage
        if steps_done >= settings.steps:
            _draw(folder)
            return curve

        # Every mistake has shown by now, so the folder may change.
        if not resume:
            stack.enter_context(runs.locked(folder))
            runs.check_free(folder, overwrite)
            runs.clear(folder)
        imitated = bool(settings.imitate) or any(run["settings"]["imitate"] for run in ancestors)
        runs.write_about(folder, settings, imitated, str(chosen_device))
        model.set_logger(configure(str(folder / runs.TENSORBOARD), ["tensorboard"]))
        stack.callback(model.logger.close)
        stack.callback(_draw, folder)

        checkpoints = Checkpoints(
            model, envs, settings, folder, curve, ancestors, progress, on_checkpoint
        )
        if settings.imitate and last is None:
            imitation.imitate(model.policy, settings, progress)
            checkpoints.book("imitation")
        model.learn(
            settings.steps - steps_done,
            checkpoints,
            LOG_INTERVALS[settings.algo],
            reset_num_timesteps=False,
        )
        return checkpoints.curve


def _chosen_afresh(given: dict[str, Any]) -> Settings:
    """A run that starts from other weights is as wide as they are, unless told otherwise."""
    settings = choose(**given)
    if settings.init is None or settings.policy != "game" or "width" in given.get("tuning", {}):
        return settings
    width = _read_init(settings).settings.tuning.get("width", settings.tuning["width"])
    tuning = settings.tuning | {"width": width}
    return dataclasses.replace(settings, tuning=tuning)


def _read_init(settings: Settings) -> Weights:
    return read_weights(path_of(settings.env_id if settings.init == "ppo" else str(settings.init)))


def _carried_on(stored: Settings, given: dict[str, Any]) -> Settings:
    """A resumed run keeps its settings, but it may go on for longer."""
    before = dataclasses.asdict(stored)
    now = {name: value for name, value in given.items() if name not in ("steps", "tuning")}
    for name, value in (now | dict(given.get("tuning", {}))).items():
        if (was := (stored.tuning | before).get(name)) != value:
            raise InputError(
                f"the run has {name}={was!r}, not {value!r}, and --resume may change only --steps; "
                "to train on with other settings, start a new run from it with --init"
            )
    return choose(**before | {"steps": given.get("steps", stored.steps)})


def _draw(folder: Path) -> None:
    if (last := runs.last_checkpoint(folder)) is not None:
        draw_curve(folder / runs.CURVE_PICTURE, last)


@contextlib.contextmanager
def _torch_threads(threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)
