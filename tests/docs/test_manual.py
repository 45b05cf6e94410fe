import importlib
import re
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


@pytest.mark.slow
def test_the_code_of_the_libraries_page_runs(capsys):
    pytest.importorskip("sb3_contrib")
    names = {}
    exec(code_of("docs/libraries.md"), names)
    assert "100" in capsys.readouterr().out
    assert (names["stacked"].reset() % 1).any()
    assert set(names["observation"]) == {"observations", "action_mask"}
    assert names["observations"] in names["batch"].observation_space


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
    exported = getattr(module, "__all__", ()) if hasattr(module, "__path__") else ()
    assert set(exported) - {"define"} <= set(names)
