import importlib.metadata
import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import gymnasium as gym
import numpy as np
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from harness.pseudo_terminal import Terminal
from solitaire_agents.records import read_games

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
WITHOUT_PACKAGES = """
import runpy, sys
from importlib.machinery import PathFinder
blocked, sys.argv = sys.argv[1].split(), sys.argv[2:]
class Finder(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return None if name in blocked else PathFinder.find_spec(name, path, target)
sys.meta_path[sys.meta_path.index(PathFinder)] = Finder
runpy.run_path(sys.argv[0], run_name="__main__")
"""
TIANSHOU = ROOT / ".venv-tianshou"
# For each example: its arguments, and what must hold of the scores that it prints.
RUNS = {
    "curriculum.py": (["8000"], lambda near, further, far, whole: further > 70 > whole),
    "minari_dataset.py": (["--games=2"], lambda mean: mean > 150),
    "own_agent.py": ([], lambda suit_sorter, first_legal: suit_sorter > 60 > 20 > first_legal),
    "random_loop.py": ([], lambda one, mean: 12 < mean < 17),
    "train_cleanrl.py": (["--steps=100000", "--envs=64", "--games=50"], lambda mean: mean > 4),
    "train_sb3.py": (["60000"], lambda random, trained: trained > 2 * random),
    "train_torchrl.py": (["24000"], lambda before, after: after > 1.3 * before),
    "tree_search.py": (["--games=4"], lambda mean: mean > 100),
}


def requirements_of(name, extra):
    if name == "solitaire-envs":  # An editable install's metadata can be older than the source.
        text = (ROOT / "pyproject.toml").read_text("utf-8")
        project = pytest.importorskip("tomllib").loads(text)["project"]
        return project["optional-dependencies"][extra] if extra else project["dependencies"]
    try:
        return importlib.metadata.requires(name) or []
    except importlib.metadata.PackageNotFoundError:
        pytest.skip(f"{name} is not installed")


def installed_by(*requirements):
    """The distributions that `pip install` of these brings."""
    reached, waiting = set(), [Requirement(text) for text in requirements]
    while waiting:
        requirement = waiting.pop()
        name = canonicalize_name(requirement.name)
        for extra in {"", *requirement.extras} - {extra for at, extra in reached if at == name}:
            reached.add((name, extra))
            needs = map(Requirement, requirements_of(name, extra))
            waiting += [n for n in needs if not n.marker or n.marker.evaluate({"extra": extra})]
    return {name for name, _ in reached}


def modules_not_named_by(example):
    command = re.search(r"Needs `pip install (.*?)`", example.read_text("utf-8"))
    named = [".", *shlex.split(command[1] if command else "")]
    allowed = installed_by(*(re.sub(r"^\.", "solitaire-envs", text) for text in named))
    owners = importlib.metadata.packages_distributions().items()
    return [
        name for name, packages in owners if allowed.isdisjoint(map(canonicalize_name, packages))
    ]


def run_on_terminal(name, arguments, folder, launcher=(), python=sys.executable):
    """What an example prints on a terminal, with only the packages that its docstring names."""
    pytest.importorskip("termios")
    blocked = " ".join(modules_not_named_by(EXAMPLES / name))
    assert "pytest" in blocked
    command = [*launcher, python, "-c", WITHOUT_PACKAGES, blocked, EXAMPLES / name]
    keyboard, device = os.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], device)
    with subprocess.Popen([*command, *arguments], cwd=folder, **streams) as process:
        os.close(device)
        terminal = Terminal(process, keyboard)
        try:
            while terminal._read():
                pass
        except BaseException:
            process.terminate()
            raise
        finally:
            os.close(keyboard)
    assert process.returncode == 0, terminal.output
    return terminal.output


