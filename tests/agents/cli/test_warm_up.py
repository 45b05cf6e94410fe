import os
import subprocess
import sys

import pytest

from solitaire_envs.jit.compiler import NOTICE

LATER = """
import gymnasium as gym
from solitaire_agents.cli import main
from solitaire_envs import Simulator

env_id = "PokerSlide-v0"
env = gym.make(env_id)
env.reset()
env.step(0)
envs = gym.make_vec(env_id, 8, obs_type="cards", copy=False)
envs.reset()
envs.step([0] * 8)
simulator = Simulator(env_id)
simulator.observe(simulator.step(simulator.deal([7]), [0])[0])
assert not main(["hint", env_id, "--deal", "7"])
assert not main(["solve", env_id, "--deal", "7", "--effort", "0.01"])
assert not main(["eval", env_id, "--games", "2", "--agent", "greedy", "--agent", "planner"])
"""


@pytest.mark.slow
def test_after_a_warm_up_nothing_compiles(tmp_path):
    def run(code):
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        done = subprocess.run(
            [sys.executable, "-c", code], env=variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done

    warm_up = run("from solitaire_agents.cli import main; exit(main(['warm-up', 'PokerSlide-v0']))")
    assert warm_up.stderr == f"{NOTICE}\n" and warm_up.stdout.startswith("PokerSlide-v0 is ready")
    assert NOTICE not in run(LATER).stderr


def test_an_unknown_id_is_refused(solitaire):
    status, _, errors = solitaire("warm-up", "Klondike-v0")
    assert status == 2 and "Klondike-v0" in errors
