"""The baselines' results that come with the package, and `compare` with them."""

import json
import re
from pathlib import Path

import pytest

from harness.manual import text_of
from solitaire_agents import compare, evaluate
from solitaire_agents.evaluation.outcomes import Outcomes, shipped_files
from solitaire_agents.records import Header, RecordWriter, Referee
from solitaire_envs import ENV_IDS

POKER = "PokerSlide-v0"
SHIPPED = [(env_id, agent) for env_id in ENV_IDS for agent in shipped_files(env_id)]
RUNS = Path(__file__).parents[2] / "fixtures" / "run-format-1"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(("env_id", "agent"), SHIPPED)
def test_the_agent_still_plays_as_its_shipped_results_say(env_id, agent):
    """If this fails, run benchmarks/shipped_results.py for the agent."""
    if agent in ("ppo", "search"):
        pytest.importorskip("sb3_contrib")
    first, games = 500, 2 if agent in ("planner", "search") else 16
    evaluate(agent, env_id, games, first_deal=first, batch_size=games, out="now")
    now, shipped = Outcomes.of_record("now"), Outcomes.read(shipped_files(env_id)[agent])
    assert (shipped.first_deal, len(shipped.scores)) == (0, 1000)
    assert vars(now.header) == vars(shipped.header) | {"version": now.header.version}
    assert now.games() == shipped.games()[first : first + games]
    assert now.lengths == shipped.lengths[first : first + games]


def test_the_manual_lists_the_shipped_results_and_has_their_figures():
    page = text_of("results/baselines.md")
    rows = re.findall(r"^\| `(\S+)` \| (.*) \|$", page.split("## Shipped")[1], re.MULTILINE)
    listed = [(env_id, agent) for env_id, names in rows for agent in re.findall(r"`(\w+)`", names)]
    assert [row for row in listed if row[0] in ENV_IDS] == SHIPPED
    for env_id, agent in SHIPPED:
        row = rf"^\| {env_id} \| `{agent}` \| 1,000 \| (\S+)"
        wins = Outcomes.read(shipped_files(env_id)[agent]).endings.count("w")
        found = re.findall(row, page, re.MULTILINE)
        assert found == [f"{wins / 1000:.1%}"]


def test_a_name_gives_the_figures_of_the_agents_own_record(solitaire):
    evaluate("random", POKER, 30, out="mine")
    evaluate("greedy", POKER, 30, out="played")
    played, named = compare("mine", "played"), compare("mine", "greedy")
    assert (named.mean_score, named.win_rate) == (played.mean_score, played.win_rate)
    assert (named.a.shipped, named.b.shipped, named.b.unpaired) == (False, True, 970)
    assert compare("greedy", "mine").mean_score.difference == -played.mean_score.difference
    assert "from its shipped results" in solitaire("compare", "mine", "planner")[1]


def test_a_record_that_is_named_like_a_baseline_is_read():
    evaluate("random", POKER, 2, out="greedy")
    assert compare("greedy", "greedy").b.agent == "random"


@pytest.mark.parametrize(
    ("options", "names", "cause"),
    [
        ({}, ["mine", "solver"], "no shipped results of solver, only of greedy, planner"),
        ({}, ["greedy", "planner"], "both agents"),
        ({}, [RUNS / "spider", RUNS / "spider-raw"], "use solitaire experiment"),
        ({"deals": "validation"}, ["mine", "greedy"], "are of the first 1,000 test deals"),
        ({"env_kwargs": {"max_episode_steps": 50}}, ["mine", "greedy"], "different rules"),
    ],
)
def test_what_cannot_be_compared_with_a_baseline_is_refused(options, names, cause, solitaire):
    evaluate("random", POKER, 2, out="mine", **options)
    status, _, errors = solitaire("compare", *names)
    assert (status, cause in errors) == (2, True), errors


def test_two_trained_networks_come_with_a_warning_about_their_methods(solitaire):
    for name in "a", "b":
        header = Header.of(POKER, f"runs/{name}", agent_digest=name * 16)
        with RecordWriter(name, header) as writer:
            writer.write(Referee(header).judge([0], deal=0))
    assert "these two networks, not the methods" in solitaire("compare", "a", "b")[1]
    for other, warnings in ("b", 1), ("ppo", 1), ("planner", 0), ("greedy", 0):
        assert (
            len(json.loads(solitaire("compare", "a", other, "--json")[1])["warnings"]) == warnings
        )
