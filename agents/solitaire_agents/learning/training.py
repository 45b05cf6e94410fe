"""A run from its arguments to its last checkpoint."""

import contextlib
import dataclasses
import functools
import math
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback, ConvertCallback

from solitaire_agents.learning import imitation, runs
from solitaire_agents.learning.checkpoints import Checkpoints, Row
from solitaire_agents.learning.logs import open_log
from solitaire_agents.learning.models import (
    check_storable,
    choose_device,
    make_model,
    make_policy,
    restore_optimizer,
)
from solitaire_agents.learning.own_policies import PolicyLike, is_own, name_and_class
from solitaire_agents.learning.settings import Settings, choose, training_deals
from solitaire_agents.learning.threads import torch_threads
from solitaire_agents.learning.weights import (
    Weights,
    path_of,
    read_weights,
    remember_class,
    with_class,
)
from solitaire_agents.registry.factories import import_named
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import bare_id, whole_number

# How often each algorithm writes to TensorBoard: in updates, and for DQN in episodes.
LOG_INTERVALS = {"maskable-ppo": 1, "ppo": 1, "a2c": 20, "dqn": 100, "q-lambda": 1}
MAX_THREADS = 1024

CallbackLike = str | BaseCallback | Callable[[dict[str, Any], dict[str, Any]], bool]


