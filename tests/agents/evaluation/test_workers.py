"""Evaluations in other processes: joblib's, and those of a Ray cluster on this machine."""

import json
import os
import runpy
import select
import signal
import socket
import subprocess
import sys
import types
from pathlib import Path

import pytest

from solitaire_agents import evaluate
from solitaire_agents.cli import main

POKER = "PokerSlide-v0"
GREEDY = ["eval", POKER, "--agent=greedy"]
SOLITAIRE = [sys.executable, "-m", "solitaire_agents.cli"]


@pytest.mark.slow
def test_two_jobs_give_the_record_of_one(tmp_path):
    for jobs in (1, 2):
        arguments = ["--games=70", "--seed=3", f"--jobs={jobs}", f"--out={tmp_path / str(jobs)}"]
        assert main(["eval", POKER, "--agent=random", *arguments]) == 0
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()
    parent = os.getpid()
    elsewhere = evaluate(lambda seen, mask: 79 * (os.getpid() == parent), POKER, 4, jobs=2)
    assert elsewhere.truncated == 0


SLEEPY_AGENT = """
import os, time

class Sleepy:
    env_kwargs = {}
    def __init__(self, env_id, seed):
        pass
    def act(self, observations, masks, first):
        os.write(1, b"playing\\n")
        time.sleep(600)
"""


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_a_killed_evaluation_leaves_no_worker(name, tmp_path):
    """One worker is playing and the other is idle. Each holds the output open while it lives."""
    (tmp_path / "sleepy.py").write_text(SLEEPY_AGENT)
    command = [*SOLITAIRE, "eval", POKER, "--agent=sleepy:Sleepy", "--games=1", "--jobs=2"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.PIPE, start_new_session=True
    ) as evaluation:
        assert evaluation.stdout.readline() == b"playing\n"
        evaluation.send_signal(getattr(signal, name))
        closed, _, _ = select.select([evaluation.stdout], [], [], 60)
        if not closed:
            os.killpg(evaluation.pid, signal.SIGKILL)
        assert closed and evaluation.stdout.read() == b""


