"""`solitaire experiment` and `solitaire report`, on runs of a few hundred steps."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from harness.manual import ROOT
from solitaire_agents import evaluate, records
from solitaire_agents.cli import main
from solitaire_agents.experiments import checks
from solitaire_agents.experiments.experiment_file import read_experiment
from solitaire_agents.storage.locks import open_locked

pytestmark = pytest.mark.slow

POKER = "PokerSlide-v0"
HEAD = f"""
env_id = "{POKER}"
seeds = 2
games = 8
steps = 256
checkpoint_every = 128
validation_games = 2
n_envs = 4
n_steps = 16
callback = "hooks:Hook"
"""
VARIANTS = "[variants.usual]\n[variants.few]\ndeals = 3\n"
# It kills its process at a step or a call that the environment names.
HOOKS = """
import os, signal
from stable_baselines3.common.callbacks import BaseCallback
from solitaire_agents.records import RecordWriter

trainings = 0

def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)

class Hook(BaseCallback):
    def _on_training_start(self):
        global trainings
        trainings += 1

    def _on_step(self):
        if os.environ.get("KILL") == f"training {trainings} step {self.num_timesteps}":
            die()
        if os.environ.get("KILL") == f"evaluation {trainings}":
            RecordWriter.write = die
        return True

class Raises(Hook):
    def _on_step(self):
        if not os.path.exists("mended"):
            raise ZeroDivisionError("oh\\x1b[2J")
        return True

class Dies(Hook):
    _on_step = die
