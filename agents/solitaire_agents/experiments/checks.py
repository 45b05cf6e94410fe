"""What must hold before any run of a study trains."""

import itertools
import json
from pathlib import Path
from typing import Any

from solitaire_agents.experiments.experiment_file import Options
from solitaire_agents.experiments.study import LOCK, MANIFEST, Run, Study
from solitaire_agents.learning.models import seed_for
from solitaire_agents.learning.training import dry_run
from solitaire_agents.learning.weights import BEST
from solitaire_agents.records.lines import differences
from solitaire_agents.storage.tensor_files import digest_of
from solitaire_envs.errors import InputError

TrainingSettings = dict[str, Any]


def training_settings(variant: str, options: Options) -> TrainingSettings:
    """All that decides what the variant's runs learn, but for the seed, with defaults filled in."""
    try:
        settings, start = dry_run(**options)
    except InputError as error:
        raise InputError(f"the variant {variant}: {error}") from error
    by_name = {name: value for name, value in settings.by_name.items() if name != "seed"}
    others = {"callback": options.get("callback"), "init_digest": start and start.digest}
    return json.loads(json.dumps(by_name | others))  # As it will be read back.


def check_streams_apart(runs: list[Run], settings: dict[str, TrainingSettings]) -> None:
    """Game `i` of a run's batch has the batch's seed plus `i`, and SB3's seeds have 32 bits."""
    firsts = {run: seed_for(run.training_seed, 0) for run in runs}
    for lower, higher in itertools.pairwise(sorted(runs, key=firsts.__getitem__)):
        if firsts[lower] + settings[lower.variant]["n_envs"] > firsts[higher]:
            raise InputError(
                f"by a rare chance, {lower.label} and {higher.label} would deal some of the same "
                "games: give seeds as a list that leaves one of the two out"
            )


def check_free(folder: Path) -> None:
    """A study needs a folder that is empty, or a study's."""
    if (folder / MANIFEST).exists():
        Study.read(folder)
    elif folder.exists() and {*folder.iterdir()} - {folder / LOCK, *folder.glob(f"{MANIFEST}.*")}:
        raise InputError(f"{folder} is not empty and holds no study: choose another --out")


def check_unchanged(run: Run, settings: TrainingSettings) -> None:
    """A run that has trained must be the one that the file describes."""
    if (training := run.training()) is None:
        return
    if changed := differences(settings, training.settings):
        raise InputError(
            f"the variant {run.variant} was trained with other settings ({changed} then): change "
            f"them back, rename the variant, or delete {run.folder.parent} to train it again"
        )
    if not (run.folder / BEST).exists() or digest_of(run.folder / BEST) != training.digest:
        raise InputError(
            f"{run.folder / BEST} has changed or gone since it was trained: "
            f"put it back, or delete {run.folder} to train it again"
        )
