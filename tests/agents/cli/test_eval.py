import json
import os
import runpy
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from solitaire_agents import evaluate
from solitaire_agents.cli import main
from solitaire_agents.records import read_header

POKER = "PokerSlide-v0"
GREEDY = ["eval", POKER, "--agent=greedy"]


def test_json_has_the_promised_keys_and_nothing_else_is_printed(capsys):
    assert main([*GREEDY, "--games=20", "--first-deal=1000005", "--json"]) == 0
    output = capsys.readouterr()
    printed, expected = json.loads(output.out), evaluate("greedy", POKER, 20, first_deal=1_000_005)
    for key in ("games", "wins", "win_rate", "mean_score", "truncated", "env_kwargs"):
        assert printed[key] == getattr(expected, key)
    for key in ("win_rate_ci", "mean_score_ci"):
        assert tuple(printed[key]) == getattr(expected, key)
    assert printed["cpu_seconds"] >= 0
    assert output.err == ""


def test_several_agents_share_one_table_of_80_columns(capsys):
    assert main([*GREEDY, "--agent=random", "--games=20"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "PokerSlide-v0, 20 test deals (0 to 19)"
    for name in ("greedy", "random"):
        (row,) = (line for line in lines if line.startswith(f"{name} "))
        assert f" {evaluate(name, POKER, 20).mean_score:.1f} [" in row
    assert "greedy: seed=0, obs_type=cards" in lines
    assert max(map(len, lines)) <= 80


def test_the_planners_options_go_to_the_planner_alone(capsys):
    options = ["--agent=planner", "--effort=0.5", "--objective=points", "--games=1", "--json"]
    assert main([*GREEDY, *options]) == 0
    keywords = [result["agent_kwargs"] for result in json.loads(capsys.readouterr().out)]
    assert keywords == [{}, {"effort": 0.5, "objective": "points"}]


def test_what_an_agent_prints_stays_out_of_the_results_but_its_note_is_in(
    tmp_path, monkeypatch, capsys
):
    (tmp_path / "chatty.py").write_text(
        "from solitaire_agents.random_agent import RandomAgent\n"
        "def make(env_id, seed):\n"
        "    print('loading')\n"
        "    agent = RandomAgent(env_id, seed)\n"
        "    agent.note = 'had lessons'\n"
        "    return agent\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    out = str(tmp_path / "games")
    assert main([*GREEDY, "--agent=chatty:make", "--games=1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)[1]["agent_note"] == "had lessons"
    assert main(["eval", POKER, "--agent=chatty:make", "--games=1", f"--out={out}"]) == 0
    assert main(["compare", out, out]) == 0
    assert capsys.readouterr().out.count("obs_type=features; had lessons") == 3


def test_the_rules_reach_the_record(tmp_path):
    rules = ["--deal-on-empty", "--max-episode-steps=30", f"--out={tmp_path / 'games'}"]
    assert main(["eval", "Spider-4Suit-v0", "--agent=greedy", "--games=1", *rules]) == 0
    assert read_header(tmp_path / "games").rules == {
        "env_id": "Spider-4Suit-v0",
        "deal_on_empty": True,
        "max_episode_steps": 30,
    }


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["evil"], "No such command"),
        (["eval", POKER], "--agent"),
        (["eval", "Spider", "--agent=greedy"], "Spider-1Suit-v0"),
        (["eval", f"absent:{POKER}", "--agent=greedy"], "No module named 'absent'"),
        (["watch", f".absent:{POKER}"], "a module, not '.absent'"),
        (["play", f":{POKER}"], "a module, not ''"),
        ([*GREEDY, "--agent=gredy"], "gredy"),
        ([*GREEDY, "--games=many"], "--games"),
        ([*GREEDY, "--games=0"], "games must be"),
        ([*GREEDY, "--effort=2"], "effort"),
        ([*GREEDY, "--deal-on-empty"], "deal_on_empty"),
        ([*GREEDY, "--colour"], "--colour"),
        ([*GREEDY, "--agent=random", "--out=games"], "one --agent"),
        ([*GREEDY, "--out=."], "not a plain file"),
        ([*GREEDY, "--deck=\x1b[2Jno\nfile"], r"\x1b[2Jno\nfile: No such file"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(arguments, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(arguments) == 2
    output = capsys.readouterr()
    assert output.out == ""
    assert output.err.count("\n") == 1
    assert cause in output.err
    assert list(tmp_path.iterdir()) == []


def test_the_version_is_that_of_the_results(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"solitaire {evaluate('random', POKER, 1).version}\n"


def test_help_loads_no_heavy_library():
    script = (
        "import sys; from solitaire_agents.cli import main; main([]);"
        "print({'numba', 'torch', 'ray', 'scipy.stats', 'joblib'} & set(sys.modules))"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "compare" in output
    assert output.endswith("set()\n")


def test_two_jobs_give_the_record_of_one(tmp_path):
    for jobs in (1, 2):
        arguments = ["--games=70", "--seed=3", f"--jobs={jobs}", f"--out={tmp_path / str(jobs)}"]
        assert main(["eval", POKER, "--agent=random", *arguments]) == 0
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()
    parent = os.getpid()
    elsewhere = evaluate(lambda seen, mask: 79 * (os.getpid() == parent), POKER, 4, jobs=2)
    assert elsewhere.truncated == 0


def test_without_ray_the_command_says_how_to_install_it(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.delitem(sys.modules, "solitaire_agents.evaluation.cluster", raising=False)
    monkeypatch.delattr("solitaire_agents.evaluation.cluster", raising=False)
    assert main([*GREEDY, "--ray=auto"]) == 2
    assert 'pip install ".[ray]"' in capsys.readouterr().err


def test_a_wrong_ray_address_fails_at_once(capsys):
    pytest.importorskip("ray")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert main([*GREEDY, f"--ray=127.0.0.1:{deaf.getsockname()[1]}"]) == 2
    assert "no Ray cluster answers" in capsys.readouterr().err
    assert main([*GREEDY, "--ray=6379"]) == 2
    assert "HOST:PORT" in capsys.readouterr().err


FRAIL_AGENT = """
import os
from solitaire_agents.random_agent import RandomAgent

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


def test_ray_gives_the_record_of_one_job_though_a_worker_dies(tmp_path, monkeypatch):
    pytest.importorskip("ray")
    local_ray = runpy.run_path(Path(__file__).parents[3] / "benchmarks" / "local_ray.py")
    trap = tmp_path / "trap"
    (tmp_path / "frail.py").write_text(FRAIL_AGENT.format(trap=str(trap)))
    arguments = ["eval", POKER, "--agent=frail:Frail", "--games=200"]
    monkeypatch.syspath_prepend(tmp_path)
    assert main([*arguments, f"--out={tmp_path / 'here'}"]) == 0

    trap.touch()
    with local_ray["local_cluster"](cpus=2) as env:
        command = [
            sys.executable,
            "-m",
            "solitaire_agents.cli",
            *arguments,
            "--out=there",
            "--json",
        ]
        output = subprocess.check_output(
            [*command, f"--ray={env['RAY_ADDRESS']}"], env=env, cwd=tmp_path, timeout=600
        )
    assert json.loads(output)["games"] == 200
    assert not trap.exists()
    assert (tmp_path / "there").read_bytes() == (tmp_path / "here").read_bytes()
