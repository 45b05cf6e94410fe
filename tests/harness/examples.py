"""An example on a terminal, with only the packages that its docstring tells a user to install."""

import functools
import importlib.metadata
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from harness.pseudo_terminal import Terminal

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


@functools.cache
def distributions_by_module(search_path):
    """Cached for each `sys.path`, since it reads the file list of every distribution."""
    return importlib.metadata.packages_distributions()


def modules_not_named_by(example):
    command = re.search(r"Needs `pip install (.*?)`", example.read_text("utf-8"))
    named = [".", *shlex.split(command[1] if command else "")]
    allowed = installed_by(*(re.sub(r"^\.", "solitaire-envs", text) for text in named))
    owners = distributions_by_module(tuple(sys.path)).items()
    return [
        name for name, packages in owners if allowed.isdisjoint(map(canonicalize_name, packages))
    ]


def run_on_terminal(name, arguments, folder, python=sys.executable):
    """What the example prints."""
    pytest.importorskip("termios")
    blocked = " ".join(modules_not_named_by(EXAMPLES / name))
    assert "pytest" in blocked.split()
    command = [python, "-c", WITHOUT_PACKAGES, blocked, EXAMPLES / name]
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
