import json
import subprocess
import sys

import pytest

from solitaire_agents import evaluate
from solitaire_agents.cli import main
from solitaire_agents.cli.options import parse_settings
from solitaire_agents.records import read_header
from solitaire_agents.registry.factories import share_keywords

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
    assert printed["cpu_seconds"] > 0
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


@pytest.mark.slow
def test_the_planners_options_go_to_the_planner_alone(capsys):
    options = ["--agent=planner", "--effort=0.5", "--objective=points", "--games=1", "--json"]
    assert main([*GREEDY, *options]) == 0
    keywords = [result["agent_kwargs"] for result in json.loads(capsys.readouterr().out)]
    assert keywords == [{}, {"effort": 0.5, "objective": "points"}]


FACTORIES = """
from solitaire_agents.baselines.random_agent import RandomAgent

def deep(env_id, seed, depth=1, effort=1, name=None):
    agent = RandomAgent(env_id, seed)
    agent.note = repr((depth, name))
    return agent

def quick(env_id, seed, effort=1):
    return RandomAgent(env_id, seed)

def easy(env_id, seed, **keywords):
    return RandomAgent(env_id, seed)
"""


@pytest.fixture
def factories(tmp_path, monkeypatch):
    (tmp_path / "factories.py").write_text(FACTORIES)
    monkeypatch.syspath_prepend(tmp_path)


def test_set_reaches_a_users_factory_and_the_record(factories, solitaire, tmp_path):
    command = "eval", POKER, "--agent=factories:deep", "--games=1", "--out", tmp_path / "games"
    assert solitaire(*command, "--set", "depth=3", "--set=name=runs/Mine")[0] == 0
    header = read_header(tmp_path / "games")
    assert header.agent_kwargs == {"depth": 3, "name": "runs/Mine"}
    assert header.agent_note == "(3, 'runs/Mine')"
    assert "other settings" in solitaire(*command, "--set", "depth=4", "--set=name=runs/Mine")[2]


def test_among_several_agents_a_keyword_goes_to_each_that_takes_it(factories, solitaire):
    agents = [f"--agent=factories:{name}" for name in ("deep", "quick", "easy")]
    keywords = "--effort=2", "--set=depth=3", "--set=mood=calm"
    shown = solitaire(*GREEDY, *agents, *keywords, "--games=1", "--json")[1]
    assert [result["agent_kwargs"] for result in json.loads(shown)] == [
        {},
        {"effort": 2, "depth": 3},
        {"effort": 2},
        {"mood": "calm"},
    ]


def test_a_keyword_for_another_agent_is_not_handed_to_the_planner_or_the_solver(factories):
    shared = share_keywords(["planner", "solver", "factories:easy"], POKER, {"mood": "calm"})
    assert shared == [{}, {}, {"mood": "calm"}]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("3", 3),
        (" 1e-3", 0.001),
        ("False", False),
        ("null", None),
        ('["A", 2]', ["A", 2]),
        ('"007"', "007"),
        ("runs/My=Run", "runs/My=Run"),
        ("", ""),
    ],
)
def test_a_setting_is_a_number_or_json_or_else_text(text, value):
    parsed = parse_settings([f"name ={text}"])
    assert (parsed, type(parsed["name"])) == ({"name": value}, type(value))


@pytest.mark.parametrize("text", ["NaN", "-inf", "1e999", "[1, Infinity]", '{"a": NaN}'])
def test_a_setting_that_is_not_finite_is_refused(text):
    with pytest.raises(ValueError, match="x must be a finite number"):
        parse_settings([f"x={text}"])


def test_what_an_agent_prints_stays_out_of_the_results_but_its_note_is_in(
    tmp_path, monkeypatch, capsys
):
    (tmp_path / "chatty.py").write_text(
        "from solitaire_agents.baselines.random_agent import RandomAgent\n"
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


@pytest.mark.slow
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
        ([*GREEDY, "--set=depth"], "NAME=VALUE"),
        ([*GREEDY, "--set==2"], "NAME=VALUE"),
        ([*GREEDY, "--set=depth=2"], "greedy takes no argument 'depth'"),
        ([*GREEDY, "--agent=random", "--set=depth=2"], "takes no argument 'depth'"),
        ([*GREEDY, "--set=seed=2"], "give it as --seed"),
        ([*GREEDY, "--set=env_id=x"], "multiple values for argument 'env_id'"),
        ([*GREEDY, "--effort=1", "--set=effort=2"], "either --effort or --set effort"),
        ([*GREEDY, "--batch-size=0"], "batch size must be"),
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


@pytest.mark.slow
def test_help_loads_no_heavy_library():
    script = (
        "import sys; from solitaire_agents.cli import main; main([]);"
        "print({'numba', 'torch', 'ray', 'scipy.stats', 'joblib'} & set(sys.modules))"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "compare" in output
    assert output.endswith("set()\n")