def test_without_ray_the_command_says_how_to_install_it(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.delitem(sys.modules, "solitaire_agents.evaluation.cluster", raising=False)
    monkeypatch.delattr("solitaire_agents.evaluation.cluster", raising=False)
    assert main([*GREEDY, "--ray=auto"]) == 2
    assert 'pip install ".[ray]"' in capsys.readouterr().err


@pytest.fixture
def deaf_address():
    pytest.importorskip("ray")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{deaf.getsockname()[1]}"


def test_a_wrong_ray_address_fails_at_once(deaf_address, capsys):
    assert main([*GREEDY, f"--ray={deaf_address}"]) == 2
    assert "no Ray cluster answers" in capsys.readouterr().err
    assert main([*GREEDY, "--ray=6379"]) == 2
    assert "HOST:PORT" in capsys.readouterr().err


def test_a_client_address_without_the_client_says_what_to_install(
    deaf_address, monkeypatch, capsys
):
    monkeypatch.setitem(sys.modules, "grpc", None)
    assert main([*GREEDY, f"--ray=ray://{deaf_address}"]) == 2
    assert 'pip install "ray[client]"' in capsys.readouterr().err


def test_the_batches_in_flight_follow_the_size_of_the_cluster(monkeypatch):
    real = pytest.importorskip("ray")
    from solitaire_agents.evaluation import cluster

    sent, done, in_flight = [], [], []
    # The CPUs at each count. The cluster grows while the first batch is still in play.
    sizes = iter([1, 3, *[3] * 5, *[1] * 100])

    def wait(tasks, timeout):
        in_flight.append(len(sent) - len(done))
        return (tasks, []) if len(in_flight) > 1 else ([], tasks)

    task = types.SimpleNamespace(remote=lambda *given: sent.append(given[-1]) or given[-1])
    fake = types.SimpleNamespace(
        remote=lambda function: task,
        put=lambda value: value,
        get=lambda deals: deals,
        wait=wait,
        cluster_resources=lambda: {"CPU": next(sizes)},
        exceptions=real.exceptions,
    )
    monkeypatch.setattr(cluster, "ray", fake)
    for deals in cluster.play_on_cluster(types.SimpleNamespace(key=0), range(40)):
        done.append(deals)
    assert done == list(range(40))
    assert in_flight[:7] == [4, *[12] * 6]
    assert max(in_flight[15:]) == 4


@pytest.fixture(scope="module")
def ray_env():
    """The environment for the clients of a cluster on loopback."""
    pytest.importorskip("ray")
    local_ray = runpy.run_path(Path(__file__).parents[3] / "benchmarks" / "local_ray.py")
    with local_ray["local_cluster"](cpus=2) as env:
        yield env


FRAIL_AGENT = """
import os
from solitaire_agents.baselines.random_agent import RandomAgent

class Frail(RandomAgent):
    def act(self, *batch):
        if os.path.exists({trap!r}):
            try:
                os.remove({trap!r})
                os._exit(1)
            except FileNotFoundError:
                pass
        return super().act(*batch)
"""


@pytest.mark.slow
def test_ray_gives_the_record_of_one_job_though_a_worker_dies(ray_env, tmp_path, monkeypatch):
    trap = tmp_path / "trap"
    (tmp_path / "frail.py").write_text(FRAIL_AGENT.format(trap=str(trap)))
    arguments = ["eval", POKER, "--agent=frail:Frail", "--games=200"]
    monkeypatch.syspath_prepend(tmp_path)
    assert main([*arguments, f"--out={tmp_path / 'here'}"]) == 0

    trap.touch()
    command = [*SOLITAIRE, *arguments, "--out=there", "--json", f"--ray={ray_env['RAY_ADDRESS']}"]
    output = subprocess.check_output(command, env=ray_env, cwd=tmp_path, timeout=600)
    assert json.loads(output)["games"] == 200
    assert not trap.exists()
    assert (tmp_path / "there").read_bytes() == (tmp_path / "here").read_bytes()


WRITING_AGENTS = """
import sys
import numpy as np
from solitaire_agents import evaluate

calls = np.zeros(1000)

class Counting:
    env_kwargs = {}
    def __init__(self):
        self.calls = np.zeros(1000)
    def act(self, observations, masks, first):
        self.calls += 1
        return masks.argmax(axis=1)

def counting(observation, mask):
    calls[0] += 1
    return mask.argmax()

for agent in Counting(), counting:
    print(evaluate(agent, "PokerSlide-v0", 1, ray=sys.argv[1]).mean_score)
"""


@pytest.mark.slow
@pytest.mark.parametrize("address", ["RAY_ADDRESS", "LOCAL_RAY_CLIENT"])
def test_an_agent_sent_to_ray_can_write_to_its_arrays(address, ray_env, tmp_path):
    command = [sys.executable, "-c", WRITING_AGENTS, ray_env[address]]
    output = subprocess.check_output(command, env=ray_env, cwd=tmp_path, text=True, timeout=600)
    score = evaluate(lambda observation, mask: mask.argmax(), POKER, 1).mean_score
    assert output.split() == [str(score)] * 2


STUDY = """
env_id = "PokerSlide-v0"
seeds = 1
games = 4
steps = 64
validation_games = 2
n_envs = 2
[variants.mine]
policy = "on_ray:Mine"
"""


@pytest.mark.slow
def test_a_study_on_ray_has_the_results_of_one_process(ray_env, tmp_path, monkeypatch, solitaire):
    pytest.importorskip("sb3_contrib")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("on_ray.py").write_text("from stable_baselines3.ppo import MlpPolicy as Mine")
    Path("study.toml").write_text(STUDY)
    status, here, _ = solitaire("experiment", "study.toml", "--out=here")
    command = [
        *SOLITAIRE,
        "experiment",
        "study.toml",
        "--out=there",
        "--ray",
        ray_env["RAY_ADDRESS"],
    ]
    assert (status, subprocess.check_output(command, env=ray_env, text=True, timeout=600)) == (
        0,
        here,
    )