def scores_in(output):
    return [float(score) for score in re.findall(r"scored (\d+(?:\.\d+)?)", output)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    sorted({file.name for file in EXAMPLES.glob("*.py")} - {"train_rllib.py", "train_tianshou.py"}),
)
def test_an_example_runs_on_a_terminal_with_what_it_names(name, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    # The other examples have test files of their own for what they print.
    arguments, holds = RUNS.get(name, ([], None))
    output = run_on_terminal(name, arguments, tmp_path)
    if holds:
        assert holds(*scores_in(output)), output


@pytest.mark.slow
@pytest.mark.skipif(not TIANSHOU.exists(), reason="needs the venv that `make test` sets up")
def test_the_tianshou_example_learns_with_what_it_names(tmp_path, monkeypatch):
    (packages,) = TIANSHOU.glob("lib/*/site-packages")
    monkeypatch.syspath_prepend(packages)  # To read what Tianshou requires.
    output = run_on_terminal(
        "train_tianshou.py", ["8000"], tmp_path, python=TIANSHOU / "bin" / "python"
    )
    before, after = scores_in(output)
    assert after > 1.5 * before, output


@pytest.mark.slow
def test_the_rllib_example_runs_on_a_terminal_with_what_it_names(tmp_path):
    local_ray = sys.executable, ROOT / "benchmarks" / "local_ray.py"
    output = run_on_terminal(
        "train_rllib.py", ["--iterations=1", "--workers=1"], tmp_path, local_ray
    )
    assert re.search(r"\d,\d+ steps: mean return", output), output


def test_a_package_that_an_example_does_not_name_cannot_be_imported(tmp_path):
    (example := tmp_path / "example.py").write_text("import pytest")
    command = [sys.executable, "-c", WITHOUT_PACKAGES, "pytest", example]
    assert b"No module named 'pytest'" in subprocess.run(command, capture_output=True).stderr


def test_the_tree_search_example_is_an_agent_that_plays_alike_in_any_batch(
    solitaire, tmp_path, monkeypatch
):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(sys, "path", [*sys.path])
    command = ["eval", "PokerSlide-v0", "--agent=examples.tree_search:Expectimax", "--games=2"]
    played = []
    for size in (1, 2):
        record = tmp_path / f"{size}.jsonl"
        options = "--deals=validation", "--set=guesses=2", f"--batch-size={size}", f"--out={record}"
        assert solitaire(*command, *options)[0] == 0
        played.append([game.actions for game in read_games(record)])
    assert played[0] == played[1]


def test_the_rllib_example_gives_every_env_its_own_deals(monkeypatch):
    example = EXAMPLES / "train_rllib.py"
    ray = MagicMock(TorchRLModule=dict, ValueFunctionAPI=object, EnvContext=dict)
    for module in re.findall(r"^(?:from|import) (ray\S*)", example.read_text(), re.MULTILINE):
        monkeypatch.setitem(sys.modules, module, ray)
    make_env = runpy.run_path(str(example))["make_env"]

    def deals_of(worker):
        config = SimpleNamespace(worker_index=worker)
        envs = gym.vector.SyncVectorEnv([lambda: make_env(config)] * 16)
        # RLlib adds the worker's index to its seed, and seeds the first reset alone.
        return [deal for seed in (worker, None) for deal in envs.reset(seed=seed)[1]["deal"]]

    assert len({*deals_of(1), *deals_of(2)}) == 64
    assert deals_of(1) == deals_of(1)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*is set to None")
def test_the_minari_data_set_replays_in_the_env(tmp_path, monkeypatch):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    monkeypatch.setattr(sys, "argv", ["minari_dataset.py", "--games=2"])
    runpy.run_path(str(EXAMPLES / "minari_dataset.py"))

    dataset = minari.load_dataset("solitaire/planner-v0")
    env = dataset.recover_environment()
    assert dataset.total_episodes == 2
    for episode in dataset:
        first, _ = env.reset(options={"deal": int(episode.infos["deal"][0])})
        seen = [first, *(env.step(action)[0] for action in episode.actions)]
        assert np.array_equal(seen, episode.observations)
        assert episode.infos["action_mask"][np.arange(len(episode)), episode.actions].all()
