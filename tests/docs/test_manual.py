import importlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

from solitaire_envs import poker_slide, spider

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def code_of(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert blocks
    return "\n".join(blocks)


def test_the_code_of_the_readme_runs(capsys):
    names = {}
    exec(code_of("README.md"), names)
    assert "Foundations 0/8" in capsys.readouterr().out
    assert not names["info"]["illegal"]
    assert names["result"].games == 100


def test_the_code_of_the_environments_page_runs():
    names = {}
    exec(code_of("docs/environments.md"), names)
    assert names["info"]["deal"] == -1
    assert names["observation"] in names["env"].observation_space


def test_the_added_game_plays_in_a_batch_and_in_an_evaluation(tmp_path):
    (tmp_path / "higher.py").write_text(code_of("docs/adding-a-game.md"))
    play = """
import gymnasium as gym
envs = gym.make_vec("higher:Higher-v0", 2)
envs.reset(options={"deck": [rank + "S" for rank in "A23456789TJQK"]})
for _ in range(5):
    observations, _, terminated, _, info = envs.step([1, 0])
print(observations.tolist(), terminated.tolist(), info["score"].tolist())

from solitaire_agents import evaluate, records
from solitaire_agents.cli import main
evaluate("random", "higher:Higher-v0", 3, out="games.jsonl")
print(len(list(records.read_games("games.jsonl"))), main(["play", "higher:Higher-v0"]))
"""
    done = subprocess.run(
        [sys.executable, "-c", play], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout == "[[6], [6]] [True, True] [5, 0]\n3 2\n", done.stderr
    assert "cannot be played by keyboard" in done.stderr


@pytest.mark.parametrize(("page", "game"), [("spider", spider), ("poker-slide", poker_slide)])
def test_every_field_is_documented_with_its_shape_and_range(page, game):
    text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    for obs_type, layout in (("features", game.FEATURES), ("cards", game.CARDS)):
        section = text.split(f'### `"{obs_type}"`, {layout.size} values')[1].split("###")[0]
        rows = re.findall(r"^\| `(\w+)` \| (\(.*?\)) \| (\d+) \|", section, re.MULTILINE)
        assert rows == [(f.name, str(f.shape), str(f.high)) for f in layout.fields.values()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([^)#:]+)[#)]", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def stable_names():
    text = (ROOT / "docs" / "stability.md").read_text("utf-8")
    rows = re.findall(r"^\| `(solitaire\S+)` \| (.*) \|$", text, re.MULTILINE)
    return [
        pytest.param(module, re.findall(r"`(\w+)`", names), id=module) for module, names in rows
    ]


@pytest.mark.parametrize(("module_name", "names"), stable_names())
def test_the_names_that_stay_exist_and_include_all_that_a_package_exports(module_name, names):
    module = importlib.import_module(module_name)
    assert [name for name in names if not hasattr(module, name)] == []
    # A game's `define` is for the registry.
    assert set(getattr(module, "__all__", ())) - {"define"} <= set(names)