"""


def enter(folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr("solitaire_agents.learning.runs.curve_picture", lambda _: b"")
    Path("hooks.py").write_text(HOOKS)
    Path("study.toml").write_text(HEAD + VARIANTS)


@pytest.fixture(scope="module")
def left_alone(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        enter(tmp_path_factory.mktemp("left-alone"), monkeypatch)
        assert main(["experiment", "study.toml", "--out=study"]) == 0
        yield Path("study").resolve()
    del sys.modules["hooks"]


@pytest.fixture(autouse=True)
def in_a_folder(left_alone, tmp_path, monkeypatch):
    enter(tmp_path, monkeypatch)


@pytest.fixture
def study(left_alone):
    return shutil.copytree(left_alone, Path("study"))


@pytest.fixture
def experiment(solitaire):
    def run(text, *options):
        Path("study.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return solitaire("experiment", "study.toml", "--out=study", *options)

    return run


@pytest.fixture
def report(solitaire):
    return lambda folder="study": json.loads(solitaire("report", folder, "--json")[1])


def files_of(folder, pattern="*"):
    found = (path for path in Path(folder).rglob(pattern) if path.is_file())
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in found}


def test_the_report_has_what_each_best_checkpoint_scores_on_other_validation_deals(study, report):
    usual, few = report()["variants"]
    runs = [evaluate(study / f"few/seed-{n}", POKER, deals=(1_100_000, 8)) for n in (0, 1)]
    assert [run["mean_score"] for run in few["runs"]] == [run.mean_score for run in runs]
    assert few["mean_score"] == np.mean([run.mean_score for run in runs])
    assert few["mean_score_ci"][0] < few["mean_score"] < few["mean_score_ci"][1]
    assert (usual["variant"], usual["training_deals"]) == ("usual", None)
    assert few["win_rate"] == np.mean([run.win_rate for run in runs])
    own = [evaluate(study / f"few/seed-{n}", POKER, deals=(2**32, 3)).mean_score for n in (0, 1)]
    assert few["training_deals"]["mean_score"] == pytest.approx(np.mean(own))
    assert {set_ for f in study.rglob("*.jsonl") for set_ in records.audit(f).deals} == {
        "validation",
        "train",
    }
    seeds = {json.loads(f.read_text())["settings"]["seed"] for f in study.rglob("run.json")}
    assert len(seeds) == 4


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
def test_a_study_killed_three_times_ends_with_the_table_of_one_left_alone(
    left_alone, solitaire, report
):
    command = [sys.executable, "-m", "solitaire_agents.cli", "experiment", "study.toml"]
    # After a checkpoint, between training and results, and before a first checkpoint.
    for kill in "training 2 step 200", "evaluation 1", "training 1 step 4":
        done = subprocess.run([*command, "--out=study"], env=os.environ | {"KILL": kill})
        assert done.returncode == -signal.SIGKILL
    assert [run["error"] for run in report()["missing"]] == [None, None]
    finished = files_of("study", "trained.json")
    assert solitaire("experiment", "study.toml", "--out=study")[0] == 0
    assert len(finished) == 2 and finished.items() <= files_of("study", "trained.json").items()
    assert solitaire("report", "study") == solitaire("report", left_alone)
    assert report() == report(left_alone)


def test_only_what_is_new_is_done_and_test_deals_need_no_training(study, experiment, report):
    weights, before = files_of(study, "*.safetensors"), report()
    assert experiment(HEAD + VARIANTS)[::2] == (0, "")
    assert experiment('deals = "test"' + HEAD.replace("games = 8", "games = 4") + VARIANTS)[0] == 0
    found = report()
    assert (found["deals"], found["first_deal"], found["games"]) == ("test", 0, 4)
    score = evaluate(study / "usual/seed-0", POKER, 4).mean_score
    assert found["variants"][0]["runs"][0]["mean_score"] == score
    assert files_of(study, "*.safetensors") == weights

    assert experiment(HEAD + VARIANTS + "[variants.third]")[2].count("done") == 2
    assert report()["variants"][:2] == before["variants"]
    assert len(report()["comparisons"]) == 3
    assert experiment(HEAD.replace("games = 8", "games = 9") + VARIANTS)[0] == 0
    assert report()["variants"][0]["games"] == 9
    assert weights.items() <= files_of(study, "*.safetensors").items()


def test_a_failed_run_is_named_loses_no_other_and_is_tried_again(study, experiment, report):
    before, text = report(), HEAD + '[variants.bad]\ncallback = "hooks:Raises"\n' + VARIANTS
    status, table, _ = experiment(text)
    assert status == 1
    assert r"bad, seed 1, which failed: ZeroDivisionError: oh\x1b[2J" in table
    assert "Traceback" in (study / "bad/seed-1/error.txt").read_text()
    bad, *others = report()["variants"]
    assert (bad["mean_score"], others) == (None, before["variants"])
    Path("mended").touch()
    assert experiment(text)[0] == 0
    assert report()["missing"] == []


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
def test_jobs_give_the_results_of_one_process_though_another_dies(left_alone, experiment, report):
    text = HEAD.replace("seeds = 2", "seeds = [1]") + '[variants.bad]\ncallback = "hooks:Dies"\n'
    assert experiment(text + "[variants.usual]", "--jobs=2")[0] == 1
    assert report()["variants"][1]["runs"] == report(left_alone)["variants"][0]["runs"][1:]
    assert "its process died" in report()["missing"][0]["error"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEAD + VARIANTS + "learning_rat = 0.1", "in the variant few: did you mean learning_rate?"),
        ("seed = 1" + HEAD + VARIANTS, "did you mean seeds?"),
        (HEAD + VARIANTS + "games = 5", "move it above the first variant"),
        (HEAD + '[variants.a]\ndeals = "test"', "above the first variant"),
        ("deals = 100" + HEAD + VARIANTS, "put deals inside it"),
        ('deals = "train"' + HEAD + VARIANTS, "deals must be one of 'validation', 'test'"),
        (HEAD + "[variants.a]\ndeals = [0, 100]", "deal 0 is not a training deal"),
        (HEAD + VARIANTS + "gamma = 2", "the variant few: gamma must be from 0 to 1"),
        (HEAD + VARIANTS + 'reward = "shaped"', "the variant few: reward must be one of"),
        (HEAD + VARIANTS + "temperature = 1", "not 'temperature'"),
        (HEAD + VARIANTS + 'algo = "dqn"\npolicy = "game"', "use 'mlp'"),
        (HEAD + VARIANTS + 'policy = "nowhere:Mine"', "cannot be imported"),
        (HEAD + VARIANTS + "policy = 3", "policy must be text"),
        (HEAD + VARIANTS + 'init = "Spider-1Suit-v0"', "do not fit here"),
        (HEAD + VARIANTS + 'device = "cuda:99"', "device must be one of"),
        (HEAD + "[variants.lr0.5]", "in quotes"),
        (HEAD + '[variants."../up"]', "cannot name a variant's folder"),
        (HEAD + "[variants.a]\n[variants.A]", "more than case"),
        (HEAD, "a table for each variant"),
        (VARIANTS, "such as env_id"),
        (HEAD.replace("seeds = 2", "seeds = [1, 1]") + VARIANTS, "none twice"),
        (HEAD.replace("seeds = 2", "seeds = 501") + VARIANTS, "at most 1,000"),
        (HEAD + "reward = points", "is not TOML: Invalid value (at line 11"),
        (b"# \xe9\xe9\xe9", "save it as UTF-8"),
        (
            HEAD.replace("seeds = 2", "seeds = 1000") + "[variants.wide]\nn_envs = 65536",
            "would deal some of the same games",
        ),
    ],
)
def test_a_mistake_is_refused_in_one_line_before_anything_is_written(text, cause, experiment):
    status, _, errors = experiment(text)
    (line,) = errors.splitlines()
    assert (status, cause in line, Path("study").exists()) == (2, True, False), line


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEAD + "[variants.new]\n" + VARIANTS + "gamma = 0.5", "gamma is 0.5 against 1.0 then"),
        (HEAD.replace("256", "512") + VARIANTS, "steps is 512 against 256"),
        (HEAD.replace(":Hook", ":Raises") + VARIANTS, "callback is"),
        (HEAD + VARIANTS.replace("3", "4"), "deals is"),
    ],
)
def test_changed_training_settings_are_refused_and_change_nothing(text, cause, study, experiment):
    before = files_of(study)
    status, _, errors = experiment(text)
    assert (status, cause in errors, files_of(study) == before) == (2, True, True), errors


def test_other_weights_another_writer_and_other_folders_are_refused(study, experiment, solitaire):
    with open_locked(study / ".lock", ""):
        assert "another experiment is running" in experiment(HEAD + VARIANTS)[2]
    shutil.copy(study / "few/seed-0/best.safetensors", study / "few/seed-1")
    assert "has changed or gone" in experiment(HEAD + VARIANTS)[2]
    assert "holds no study" in solitaire("experiment", "study.toml", "--out=.")[2]
    assert "holds no study" in solitaire("report", study / "few")[2]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_people_save_and_type_it_is_the_same_experiment(encoding, study, experiment):
    typed = HEAD.replace("256", "2.56e2").replace("checkpoint_", "checkpoint-") + VARIANTS
    before = files_of(study, "*.safetensors")
    assert experiment(typed.replace("\n", "\r\n").encode(encoding))[::2] == (0, "")
    assert files_of(study, "*.safetensors") == before


def test_the_report_as_markdown_as_curves_and_for_rliable(study, solitaire, report):
    status, table, _ = solitaire("report", study, "--markdown", "--plot=c.png", "--rliable=r.npz")
    usual, few = report()["variants"]
    low, high = few["mean_score_ci"]
    assert status == 0 and f" | {few['mean_score']:.1f} [{low:.1f}, {high:.1f}] | " in table
    assert "| usual - few | " in table and "| on 3 of its own deals | 2 | " in table
    with np.load("r.npz") as arrays:
        assert arrays["usual"].tolist() == [[run["mean_score"]] for run in usual["runs"]]
    with Image.open("c.png") as picture:
        colours = {colour[:3] for _, colour in picture.getcolors(2**24)}
    assert {(31, 119, 180), (210, 227, 240)} <= colours  # The first line, and its band.
    for option in "--plot=c.txt", "--rliable=study.toml":
        assert "must end in" in solitaire("report", study, option)[2]


@pytest.mark.parametrize("file", sorted(ROOT.glob("benchmarks/*/*.toml")), ids=lambda f: f.name)
def test_the_committed_experiments_would_run(file):
    study, options = read_experiment(file, Path("unused"))
    settings = {name: checks.training_settings(name, each) for name, each in options.items()}
    checks.check_streams_apart(study.runs(), settings)
    assert (study.deals == "test") == (file.parent.name == "scoreboard")
