"""The folder of a study. Each file is written whole, so what is there is finished."""

import dataclasses
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from solitaire_agents.evaluation.outcomes import Outcomes
from solitaire_agents.storage.atomic import write_whole
from solitaire_agents.storage.tensor_files import check_format
from solitaire_envs.errors import InputError

FORMAT = 1
MANIFEST, LOCK = "study.json", ".lock"
TRAINED, ERROR = "trained.json", "error.txt"
ITS_TRAINING_DEALS = "train"


@dataclass(frozen=True)
class Training:
    """What a run was trained with and what came of it, written when its training has ended."""

    settings: dict[str, Any]
    digest: str  # Of its best weights.
    curve: list[dict[str, float]]


@dataclass(frozen=True)
class Run:
    """One variant on one seed."""

    variant: str
    seed: int
    folder: Path

    @property
    def label(self) -> str:
        return f"{self.variant}, seed {self.seed}"

    @property
    def training_seed(self) -> int:
        """Every run has its own, so that variants are independent, as the report assumes."""
        digest = hashlib.sha256(f"{self.variant}/{self.seed}".encode()).digest()
        return int.from_bytes(digest[:6], "big")  # Few enough digits for any reader of JSON.

    def training(self) -> Training | None:
        path = self.folder / TRAINED
        return _read(path, Training) if path.exists() else None

    def set_training(self, training: Training) -> None:
        _write(self.folder / TRAINED, dataclasses.asdict(training))

    def outcomes_file(self, deals: str) -> Path:
        return self.folder / f"{deals}-results.json"

    def result_files(self) -> list[Path]:
        return list(self.folder.glob(self.outcomes_file("*").name))

    def outcomes(self, deals: str, games: int) -> Outcomes | None:
        """On that set of deals, if it has played at least so many."""
        path = self.outcomes_file(deals)
        found = Outcomes.read(path) if path.exists() else None
        return found if found and len(found.scores) >= games else None

    def error(self) -> str | None:
        """Why its last attempt failed, in one line."""
        path = self.folder / ERROR
        return path.read_text("utf-8", "replace").partition("\n")[0] if path.exists() else None


@dataclass(frozen=True)
class Study:
    """What the last `solitaire experiment` on the folder asked for."""

    folder: Path
    env_id: str
    variants: list[str]
    seeds: list[int]
    deals: str
    first_deal: int
    games: int
    # As in the game's description, which a report then needs no module to register.
    scores: tuple[int, int] | None
    score_reach: tuple[int, int] | None

    @classmethod
    def read(cls, folder: Path) -> "Study":
        if not (folder / MANIFEST).is_file():
            raise InputError(
                f"{folder} holds no study: give the folder that was solitaire experiment's --out"
            )
        return _read(folder / MANIFEST, cls, folder=folder)

    def write(self) -> None:
        fields = dataclasses.asdict(self)
        _write(fields.pop("folder") / MANIFEST, fields)

    def runs(self) -> list[Run]:
        """Seed by seed, so that a study that is under way has some of every variant."""
        return [
            Run(variant, seed, self.folder / variant / f"seed-{seed}")
            for seed in self.seeds
            for variant in self.variants
        ]

    def evaluations(self, training: Training) -> dict[str, tuple[int, int]]:
        """By name, the first and the count of each set of deals that a trained run must play."""
        wanted = {self.deals: (self.first_deal, self.games)}
        if limited := training.settings["deals"]:
            wanted[ITS_TRAINING_DEALS] = limited[0], min(limited[1], self.games)
        return wanted

    def is_finished(self, run: Run) -> bool:
        if (training := run.training()) is None:
            return False
        wanted = self.evaluations(training)
        return all(run.outcomes(name, count) for name, (_, count) in wanted.items())


def _write(path: Path, fields: dict[str, Any]) -> None:
    write_whole(path, (json.dumps({"format": FORMAT} | fields, indent=2) + "\n").encode())


def _read(path: Path, kind: type, **more: Any) -> Any:
    try:
        fields = json.loads(path.read_bytes())
        check_format(path, fields.pop("format"), FORMAT)
        return kind(**fields, **more)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path} is damaged, or not from solitaire experiment ({error}): "
            "restore it, or choose another --out"
        ) from None
