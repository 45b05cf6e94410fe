"""What the Makefile's targets do, with stand-ins for `venv` and pip that download nothing."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
# One script stands for `python`, `pip` and `solitaire`. Its pip installs from the sources of torch
# that are on offer, by adding to a list; its `solitaire` only lists how it was called.
STAND_IN = """
import json, shutil, sys
from pathlib import Path

tool, words = Path(sys.argv[0]).name, sys.argv[1:]
state = json.loads(Path("state.json").read_text())
installed = state["installed"]

def install_torch(source):
    if source not in state["on offer"]:
        sys.exit(1)
    installed.append(f"torch from {source}")

if tool == "solitaire":
    state["commands"].append(words)
elif words[:2] == ["-m", "venv"]:
    Path(words[2], "bin").mkdir(parents=True)
    for name in ("python", "pip", "solitaire"):
        shutil.copy(sys.argv[0], Path(words[2], "bin", name))
elif tool == "python":
    sys.exit(".[train]" not in installed)
elif "--editable" not in words:
    cpu_index = any(word.endswith("/cpu") for word in words)
    install_torch("CPU index" if cpu_index else "CPU pin" if "+cpu" in words[-1] else "PyPI")
else:
    project = words[words.index("--editable") + 1]
    if "train" in project and not installed:
        install_torch("PyPI")
    installed.append(project)
Path("state.json").write_text(json.dumps(state))
"""
OUT_OF_BOUNDS = """
import numpy as np

from solitaire_envs.compiled import entry

entry(lambda values: values[1])(np.zeros(2)[:1])
"""

pytestmark = pytest.mark.skipif(shutil.which("make") is None, reason="needs make")


def make(folder, *arguments, on_offer=("CPU pin",)):
    """The finished `make`, what it installed, and the `solitaire` commands that it ran."""
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    (folder / "python").write_text(f"#!{sys.executable} -S{STAND_IN}")
    (folder / "python").chmod(0o755)
    state = folder / "state.json"
    state.write_text(json.dumps({"on offer": on_offer, "installed": [], "commands": []}))
    done = subprocess.run(
        ["make", "PYTHON=./python", *arguments],
        cwd=folder,
        env={name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ},
        capture_output=True,
        text=True,
    )
    found = json.loads(state.read_text())
    return done, found["installed"], found["commands"]


@pytest.mark.parametrize(
    ("on_offer", "expected"),
    [
        (["CPU pin", "CPU index", "PyPI"], ["torch from CPU pin", ".[train]"]),
        (["CPU index", "PyPI"], ["torch from CPU index", ".[train]"]),
        (["PyPI"], ["torch from PyPI", ".[train]"]),
        ([], ["."]),
    ],
)
def test_the_demo_prefers_a_cpu_torch_and_trains_if_it_gets_any(on_offer, expected, tmp_path):
    done, installed, commands = make(tmp_path, "demo", on_offer=on_offer)
    assert (done.returncode, installed) == (0, expected), done.stderr
    assert ("train" in [command[0] for command in commands]) == bool(on_offer)


@pytest.mark.slow
@pytest.mark.parametrize("on_offer", [["CPU pin"], []], ids=["with torch", "without"])
def test_the_demos_commands_compare_agents_and_show_both_games(
    on_offer, tmp_path, solitaire, monkeypatch
):
    briefly = {
        "train": ["--steps=128", "--validation-games=1", "--set=n_envs=8", "--set=n_steps=16"],
        "eval": ["--games=2", "--json"],
        "watch": ["--effort=0.05", "--max-episode-steps=2"],
    }
    monkeypatch.chdir(tmp_path)
    shown = {name: [] for name in briefly}
    for name, *arguments in make(tmp_path, "demo", on_offer=on_offer)[2]:
        status, output, errors = solitaire(name, *arguments, *briefly[name])
        assert status == 0, errors
        shown[name].append(output)
    trained = [str(path.parent.relative_to(tmp_path)) for path in tmp_path.glob("*/*/run.json")]
    (results,) = map(json.loads, shown["eval"])
    assert len(trained) == len(on_offer)
    assert [result["agent"] for result in results] == ["random", "greedy", *trained]
    assert [output.split()[0] for output in shown["watch"]] == ["Spider-1Suit-v0", "PokerSlide-v0"]


@pytest.mark.slow
@pytest.mark.parametrize(("target", "caught"), [("test-bounds", True), ("quick", False)])
def test_only_the_bounds_target_catches_an_index_past_the_end(target, caught, tmp_path):
    (tmp_path / "past_the_end.py").write_text(OUT_OF_BOUNDS)
    done, *_ = make(tmp_path, target, f"PYTEST={sys.executable} past_the_end.py")
    assert (done.returncode != 0, "IndexError" in done.stderr) == (caught, caught), done.stderr


def test_the_lowest_venv_holds_each_dependency_to_its_floor(tmp_path):
    tomllib = pytest.importorskip("tomllib")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    floors = {
        f"{requirement.name}=={bound.version}"
        for requirement in map(
            Requirement, project["dependencies"] + extras["train"] + extras["ray"]
        )
        for bound in requirement.specifier
        if bound.operator == ">="
    }
    make(tmp_path, ".venv-lowest/.ready")
    assert len(floors) > 10
    assert floors <= set((tmp_path / ".venv-lowest" / "lowest.txt").read_text().split())
