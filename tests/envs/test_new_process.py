"""What importing and starting cost, and need, in a process of their own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import pytest

import solitaire_envs
from harness import POKER_SLIDE

DRAWING_AND_LEARNING = {"PIL", "rich", "matplotlib", "pygame", "torch", "solitaire_agents"}

PLAY_AND_REPORT = """
import json, sys
import gymnasium as gym
from numba.core import event

with event.install_recorder("numba:compile") as compiles:
    env = gym.make("solitaire_envs:" + sys.argv[1])
    env.reset(seed=0)
    observation = env.step(0)[0]
functions = [started.data["dispatcher"].py_func for _, started in compiles.buffer]
print(json.dumps({
    "observation": observation.tolist(),
    "compiled": [f"{function.__module__}.{function.__name__}" for function in functions],
    "modules": list(sys.modules),
    "file": sys.modules["solitaire_envs"].__file__,
}))
"""


def run(code, *arguments, **options):
    command = [sys.executable, "-c", code, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def first_step(env_id):
    env = gym.make(env_id)
    env.reset(seed=0)
    return env.step(0)[0].tolist()


def test_the_import_only_registers_the_ids():
    code = "import sys, gymnasium, solitaire_envs; print(*sys.modules, *gymnasium.registry)"
    loaded = set(run(code).split())
    assert loaded >= set(solitaire_envs.ENV_IDS)
    assert not loaded & {"numba", "llvmlite", "scipy", "agents", *DRAWING_AND_LEARNING}


def test_a_second_process_compiles_nothing_and_loads_one_game():
    expected = first_step("Spider-1Suit-v0")
    report = json.loads(run(PLAY_AND_REPORT, "Spider-1Suit-v0"))
    assert report["observation"] == expected
    assert report["compiled"] == []
    assert not set(report["modules"]) & {"solitaire_envs.poker_slide", *DRAWING_AND_LEARNING}


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="it sets the home folder the POSIX way")
def test_a_read_only_install_with_no_home_compiles_only_the_game_in_use(tmp_path):
    package = tmp_path / "solitaire_envs"
    source = Path(solitaire_envs.__file__).parent
    shutil.copytree(source, package, ignore=shutil.ignore_patterns("__pycache__"))
    # Permissions do not stop root, but nobody can make a folder where a file lies.
    for init in list(package.rglob("__init__.py")):
        (init.parent / "__pycache__").touch()
    files = set(tmp_path.rglob("*"))
    environment = {"HOME": os.devnull, "OMP_NUM_THREADS": "1"}

    report = json.loads(run(PLAY_AND_REPORT, POKER_SLIDE, cwd=tmp_path, env=environment))
    assert Path(report["file"]).parent.samefile(package)
    assert report["observation"] == first_step(POKER_SLIDE)
    assert set(tmp_path.rglob("*")) == files
    assert any("poker_slide" in name for name in report["compiled"])
    assert not [name for name in report["compiled"] if "spider" in name or "advance_batch" in name]
    assert "solitaire_envs.spider" not in report["modules"]


def test_without_the_train_extra_the_adapter_says_how_to_get_it_and_the_rest_works():
    code = """
import sys
sys.modules.update(dict.fromkeys(["torch", "stable_baselines3", "sb3_contrib"]))
import gymnasium as gym
print(gym.make_vec("solitaire_envs:PokerSlide-v0", 2).reset(options={"deal": 7})[1]["deal"])
try:
    import solitaire_envs.sb3
except ImportError as error:
    print(error)
"""
    deals, advice = run(code).splitlines()
    assert deals == "[7 7]"
    assert "pip install" in advice
    assert "[train]" in advice
