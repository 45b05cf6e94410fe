"""No mistake, kill or failed write costs a run its work, or a user their files."""

import csv
import errno
import json
import os
import shlex
import shutil
import time
from pathlib import Path

import numba
import pytest
from numba.core import event
from torch.utils.tensorboard import SummaryWriter

from solitaire_agents.cli.pasting import command_line
from solitaire_agents.learning import train, training
from solitaire_agents.learning.weights import read_weights
from solitaire_agents.registry.descriptions import DESCRIPTIONS, GameDescription

POKER = "PokerSlide-v0"
TINY = {"steps": 256, "checkpoint_every": 128, "validation_games": 4}
TINY |= {"tuning": {"n_envs": 8, "n_steps": 16}}
OTHERS_LOG = "events.out.tfevents.1.other.1.0"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    train(POKER, folder, **TINY)
    return folder


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "my run")


@pytest.fixture(autouse=True)
def quick_picture(monkeypatch):
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)


@pytest.fixture
def refusal(solitaire):
    """What the command says, once it is known to have failed and changed nothing."""

    def refuse(run, *options):
        before = contents(run)
        status, _, error = solitaire("train", POKER, f"--out={run}", *options)
        assert (status, len(error.splitlines()), contents(run)) == (2, 1, before)
        return error

    return refuse


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {path: path.read_bytes() for path in files}


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def stop(*_):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "already holds a run"),
        (["--resume", "--seed=1"], "seed=0, not 1"),
        (["--resume", "--set=gamma=0.5"], "gamma=1.0, not 0.5"),
        (["--resume", "--overwrite"], "not both"),
        (["--overwrite", "--set=reward=most"], "reward must be one of"),
        (["--overwrite", "--init=Spider-1Suit-v0"], "do not fit"),
        (["--overwrite", "--init=nowhere"], "nowhere is neither"),
    ],
)
def test_a_mistake_leaves_a_run_as_it_was(run, options, cause, refusal):
    assert cause in refusal(run, *options)


@pytest.mark.parametrize(
    ("name", "cause"), [("curve.csv", "holds no run"), ("run.json", "not from solitaire train")]
)
def test_a_folder_of_other_things_is_never_taken(name, cause, tmp_path):
    (tmp_path / name).write_text("{}")
    with pytest.raises(ValueError, match=cause):
        train(POKER, tmp_path, overwrite=True, **TINY)
    assert contents(tmp_path) == {tmp_path / name: b"{}"}


@pytest.mark.parametrize("first", [{"resume": True}, {"overwrite": True} | TINY])
def test_a_second_command_is_refused_and_the_first_trains_on(run, first, refusal):
    refusals = []

    def intrude(done, total):
        if not refusals:  # Before the first checkpoint.
            refusals.extend(refusal(run, option) for option in ("--resume", "--overwrite"))

    curve = train(POKER, run, **first | {"steps": 384}, progress=intrude)
    assert ["another process is training" in said for said in refusals] == [True, True]
    assert read_weights(run / "checkpoint.safetensors").curve == curve


def test_a_run_whose_checkpoint_is_gone_is_not_resumed(run, refusal):
    (run / "checkpoint.safetensors").unlink()
    assert "is gone, and starting again would overwrite best" in refusal(run, "--resume")


