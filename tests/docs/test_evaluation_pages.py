import re
from pathlib import Path

import pytest

from solitaire_agents import evaluate

DOCS = Path(__file__).parents[2] / "docs"


def run_code_of(page):
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL):
        exec(block, names)
    return names


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_code_of_the_evaluation_page_runs():
    wins = evaluate("greedy", "PokerSlide-v0", 20, out="greedy.jsonl").wins
    names = run_code_of("evaluation.md")
    assert (names["result"].games, len(names["wins"]), names["covered"].warnings) == (200, wins, [])
    assert names["arrays"]["ends"].sum() == 100


@pytest.mark.slow
def test_the_code_of_the_search_page_runs():
    pytest.importorskip("sb3_contrib")
    names = run_code_of("search.md")
    assert len(names["tree"]) == 4 + names["info"]["action_mask"].sum()
    assert names["odds"].sum() == pytest.approx(1)
    turned_up = names["simulator"].unseen(names["root"]) - names["simulator"].unseen(names["after"])
    assert turned_up.reshape(-1, 52).argmax(axis=1).tolist() == names["cards"].tolist()
    starts = names["simulator"].observe(names["children"]).tolist()
    assert all(seen in starts for seen in names["begun"].tolist())
    assert names["result"].mean_score > 150


def test_the_agent_of_the_agents_page_plays_alike_in_any_batch():
    mine = run_code_of("agents.md")["Mine"]
    one, other = (evaluate(mine("PokerSlide-v0"), "PokerSlide-v0", 6, batch_size=n) for n in (1, 4))
    assert one.mean_score_ci == other.mean_score_ci
