"""The RLlib example, on a Ray cluster on loopback. `make test-rllib` installs what it needs."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path
from statistics import fmean

import pytest

from harness.examples import EXAMPLES, ROOT, run_on_terminal

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(Path(sys.prefix).name != ".venv-rllib", reason="run `make test-rllib`"),
]

# The example's own configuration. For each game that a worker ends: its deal, and its steps' flags.
SAMPLE_GAMES = """
import json, runpy, sys
import ray

def games_of(worker):
    return [
        (int(game.get_infos(0)["deal"]), [bool(info["illegal"]) for info in game.get_infos()])
        for game in worker.sample(num_episodes=32)
    ]

ray.init()
algorithm = runpy.run_path(sys.argv[1])["make_config"](workers=2).build_algo()
games = algorithm.env_runner_group.foreach_env_runner(games_of, local_env_runner=False)
with open("games.json", "w") as file:
    json.dump(games, file)
algorithm.stop()
"""


@pytest.fixture(scope="module", autouse=True)
def cluster():
    local_cluster = runpy.run_path(ROOT / "benchmarks" / "local_ray.py")["local_cluster"]
    with local_cluster(cpus=2) as environment, pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        yield


@pytest.fixture(scope="module")
def games_by_worker(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sampled")
    command = [sys.executable, "-c", SAMPLE_GAMES, EXAMPLES / "train_rllib.py"]
    subprocess.run(command, cwd=folder, check=True, timeout=600)
    games = json.loads((folder / "games.json").read_text())
    assert [len(ended) >= 32 for ended in games] == [True, True]
    return games


def test_no_two_games_have_the_same_deal_and_all_are_training_deals(games_by_worker):
    deals = [deal for games in games_by_worker for deal, _ in games]
    assert len(set(deals)) == len(deals)
    assert min(deals) >= 2**32


def test_no_worker_takes_an_illegal_action(games_by_worker):
    illegal = [flag for games in games_by_worker for _, flags in games for flag in flags]
    assert len(illegal) > 1000 and not any(illegal)


def test_it_learns_on_a_terminal_with_what_it_names(tmp_path):
    output = run_on_terminal("train_rllib.py", ["--iterations=12"], tmp_path)
    returns = [float(mean) for mean in re.findall(r"steps: mean return (-?[\d.]+)", output)]
    assert len(returns) == 12, output
    assert fmean(returns[-4:]) > 6, output  # Without learning, it stays near 3.
