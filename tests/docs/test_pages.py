"""Runs the Python of each page from top to bottom, as a reader would, and checks what it made.

A block whose first line names a file, such as `# mine.py`, is saved as that file instead.
"""

import json
import re
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import pytest
from PIL import Image

from harness.manual import PAGES, blocks_of, commands_of
from solitaire_agents import compare, evaluate, records
from solitaire_agents.registry.descriptions import DESCRIPTIONS
from solitaire_envs.registry import ids

TESTED = set()


def runs(page, slow=False, train_extra=False):
    """Gives the test a fixture `page`, whose attributes are the variables of that page's code."""
    TESTED.add(page)
    marks = [pytest.mark.slow] * (slow or train_extra)
    case = pytest.param((page, train_extra), marks=marks, id=page)
    return pytest.mark.parametrize("page", [case], indirect=True)


@pytest.fixture
def page(request, tmp_path, monkeypatch, capsys, solitaire):
    name, train_extra = request.param
    if train_extra:
        pytest.importorskip("sb3_contrib")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    variables = {}
    for block in blocks_of(name, "python"):
        if file := re.match(r"# (\S+\.py)\n", block):
            Path(file[1]).parent.mkdir(exist_ok=True)
            Path(file[1]).write_text(block, "utf-8")
        else:
            exec(compile(block, name, "exec"), variables)

    def run_commands(typed=()):
        """Run the page's commands, and return what the last of each kind printed."""
        outputs = {}
        for command, *arguments in commands_of(name):
            status, outputs[command], errors = solitaire(command, *arguments, typed=typed)
            assert status == 0, errors
        return outputs

    yield SimpleNamespace(**variables, printed=capsys.readouterr().out, run_commands=run_commands)
    for module in [*sys.modules]:  # Other tests have modules of the same names.
        if Path(module.partition(".")[0]).is_dir() or Path(f"{module}.py").exists():
            del sys.modules[module]


def mean_scores(table):
    """By agent, from the table of `solitaire eval`."""
    rows = re.findall(r"^(\S+) .*%\] +([\d.]+) \[", table, re.MULTILINE)
    return {agent: float(score) for agent, score in rows}


def test_every_page_with_python_is_run():
    assert {page for page in PAGES if blocks_of(page, "python")} == TESTED


@runs("../README.md")
def test_the_readme_steps_a_game_and_evaluates_greedy(page):
    assert "Foundations 0/8" in page.printed
    assert not page.info["illegal"]
    assert 0.5 < page.result.win_rate < 0.75


@runs("start/tutorial.md", train_extra=True)
def test_the_tutorial_ends_with_a_trained_agent_that_beats_greedy(page):
    assert page.terminated and not page.info["is_success"]
    assert page.chance.mean_score < 0.5 and 3 < page.mine.mean_score < 5
    assert page.mine.win_rate < 0.5

    outputs = page.run_commands()
    assert Path("runs/first/curve.png").exists()
    assert compare("first.jsonl", "greedy.jsonl").win_rate.difference_ci[0] > 0
    assert "A - B [95% interval]" in outputs["compare"]
    moves = len(next(records.read_games("first.jsonl")).actions)
    assert f"{moves} moves" in outputs["replay"].splitlines()[-1]


@runs("environments/overview.md")
def test_the_overview_restores_the_game_that_it_cloned(page):
    dealt, _ = gym.make("Spider-2Suit-v0").reset(options={"deal": 7})
    assert page.observation.tolist() == dealt.tolist()
    assert page.info["deal"] == -1
    with Image.open("board.png") as picture:
        assert picture.size == (960, 720)


@runs("environments/text.md")
def test_the_text_env_plays_one_turn(page):
    assert "turns left: 26" in page.position


@runs("guides/agents.md", slow=True)
def test_the_agents_guide_solves_a_game_and_its_own_agent_plays_alike_in_any_batch(page):
    assert page.terminated and page.info["score"] == 8
    scores = mean_scores(page.run_commands()["eval"])
    assert scores["mine:Mine"] < 20 and scores["greedy"] > 100
    one, other = (evaluate("mine:Mine", "PokerSlide-v0", 6, batch_size=n) for n in (1, 4))
    assert one.mean_score_ci == other.mean_score_ci


@runs("guides/training.md", train_extra=True)
def test_the_training_guide_trains_both_models_and_plays_legal_moves(page):
    assert (page.model.num_timesteps, page.q_model.num_timesteps) == (8192, 2048)
    assert (page.logits.shape, page.values.shape) == ((8, 212), (8,))
    assert not page.info["illegal"].any()
    assert page.mine.env_kwargs == {"obs_type": "cards"} and page.saved.games == 10


