import csv
import json
import shutil
import signal
import subprocess
import sys

import pytest
import torch
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from solitaire_agents import evaluate, make
from solitaire_agents.cli import main
from solitaire_agents.learning import train
from solitaire_agents.learning.weights import read_weights

SPIDER, POKER = "Spider-1Suit-v0", "PokerSlide-v0"
TINY = {"steps": 512, "checkpoint_every": 256, "validation_games": 4}
TINY |= {"tuning": {"n_envs": 8, "n_steps": 16}}
TINY_OPTIONS = ["--steps=512", "--checkpoint-every=512", "--validation-games=2", "--set=n_envs=16"]


def tensors(folder):
    return read_weights(folder / "checkpoint.safetensors").tensors


def same(one, other):
    return one.keys() == other.keys() and all(torch.equal(one[name], other[name]) for name in one)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    train(POKER, folder, **TINY)
    return folder


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "run")


@pytest.fixture(autouse=True)
def quick_picture(monkeypatch):
    """Only `trained`, which is set up before this, draws its curve."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)


@pytest.mark.slow
def test_a_short_run_learns_poker_slide(tmp_path):
    curve = train(POKER, tmp_path, steps=30_000, checkpoint_every=30_000, validation_games=50)
    assert curve[-1]["mean_score"] > 110  # Above playing for the best immediate score.


@pytest.mark.slow
def test_a_short_run_learns_spider(tmp_path):
    tuning = {"n_envs": 64, "batch_size": 256}
    options = {"steps": 40_000, "checkpoint_every": 40_000, "validation_games": 30}
    assert train(SPIDER, tmp_path, tuning=tuning, **options)[-1]["win_rate"] > 0.5


def test_a_run_keeps_its_settings_versions_log_and_curve(run):
    about = json.loads((run / "run.json").read_text())
    assert (about["format"], about["imitated"], about["settings"]["seed"]) == (1, False, 0)
    assert about["settings"]["tuning"]["n_envs"] == 8
    assert about["versions"]["torch"] == torch.__version__
    rows = list(csv.DictReader((run / "curve.csv").read_text().splitlines()))
    assert [row["steps"] for row in rows] == ["256", "512"]
    logged = EventAccumulator(str(run / "tensorboard")).Reload().Scalars("validation/mean_score")
    assert [event.value for event in logged] == [float(row["mean_score"]) for row in rows]
    with Image.open(run / "curve.png") as picture:
        assert len(picture.getcolors(2**24)) > 10


@pytest.mark.slow
def test_the_best_checkpoint_on_validation_deals_is_the_one_that_plays(tmp_path):
    wild = TINY | {"steps": 1024, "checkpoint_every": 128}
    scores = [row["mean_score"] for row in train(POKER, tmp_path, **wild)]
    assert scores[-1] < max(scores)
    assert evaluate(tmp_path, POKER, 4, deals="validation").mean_score == max(scores)


@pytest.mark.slow
def test_a_seed_decides_the_run(run, tmp_path):
    for seed in 0, 1:
        train(POKER, tmp_path / str(seed), seed=seed, **TINY)
        assert same(tensors(run), tensors(tmp_path / str(seed))) == (seed == 0)


@pytest.mark.slow
def test_resuming_carries_on_the_weights_the_optimizer_and_the_curve(run):
    before = tensors(run)
    assert [row["steps"] for row in train(POKER, run, resume=True)] == [256, 512]
    assert same(before, tensors(run))
    assert [row["steps"] for row in train(POKER, run, resume=True, steps=640)] == [256, 512, 640]
    after = tensors(run)
    assert (before["optimizer.0.step"], after["optimizer.0.step"]) == (4, 5)
    assert (
        0
        < (after["policy.network.line.weight"] - before["policy.network.line.weight"]).abs().max()
        < 0.01
    )


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_a_stopped_run_resumes_from_its_last_checkpoint(stop, tmp_path):
    command = [sys.executable, "-m", "solitaire_agents.cli", "train", POKER, f"--out={tmp_path}"]
    with subprocess.Popen(
        [*command, *TINY_OPTIONS, "--steps=10000000"], stderr=subprocess.PIPE, text=True
    ) as process:
        next(line for line in process.stderr if "1,024 steps" in line)
        process.send_signal(stop)
        rest = process.stderr.read()
    if stop == signal.SIGINT:
        assert (process.returncode, "--resume" in rest, "Traceback" in rest) == (130, True, False)
    kept = read_weights(tmp_path / "checkpoint.safetensors").curve
    assert len(kept) >= 2
    curve = train(POKER, tmp_path, resume=True, steps=kept[-1]["steps"] + 512)
    assert curve[:-1] == kept


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--steps=0"], "steps must be"),
        (["--seed=-1"], "seed must be"),
        (["--algo=sac"], "algo must be one of"),
        (["--algo=dqn", "--policy=game"], "use 'mlp'"),
        (["--algo=dqn", "--policy=raw"], "is for q-lambda"),
        (["--algo=q-lambda"], "give --policy raw"),
        (["--policy=raw", "--set=temperature=0"], "temperature must be from"),
        (["--policy=raw", "--set=clip_range=0.1"], "not 'clip_range'"),
        (["--algo=a2c", "--imitate=5"], "not for a2c"),
        (["--set=gamma"], "NAME=VALUE"),
        (["--set=gamma=2"], "gamma must be from 0 to 1"),
        (["--set=gamma=0,9"], "gamma must be a finite number"),
        (["--set=learning_rate=nan"], "learning_rate must be a finite number"),
        (["--set=no_repeats=true"], "not 'no_repeats'"),
        (["--set=n_envs=60000", "--set=n_steps=60000"], "at most 2,097,152"),
        (["--set=n_envs=3", "--set=n_steps=3", "--set=batch_size=4"], "batch of one step"),
        (["--device=cuda:99"], "device must be one of 'cpu', 'auto'"),
        (["--resume"], "no run to resume"),
    ],
)
def test_a_bad_option_gives_one_line_and_no_folder(options, cause, tmp_path, capsys):
    assert main(["train", POKER, f"--out={tmp_path / 'run'}", *options]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("env_id", [SPIDER, POKER])
@pytest.mark.parametrize(
    "choice", ["--policy=raw", "--policy=mlp", "--algo=ppo", "--algo=a2c", "--algo=dqn"]
)
@pytest.mark.slow
def test_every_algorithm_trains_resumes_and_plays(env_id, choice, tmp_path, capsys):
    command = ["train", env_id, f"--out={tmp_path}", "--device=auto"]
    assert main([*command, choice, *TINY_OPTIONS]) == 0
    before = tensors(tmp_path)
    assert main([*command, "--resume", "--steps=1024"]) == 0
    assert "2 validation deals" in capsys.readouterr().out
    assert not same(before, tensors(tmp_path))
    best = read_weights(tmp_path).curve[-1]["mean_score"]
    assert evaluate(tmp_path, env_id, 2, deals="validation").mean_score == best


def test_a_run_can_be_watched(run, capsys):
    assert main(["watch", POKER, f"--agent={run}", "--deal=1000000"]) == 0
    score = evaluate(run, POKER, 1, deals="validation").mean_score
    assert capsys.readouterr().out.endswith(f" moves, with a score of {score:.0f}.\n")


@pytest.mark.slow
def test_one_suit_leads_to_two(tmp_path):
    options = TINY | {"steps": 128, "validation_games": 10}
    curve = train("Spider-2Suit-v0", tmp_path, init=SPIDER, **options)
    assert (curve[0]["steps"], curve[0]["mean_score"] > 1) == (0, True)
    assert read_weights(tmp_path).ancestors[-1]["settings"]["env_id"] == SPIDER


@pytest.mark.parametrize(("env_id", "untrained"), [(SPIDER, 2.5), (POKER, 60)])
@pytest.mark.slow
def test_imitation_teaches_and_is_labelled_for_good(env_id, untrained, tmp_path, capsys):
    pupil, heir = tmp_path / "pupil", tmp_path / "heir"
    curve = train(env_id, pupil, imitate=24, **TINY | {"steps": 128, "validation_games": 10})
    assert (curve[0]["steps"], curve[0]["mean_score"] > untrained) == (0, True)
    assert main(["train", env_id, f"--out={heir}", f"--init={pupil}", *TINY_OPTIONS]) == 0
    assert "imitating the planner" in capsys.readouterr().out
    assert "imitating the planner" in make(heir, env_id).note
    assert json.loads((heir / "run.json").read_text())["imitated"]