def test_a_run_stopped_before_its_first_checkpoint_starts_again(trained, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train(POKER, tmp_path, progress=stop, **TINY)
    scores = [row["mean_score"] for row in train(POKER, tmp_path, resume=True)]
    unbroken = read_weights(trained / "checkpoint.safetensors").curve
    assert scores == [row["mean_score"] for row in unbroken]


def test_best_weights_that_are_ahead_of_the_checkpoint_are_kept(run):
    best = read_weights(run)
    best.curve[-1]["mean_score"] = 1000
    best.write(run / "best.safetensors")
    last = read_weights(run / "checkpoint.safetensors")
    last.curve = [row | {"mean_score": 0} for row in last.curve]
    last.write(run / "checkpoint.safetensors")
    train(POKER, run, resume=True, steps=384)
    assert read_weights(run).curve[-1]["mean_score"] == 1000


def test_a_run_whose_best_weights_were_taken_away_gets_the_next_ones(run, solitaire):
    (run / "best.safetensors").unlink()
    assert solitaire("train", POKER, f"--out={run}", "--resume")[0] == 0
    train(POKER, run, resume=True, steps=384)
    assert read_weights(run).curve[-1]["steps"] == 384


def test_edited_settings_are_refused_with_what_differs(run, refusal):
    edit(run / "run.json", '"gamma": 1.0', '"gamma": 0.5')
    edit(run / "run.json", '"seed": 0', '"seed": 7')
    assert "gamma=0.5 for 1.0, seed=7 for 0" in refusal(run, "--resume")


def test_broken_settings_are_refused_with_the_line(run, refusal):
    edit(run / "run.json", '"seed": 0', '"seed": zero')
    assert "line 6, column 13" in refusal(run, "--resume")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_that_an_editor_saved_unchanged_resume(run, encoding):
    about = run / "run.json"
    about.write_bytes(about.read_text().replace("\n", "\r\n").encode(encoding))
    assert train(POKER, run, resume=True)[-1]["steps"] == 256


def test_a_longer_run_that_was_stopped_at_once_resumes_to_its_new_length(run):
    with pytest.raises(KeyboardInterrupt):
        train(POKER, run, resume=True, steps=384, progress=stop)
    assert train(POKER, run, resume=True)[-1]["steps"] == 384


@pytest.mark.parametrize("linked", [False, True])
def test_overwriting_removes_only_what_the_run_wrote(run, linked, tmp_path):
    logs = run / "tensorboard"
    if linked:
        logs.symlink_to(logs.rename(tmp_path / "elsewhere"), target_is_directory=True)
    train(POKER, run, resume=True, steps=384)
    old = set(logs.iterdir())
    (logs / "earlier").mkdir()
    mine = [run / "notes.txt", logs / "notes.txt", logs / OTHERS_LOG, logs / "earlier" / OTHERS_LOG]
    for path in mine:
        path.write_text("mine")
    curve = train(POKER, run, overwrite=True, **TINY | {"steps": 128})
    assert [row["steps"] for row in curve] == [128] == [read_weights(run).curve[-1]["steps"]]
    assert [path.read_text() for path in mine] == ["mine"] * 4
    assert (len(old), old & set(logs.iterdir()), logs.is_symlink()) == (2, set(), linked)


def test_overwriting_a_run_of_the_first_release_removes_no_log(run):
    about = json.loads((run / "run.json").read_text())
    (name,) = about.pop("logs")
    (run / "run.json").write_text(json.dumps(about))
    (run / "tensorboard" / OTHERS_LOG).write_text("mine")
    logs = contents(run / "tensorboard")
    train(POKER, run, overwrite=True, **TINY | {"steps": 128})
    assert len(logs) == 2 and logs.items() < contents(run / "tensorboard").items()
    assert not {name, OTHERS_LOG} & set(json.loads((run / "run.json").read_text())["logs"])


def test_an_unknown_setting_is_named(run, refusal):
    about = json.loads((run / "run.json").read_text())
    about["settings"]["colour"] = "red"
    (run / "run.json").write_text(json.dumps(about))
    said = refusal(run, "--resume")
    assert "the name of a setting must be one of 'env_id', " in said and "not 'colour'" in said


def test_nothing_is_overwritten_if_the_log_cannot_be_opened(run, refusal):
    shutil.rmtree(run / "tensorboard")
    (run / "tensorboard").write_text("mine")
    assert str(run / "tensorboard") in refusal(run, "--overwrite")


def test_nothing_is_overwritten_if_there_is_no_planner_to_imitate(run, refusal, monkeypatch):
    monkeypatch.setitem(DESCRIPTIONS, POKER, GameDescription(training=DESCRIPTIONS[POKER].training))
    about = json.loads((run / "run.json").read_text())
    about["settings"] |= {"policy": "mlp", "tuning": {}}
    (run / "run.json").write_text(json.dumps(about))
    assert "'planner'" in refusal(run, "--overwrite", "--imitate=1")


def test_weights_that_a_run_starts_from_outlive_the_run_that_it_overwrites(run, monkeypatch):
    before = (run / "best.safetensors").read_bytes()
    monkeypatch.setattr("sb3_contrib.MaskablePPO.learn", lambda *_, **__: stop())
    with pytest.raises(KeyboardInterrupt):
        train(POKER, run, overwrite=True, init=run, **TINY)
    assert (run / "best.safetensors").read_bytes() == before


def test_a_warm_start_is_read_once(run, tmp_path, monkeypatch):
    read = []
    monkeypatch.setattr(training, "read_weights", lambda at: read.append(at) or read_weights(at))
    train(POKER, tmp_path / "heir", init=run, **TINY | {"steps": 128})
    assert read.count(run) == 1


def full_disk(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize(
    ("writer", "name"), [((os, "fsync"), "run.json"), ((SummaryWriter, "flush"), "tensorboard")]
)
def test_a_full_disk_is_reported_with_the_path(run, writer, name, solitaire, monkeypatch):
    monkeypatch.setattr(*writer, full_disk)
    status, _, error = solitaire("train", POKER, f"--out={run}", "--resume", "--steps=384")
    assert (status, error) == (2, f"solitaire: {run / name}: {os.strerror(errno.ENOSPC)}\n")
    assert read_weights(run / "checkpoint.safetensors").curve[-1]["steps"] >= 256
    assert not list(run.glob("*.partial"))


@pytest.mark.parametrize("writes", range(4))  # run.json twice, the best weights, the checkpoint.
def test_a_disk_that_fills_before_the_first_checkpoint_costs_no_run(
    run, writes, refusal, monkeypatch
):
    room = iter([os.fsync] * writes)
    monkeypatch.setattr(os, "fsync", lambda file: next(room, full_disk)(file))
    options = "--steps=128", "--validation-games=1", "--set=n_envs=8"
    assert os.strerror(errno.ENOSPC) in refusal(run, "--overwrite", *options)


def test_ctrl_c_before_the_first_checkpoint_costs_no_run(run, solitaire, monkeypatch):
    before = contents(run)
    monkeypatch.setattr("sb3_contrib.MaskablePPO.train", stop)
    status, _, error = solitaire("train", POKER, f"--out={run}", "--overwrite", "--set=n_envs=8")
    assert (status, contents(run)) == (130, before)
    assert "--resume" not in error  # It would carry on the old run.


@pytest.mark.parametrize("replacing", [True, False])
def test_a_kill_at_any_moment_leaves_one_whole_run(run, replacing, tmp_path, monkeypatch):
    folder, killed = run if replacing else tmp_path / "fresh", []

    def copying(change):
        def change_and_copy(*arguments, **keywords):
            change(*arguments, **keywords)
            killed.append(shutil.copytree(folder, tmp_path / str(len(killed))))

        return change_and_copy

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", copying(Path.replace))
        train(POKER, folder, overwrite=True, seed=1, **TINY | {"steps": 128})
    seeds = set()
    for copy in killed:
        if replacing:  # An agent can open it before any repair.
            assert read_weights(copy).settings.env_id == POKER
        curve = train(POKER, copy, resume=True)
        seeds.add(seed := json.loads((copy / "run.json").read_text())["settings"]["seed"])
        assert (read_weights(copy).settings.seed, len(curve)) == (seed, 2 - seed)
        assert {path.name for path in copy.iterdir()} == {path.name for path in folder.iterdir()}
    assert seeds == ({0, 1} if replacing else {1})


def test_compiling_is_not_counted_as_training(tmp_path, monkeypatch):
    class SlowCompiler(event.Listener):
        seconds = 0

        def on_start(self, _):
            self.seconds += 1000

        def on_end(self, _):
            pass

    def compile_something(done, total):
        numba.njit(lambda: 0)()

    compiler, clock = SlowCompiler(), time.process_time
    monkeypatch.setattr(time, "process_time", lambda: clock() + compiler.seconds)
    with event.install_listener("numba:compile", compiler):
        train(POKER, tmp_path, progress=compile_something, **TINY)
    last = list(csv.DictReader((tmp_path / "curve.csv").read_text().splitlines()))[-1]
    assert 0 < float(last["cpu_seconds"]) < 1000 < compiler.seconds


def test_training_goes_on_while_a_spreadsheet_holds_the_curve_open(run, monkeypatch, caplog):
    def replace_as_on_windows(source, target):
        if target.stem == "curve":
            raise PermissionError(errno.EACCES, "Access is denied")
        os.replace(source, target)  # noqa: PTH105

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_as_on_windows)
        assert train(POKER, run, resume=True, steps=512)[-1]["steps"] == 512
    assert f"{run / 'curve.csv'} is out of date (Access is denied)" in caplog.text
    train(POKER, run, resume=True)
    assert (run / "curve.csv").read_text().splitlines()[-1].startswith("512,")


@pytest.mark.parametrize(("system", "quote"), [("Linux", "'"), ("Windows", '"')])
def test_printed_commands_quote_a_path_with_a_space(run, system, quote, solitaire, monkeypatch):
    monkeypatch.setattr("platform.system", lambda: system)
    command = "train", POKER, f"--out={run}", "--resume"
    assert f"solitaire eval {POKER} --agent {quote}{run}{quote}\n" in solitaire(*command)[1]
    monkeypatch.setattr("solitaire_agents.learning.train", lambda *_, **__: stop())
    assert f"--out {quote}{run}{quote} --resume\n" in solitaire(*command)[2]


def test_a_command_is_quoted_only_where_its_shell_needs_it(monkeypatch):
    words = ["solitaire", r"C:\runs\one", "R&D", "Ann's run"]
    monkeypatch.setattr("platform.system", lambda: "Windows")
    assert command_line(*words) == r'''solitaire C:\runs\one "R&D" "Ann's run"'''
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    assert shlex.split(command_line(*words)) == words