@runs("guides/studies.md", train_extra=True)
def test_the_studies_guide_goes_from_a_policy_class_to_a_table_and_a_plot(page):
    (experiment,) = blocks_of("guides/studies.md", "toml")
    small = experiment.replace("300_000", "64\nn_envs = 2\nvalidation_games = 2").replace(
        "500", "4"
    )
    Path("study.toml").write_text(small)
    table = page.run_commands()["report"]
    rows = re.findall(r"^(\w+) +3 .*\[.*\] .*\[.*\]", table, re.MULTILINE)
    assert rows == ["stock", "relu"] and "stock - relu" in table
    assert records.read_header("runs/study/relu/seed-2/validation.jsonl").agent_kwargs == {
        "policy": "mine:ReluPolicy"
    }
    with Image.open("curves.png") as picture:
        assert len(picture.getcolors(2**24)) > 10


@runs("guides/evaluation.md")
def test_the_evaluation_guide_evaluates_and_its_agent_resumes_on_trust(page):
    assert (page.result.games, page.result.first_deal) == (200, 1_000_000)
    evaluate(page.my_agent, "PokerSlide-v0", 2, out="games.jsonl")
    again = evaluate(page.my_agent, "PokerSlide-v0", 3, out="games.jsonl")
    assert (again.resumed, again.resumed_on_trust) == (2, True)


@runs("guides/analysis.md", slow=True)
def test_the_analysis_guide_values_reviews_and_labels(page):
    assert page.found.action_values.shape == (1, 212) and 0.3 < page.found.values[0] < 1
    assert page.reviewed.loss_per_game > 100 and len(page.reviewed.games) == 2
    assert page.arrays["action_values"].shape == (len(page.arrays["actions"]), 81)


@runs("guides/language-models.md", slow=True)
def test_the_language_guide_plays_games_and_grades_puzzles(page):
    assert (page.result.calls, page.result.refused_rate, page.result.truncated) == (81, 0, 0)
    assert len(list(Path("first.jsonl.transcripts").iterdir())) == 3
    assert len(page.rewards) == 50 and 0.1 < sum(page.rewards) / 50 < 0.5
    assert [row["env_id"] for row in page.training] == ["PokerSlide-v0"] * 4


@runs("guides/search.md", train_extra=True)
def test_the_search_guide_expands_chooses_cards_and_sets_starts(page):
    simulator = page.simulator
    assert len(page.tree) == 4 + page.info["action_mask"].sum()
    turned_up = simulator.unseen(page.root) - simulator.unseen(page.after)
    assert turned_up.reshape(-1, 52).argmax(axis=1).tolist() == page.cards.tolist()
    starts = simulator.observe(page.children).tolist()
    assert all(seen in starts for seen in page.begun.tolist())
    assert page.result.mean_score > 150


@runs("guides/libraries.md", train_extra=True)
def test_the_libraries_guide_plays_with_masks_normalises_and_wraps(page):
    # A policy that ignored its mask would repeat an illegal action until the step limit.
    assert (page.result.games, page.result.truncated) == (100, 0)
    assert (page.stacked.reset() % 1).any()
    assert set(page.observation) == {"observations", "action_mask"}
    assert page.observations in page.batch.observation_space


@pytest.fixture
def forget_the_added_game():
    yield
    for registry in gym.registry, ids._DEFINITIONS, DESCRIPTIONS:
        registry.pop("Higher-v0", None)


@runs("guides/adding-a-game.md", train_extra=True)
def test_the_added_game_gets_an_agent_training_evaluation_and_play(page, forget_the_added_game):
    outputs = page.run_commands(typed=["+"] * 5)
    scores = mean_scores(outputs["eval"])
    assert scores["random"] == pytest.approx(2.5, abs=0.15)
    assert scores["greedy"] > 3.8 and scores["runs/higher"] > 3.2
    # Deal 0 begins 4, queen, 7, 6, 9, 8.
    assert outputs["play"].endswith("Lost after 5 moves, with a score of 2.\n")
    runpy.run_path("check.py")
    evaluate("greedy", "Higher-v0", 3, out="games.jsonl")
    assert [game.score for game in records.read_games("games.jsonl")] == [5, 4, 5]


@runs("reference/files.md")
def test_the_files_page_reads_its_records_and_its_example_is_one(page):
    assert len(page.wins) == evaluate("greedy", "PokerSlide-v0", 100).wins > 0
    assert page.covered.warnings == []
    assert page.arrays["ends"].sum() == 100

    (example,) = blocks_of("reference/files.md", "json")
    Path("example.jsonl").write_text(example)
    assert records.verify("example.jsonl") == 1
    written = json.loads(Path("greedy.jsonl").read_text().splitlines()[0])
    assert json.loads(example.splitlines()[0]).keys() == written.keys()


@runs("internals/architecture.md")
def test_the_architecture_pages_kernel_changes_its_record(page):
    assert (page.piles[0]["height"], page.piles[0]["cards"][0]) == (1, 4)
