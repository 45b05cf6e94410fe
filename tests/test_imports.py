import os
import re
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


WRONG_IMPORTS = [
    ("solitaire_agents.registry.factories", "solitaire_agents.learning"),
    ("solitaire_agents.records.lines", "solitaire_envs.spider"),
    ("solitaire_agents.records.lines", "solitaire_envs.core.batch"),
    ("solitaire_envs.env", "solitaire_agents.seeding"),
    ("solitaire_envs.game", "solitaire_envs.core.states"),
]


@pytest.mark.slow
def test_each_import_that_points_the_wrong_way_is_caught(tmp_path):
    skipped = shutil.ignore_patterns("__pycache__", "*.safetensors")
    for package in (ROOT / "agents" / "solitaire_agents", ROOT / "solitaire_envs"):
        shutil.copytree(package, tmp_path / package.name, ignore=skipped)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    for module, wrong in WRONG_IMPORTS:
        with tmp_path.joinpath(*module.split(".")).with_suffix(".py").open("a") as source:
            source.write(f"import {wrong}\n")
    done = lint_imports(tmp_path)
    # A broken chain of imports begins with a dash, and its further links do not.
    caught = re.findall(r"(?m)^-\s+(\S+)\s+->\s+(\S+)", done.stdout)
    assert done.returncode == 1
    assert set(WRONG_IMPORTS) <= set(caught), done.stdout