def train(
    env_id: str,
    out: str | os.PathLike[str],
    *,
    steps: int | None = None,
    seed: int | None = None,
    algo: str | None = None,
    policy: PolicyLike | None = None,
    deals: int | tuple[int, int] | None = None,
    callback: CallbackLike | list[CallbackLike] | None = None,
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

    The arguments are the command's options, and `tuning` holds what `--set` sets. `policy` may be
    a class, `deals` a count or `(first, count)`, and `callback` whatever SB3's `learn` takes.
    `progress` is called with the steps done and in all (while imitating, the games), and
    `on_checkpoint` with each new row.
    """
    folder, chosen_device = Path(out), choose_device(device)
    threads = whole_number("threads", threads, 1, MAX_THREADS)
    callbacks = _make_callbacks(callback)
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
        "deals": deals,
        "tuning": tuning,
    }
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if resume and overwrite:
        raise InputError("give --resume or --overwrite, not both")

    with contextlib.ExitStack() as stack:
        if resume:
            runs.stored_settings(folder)  # A folder without a run gets no lock file.
            stack.enter_context(runs.locked(folder))
            stored = runs.stored_settings(folder)
            last, best_score = runs.checkpoint_to_resume(folder, stored), runs.best_score(folder)
            settings = _carried_on(with_class(stored, folder, policy, "--policy "), given)
            start = None if last else _warm_start(settings)
        else:
            (settings, start), last, best_score = _new_run(**given), None, -math.inf
            runs.check_free(folder, overwrite)
        curve, ancestors = (last.curve, last.ancestors) if last else ([], [])
        steps_done = int(curve[-1]["steps"]) if curve else 0
        teacher = imitation.make_teacher(settings.env_id) if settings.imitate and not last else None

        stack.enter_context(torch_threads(threads))
        model, envs = make_model(settings, steps_done, chosen_device)
        if last:
            last.give_to(model.policy, folder)
            restore_optimizer(model.policy, last)
        elif start:
            start.give_to(model.policy, settings.init)
            ancestors = start.lineage
        if steps_done >= settings.steps:
            _write_last_curve(folder)
            return curve
        checkpoints = Checkpoints(
            model, envs, settings, folder, curve, best_score, ancestors, progress, on_checkpoint
        )

        # Every mistake has shown by now, so the folder may change.
        if not resume:
            stack.enter_context(runs.locked(folder))
            runs.check_free(folder, overwrite)
        remember_class(folder, settings)
        imitated = bool(settings.imitate) or any(run["settings"]["imitate"] for run in ancestors)
        replacing = overwrite and (folder / runs.ABOUT).exists()
        home = folder / runs.STAGING if replacing else folder
        about = functools.partial(runs.write_about, home, settings, imitated, str(chosen_device))
        old_logs = runs.own_logs(folder) if resume else set()
        if not (home / runs.ABOUT).exists():
            about(set())  # First, since a folder with a log alone would count as someone else's.
        if not last:
            (folder / runs.STAGING).mkdir(exist_ok=True)
        logger, new_log = open_log(folder / runs.TENSORBOARD)
        stack.callback(logger.close)
        model.set_logger(logger)
        try:
            about(old_logs | new_log)
        except OSError:
            runs.remove_logs(folder, new_log)  # No run lists it, so nothing else would.
            raise
        stack.callback(lambda: _write_last_curve(runs.writing_to(folder)))

        if teacher:
            imitation.imitate(model.policy, teacher, settings, progress)
            checkpoints.book("imitation")
        model.learn(
            settings.steps - steps_done,
            [checkpoints, *callbacks],
            LOG_INTERVALS[settings.algo],
            reset_num_timesteps=False,
        )
        return checkpoints.curve


def dry_run(
    env_id: str,
    callback: CallbackLike | None = None,
    device: str = "cpu",
    threads: int = 1,
    **options: Any,
) -> tuple[Settings, Weights | None]:
    """Raise what `train` would for these options of a new run, and write nothing."""
    choose_device(device)
    whole_number("threads", threads, 1, MAX_THREADS)
    _make_callbacks(callback)
    settings, start = _new_run(bare_id(env_id), **options)
    model, _ = make_model(settings, 0, choose_device("cpu"))
    if start:
        start.give_to(model.policy, settings.init)
    if settings.imitate:
        imitation.make_teacher(settings.env_id)
    return settings, start


def _new_run(
    env_id: str, policy: PolicyLike | None = None, **options: Any
) -> tuple[Settings, Weights | None]:
    """The settings of a run that has these options, and the weights that it starts from."""
    name, own_class = (None, None) if policy is None else name_and_class(env_id, policy)
    settings = choose(env_id, policy=name, own_class=own_class, **options)
    start = _warm_start(settings)
    if start and "width" not in options.get("tuning", {}):
        settings = _as_wide_as(start, settings)
    if own_class:
        check_storable(make_policy(settings))
    return settings, start


def _make_callbacks(given: CallbackLike | list[CallbackLike] | None) -> list[BaseCallback]:
    callbacks = []
    for each in given if isinstance(given, list) else [] if given is None else [given]:
        made: Any = each
        if isinstance(each, str):
            try:
                made = import_named("callback", each)()
            except TypeError as error:
                raise InputError(f"the callback {each} must need no arguments: {error}") from error
        elif callable(each) and not isinstance(each, type):
            made = ConvertCallback(each)
        if not isinstance(made, BaseCallback):
            raise InputError(
                f"a callback must be an instance of SB3's BaseCallback, not {made!r:.80}"
            )
        callbacks.append(made)
    return callbacks


def _warm_start(settings: Settings) -> Weights | None:
    if settings.init is None:
        return None
    start = read_weights(path_of(settings.env_id if settings.init == "ppo" else str(settings.init)))
    policies = {start.settings.policy, settings.policy}
    # A class of the user's may share its layers with any other, so there the shapes decide.
    if len(policies) > 1 and not any(map(is_own, policies)):
        raise InputError(
            f"the weights of {settings.init} do not fit here: they are of the "
            f"'{start.settings.policy}' policy, so give --policy {start.settings.policy}"
        )
    return start


def _as_wide_as(start: Weights, settings: Settings) -> Settings:
    if "width" not in settings.tuning or "width" not in start.settings.tuning:
        return settings
    tuning = settings.tuning | {"width": start.settings.tuning["width"]}
    return dataclasses.replace(settings, tuning=tuning)


def _carried_on(stored: Settings, given: dict[str, Any]) -> Settings:
    """A resumed run keeps its settings, but it may go on for longer."""
    now = {
        name: value for name, value in given.items() if name not in ("steps", "policy", "tuning")
    }
    if "deals" in now:
        now["deals"] = training_deals(now["deals"])
    for name, value in (now | dict(given.get("tuning", {}))).items():
        if (was := stored.by_name.get(name)) != value:
            raise InputError(
                f"the run has {name}={was!r}, not {value!r}, and --resume may change only --steps; "
                "to train on with other settings, start a new run from it with --init"
            )
    steps = {"steps": given.get("steps", stored.steps)}
    return choose(**stored.to_json() | steps, own_class=stored.own_class)


def _write_last_curve(folder: Path) -> None:
    if (folder / runs.CHECKPOINT).exists():
        runs.write_curve(folder, read_weights(folder / runs.CHECKPOINT), with_picture=True)
