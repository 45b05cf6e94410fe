"""`make demo`, with stand-ins for pip and the command that log how they are called."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
TOOL = """#!/bin/sh
call="$(basename "$0") $*"
echo "$call" >> calls
! echo "$call" | grep -Eq "$(cat failing)"
"""
PYTHON = """#!/bin/sh
mkdir -p .venv/bin
for name in pip python solitaire; do cp tool .venv/bin/$name; done
"""

pytestmark = pytest.mark.skipif(shutil.which("make") is None, reason="needs make")


def demo(folder, failing):
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    for name, text in {"tool": TOOL, "python": PYTHON, "failing": failing}.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    subprocess.run(["make", "demo", "PYTHON=./python"], cwd=folder, check=True, capture_output=True)
    calls = (folder / "calls").read_text().splitlines()
    installs = [call.partition("--prefer-binary ")[2] for call in calls if call.startswith("pip")]
    return installs, [call.split()[1] for call in calls if call.startswith("solitaire")]


def test_the_demo_installs_a_cpu_torch_and_no_ray(tmp_path):
    installs, commands = demo(tmp_path, failing="^nothing")
    assert installs == ["torch==2.13.0+cpu", "--editable .[train]"]
    assert commands == ["train", "eval", "watch", "watch"]


def test_without_the_pinned_torch_it_takes_any_cpu_build_and_trains(tmp_path):
    installs, commands = demo(tmp_path, failing="torch==")
    assert installs[1].endswith("/whl/cpu torch")
    assert commands == ["train", "eval", "watch", "watch"]


def test_without_any_torch_it_shows_the_rest(tmp_path):
    installs, commands = demo(tmp_path, failing=r"torch|\[train|sb3")
    assert installs[-1] == "--editable ."
    assert commands == ["eval", "watch", "watch"]
