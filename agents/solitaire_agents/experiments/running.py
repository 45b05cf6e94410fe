"""Training and evaluating whatever a study still lacks."""

import contextlib
import csv
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from solitaire_agents.evaluation import evaluate
from solitaire_agents.evaluation.outcomes import Outcomes
from solitaire_agents.evaluation.run import DEFAULT_BATCH_SIZE
from solitaire_agents.experiments import checks
from solitaire_agents.experiments.experiment_file import Options, read_experiment
from solitaire_agents.experiments.study import ERROR, LOCK, MANIFEST, TRAINED, Run, Study, Training
from solitaire_agents.experiments.workers import make_scheduler
from solitaire_agents.learning import train
from solitaire_agents.learning.own_policies import is_own
from solitaire_agents.learning.runs import CURVE_TABLE
from solitaire_agents.learning.weights import BEST
from solitaire_agents.storage.atomic import write_whole
from solitaire_agents.storage.locks import open_locked
from solitaire_agents.storage.tensor_files import digest_of
from solitaire_envs.errors import InputError


@dataclass(frozen=True)
class Task:
    """What is left of one run. Any process that sees the study's folder can do it."""

    study: Study
    run: Run
    options: Options
    settings: checks.TrainingSettings

    def __call__(self, on_checkpoint: Callable[[], None] = lambda: None) -> str | None:
        """The error, if there is one: a line that sums it up, and then its traceback."""
        try:
            with contextlib.redirect_stdout(sys.stderr):  # What a user's class prints is no result.
                if not (self.study.folder / MANIFEST).exists():
                    raise InputError(f"every machine must share the folder {self.study.folder}")
                self._evaluate(self.run.training() or self._train(on_checkpoint))
        except (Exception, SystemExit) as error:
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            return f"{kind}{error}\n\n{traceback.format_exc()}"
        return None

    def _train(self, on_checkpoint: Callable[[], None]) -> Training:
        # From the start even after a kill, since a resumed run differs from an unbroken one.
        curve = train(
            out=self.run.folder,
            seed=self.run.training_seed,
            overwrite=True,
            on_checkpoint=lambda _: on_checkpoint(),
            **self.options,
        )
        training = Training(self.settings, digest_of(self.run.folder / BEST), curve)
        self.run.set_training(training)
        return training

    def _evaluate(self, training: Training) -> None:
        policy = self.options.get("policy")
        for name, (first, count) in self.study.evaluations(training).items():
            if self.run.outcomes(name, count):
                continue
            record = self.run.folder / f"{name}.jsonl"
            record.unlink(missing_ok=True)  # Checking its games would take as long as playing them.
            evaluate(
                self.run.folder,
                self.options["env_id"],
                deals=(first, count),
                agent_kwargs={"policy": policy} if is_own(training.settings["policy"]) else {},
                batch_size=DEFAULT_BATCH_SIZE,
                out=record,
            )
            Outcomes.of_record(record).write(self.run.outcomes_file(name))

    def steps_done(self) -> int:
        steps = self.settings["steps"]
        if (self.run.folder / TRAINED).exists():
            return steps
        try:
            *_, last = csv.DictReader((self.run.folder / CURVE_TABLE).read_text().splitlines())
        except FileNotFoundError:
            return 0
        return min(int(last["steps"]), steps)


def run_experiment(
    path: Path,
    folder: Path,
    jobs: int,
    ray: str | None,
    progress: Callable[[int, int], None],
    on_run: Callable[[Run, int], None],
) -> Study:
    """`progress` gets the steps done and in all; `on_run` a run that ends, and how many remain."""
    study, options = read_experiment(path, folder)
    if ray is not None and any(each.get("device", "cpu") != "cpu" for each in options.values()):
        raise InputError("on Ray, runs train on the CPU: leave out device, or use --jobs")
    settings = {name: checks.training_settings(name, each) for name, each in options.items()}
    checks.check_streams_apart(study.runs(), settings)
    checks.check_free(folder)
    refusal = f"another experiment is running in {folder}: wait for it, or choose another --out"
    with make_scheduler(jobs, ray) as schedule, open_locked(folder / LOCK, refusal):
        for run in study.runs():
            checks.check_unchanged(run, settings[run.variant])
        left = [run for run in study.runs() if not study.is_finished(run)]
        # A run that took the whole command down with it must not hold up the others next time.
        left.sort(key=lambda run: (run.training() is None, run.folder.exists()))
        study.write()
        for run in left:
            _clear(run)
        tasks = [Task(study, run, options[run.variant], settings[run.variant]) for run in left]
        total = sum(task.settings["steps"] for task in tasks)

        def show_progress() -> None:
            progress(sum(task.steps_done() for task in tasks), total)

        with contextlib.closing(schedule(tasks, show_progress)) as endings:
            for ended, (task, error) in enumerate(endings, 1):
                if error is not None:
                    write_whole(task.run.folder / ERROR, error.encode(errors="backslashreplace"))
                on_run(task.run, len(tasks) - ended)
    return study


def _clear(run: Run) -> None:
    """Remove what an earlier attempt left, and would be taken for this one's."""
    stale = [run.folder / ERROR]
    if run.training() is None:
        stale += [run.folder / CURVE_TABLE, *run.result_files()]
    for path in stale:
        path.unlink(missing_ok=True)
