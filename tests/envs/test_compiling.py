import subprocess
import sys

import pytest

from solitaire_envs.compiled import entry, kernel

PROGRAM = """
import sys

import numpy as np

from solitaire_envs.compiled import entry, kernel


@kernel
def value_of(record):
    return record.value


@entry
def read(records):
    return value_of(records[0])


FIELDS = {"first": ("value", "other"), "second": ("other", "value")}
for place in sys.argv[1:]:
    print(read(np.array([(1, 2)], [(name, np.int8) for name in FIELDS[place]])))
symbols = {compiled.fndesc.mangled_name for compiled in read.dispatcher.overloads.values()}
print(len(symbols), "symbols")
"""


@pytest.mark.slow
def test_code_cached_by_two_processes_stays_apart_in_a_third(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_OPT", "0")  # So that a kernel this small is called, not inlined.
    program = tmp_path / "program.py"
    program.write_text(PROGRAM)

    def run(*places):
        done = subprocess.run([sys.executable, program, *places], capture_output=True, text=True)
        return done.stdout.splitlines()

    assert run("first") == ["1", "1 symbols"]
    assert run("second") == ["2", "1 symbols"]
    assert run("first", "second") == ["1", "2", "2 symbols"]


ROLL_OUT = """
import gymnasium as gym
import numba

from solitaire_envs.spider import define
from solitaire_envs.spider.play import step

envs = gym.make_vec("Spider-1Suit-v0", 1)
envs.reset(seed=0)
games = envs.unwrapped._batch.episodes["game"].copy()
numba.njit(lambda game, settings: step(game, 210, settings))(games[0], define(1).settings)
print((games["legal"] == envs.step([210])[-1]["action_mask"]).all())
"""


@pytest.mark.slow
def test_kernels_that_an_env_has_just_compiled_work_in_other_compiled_code(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    done = subprocess.run([sys.executable, "-c", ROLL_OUT], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "True\n"), done.stderr


OWN_OBSERVATION = """
import dataclasses

import gymnasium as gym
import numba
import numpy as np

from solitaire_envs import poker_slide, register_game
from solitaire_envs.compiled import kernel
from solitaire_envs.game import Observation
from solitaire_envs.layout import Field, Layout


@numba.njit(_nrt=True)  # Allocating needs the parts of numba that the built-in games do not load.
def count(number):
    return np.ones(number).sum()


@kernel
def write(state, seen):
    seen.value = count({})


def define():
    observations = dict(features=Observation(Layout(Field("value", (), 9)), write))
    return dataclasses.replace(poker_slide.define(), observations=observations)


register_game("Own-v0", "own:define", 200)
"""


RESET_OWN = """
from numba.core import event

import own

with event.install_recorder("numba:compile") as compiles:
    print(*own.gym.make("Own-v0").reset()[0], "compiled" if compiles.buffer else "loaded")
"""


@pytest.mark.slow
def test_a_users_kernel_beside_built_in_ones_loads_from_the_cache_until_it_is_edited(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    command = [sys.executable, "-B", "-c", RESET_OWN]
    for value, source in [(3, "compiled"), (3, "loaded"), (4, "compiled")]:
        (tmp_path / "own.py").write_text(OWN_OBSERVATION.format(value))
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.stdout == f"{value}.0 {source}\n", done.stderr


def test_a_disabled_compiler_is_named(monkeypatch):
    monkeypatch.setattr("numba.config.DISABLE_JIT", 1)
    with pytest.raises(RuntimeError, match="NUMBA_DISABLE_JIT"):
        entry(lambda: None)


@kernel
def halve(number):
    if number % 2:
        raise ValueError("odd")
    print("halving", number)
    return number // 2


def test_a_users_kernel_can_print_and_raise(capsys):
    @entry
    def call(number):
        return halve(number)

    assert call(6) == 3
    assert capsys.readouterr().out == "halving 6\n"
    with pytest.raises(ValueError, match="odd"):
        call(7)
