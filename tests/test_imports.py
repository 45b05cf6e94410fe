import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LINT = "import sys, importlinter.cli as cli; sys.exit(cli.lint_imports(no_cache=True))"


def lint_imports(root):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(root), str(root / "agents")])}
    command = [sys.executable, "-c", LINT]
    return subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)


def test_every_import_points_the_right_way():
    done = lint_imports(ROOT)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "wrong"),
    [
        ("agents/solitaire_agents/registry/factories.py", "solitaire_agents.learning"),
        ("agents/solitaire_agents/records/lines.py", "solitaire_envs.spider"),
        ("agents/solitaire_agents/records/lines.py", "solitaire_envs.core.batch"),
        ("solitaire_envs/env.py", "solitaire_agents.seeding"),
        ("solitaire_envs/game.py", "solitaire_envs.core.states"),
    ],
)
def test_an_import_that_points_the_wrong_way_is_caught(file, wrong, tmp_path):
    skipped = shutil.ignore_patterns("__pycache__", "*.safetensors")
    for folder in ("agents", "solitaire_envs"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=skipped)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    with (tmp_path / file).open("a") as source:
        source.write(f"import {wrong}\n")
    done = lint_imports(tmp_path)
    assert done.returncode == 1
    assert wrong in done.stdout
