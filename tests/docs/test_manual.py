"""Holds the manual's links, command lines, tables and names to the code."""

import importlib
import re
import runpy

import pytest
import typer

from harness.manual import DOCS, PAGES, ROOT, commands_of, text_of
from solitaire_agents.cli import app
from solitaire_agents.cli.options import parse_settings
from solitaire_agents.evaluation.intervals import rate_interval
from solitaire_envs import poker_slide, spider


def test_the_command_reference_is_up_to_date():
    reference = runpy.run_path(str(DOCS / "command_reference.py"))["reference"]()
    assert text_of("reference/commands.md") == reference, "run: python docs/command_reference.py"


@pytest.mark.parametrize("page", [page for page in PAGES if commands_of(page)])
def test_every_command_line_parses(page):
    commands = typer.main.get_command(app).commands
    for name, *arguments in commands_of(page):
        if name != "--version":
            commands[name].make_context(name, arguments)  # Raises for a wrong option or value.


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([^)#:]+)[#)]", text_of(page))
    assert [target for target in targets if not ((DOCS / page).parent / target).exists()] == []


def test_the_readme_links_to_every_page():
    linked = set(re.findall(r"\]\(docs/([^)#]+)", text_of("../README.md")))
    assert set(PAGES) - linked == {"../README.md"}


def test_the_pages_that_the_code_names_exist():
    folders = "solitaire_envs", "agents", "examples", "benchmarks"
    code = "".join(f.read_text("utf-8") for name in folders for f in (ROOT / name).rglob("*.py"))
    assert set(re.findall(r"docs/([\w/-]+\.md)", code)) <= set(PAGES)


@pytest.mark.parametrize(("page", "game"), [("spider", spider), ("poker-slide", poker_slide)])
def test_every_field_is_documented_with_its_shape_and_range(page, game):
    text = text_of(f"environments/{page}.md")
    for obs_type, layout in (("features", game.FEATURES), ("cards", game.CARDS)):
        section = text.split(f'### `"{obs_type}"`, {layout.size} values')[1].split("###")[0]
        rows = re.findall(r"^\| `(\w+)` \| (\(.*?\)) \| (\d+) \|", section, re.MULTILINE)
        assert rows == [(f.name, str(f.shape), str(f.high)) for f in layout.fields.values()]


@pytest.mark.slow
def test_the_table_of_training_settings_has_the_defaults():
    pytest.importorskip("sb3_contrib")
    from solitaire_agents.learning.defaults import default_tuning

    section = text_of("guides/training.md").split("### Settings")[1].split("\n## ")[0]
    rows = re.findall(r"^\| `(\w+)` \|(.*)\|$", section, re.MULTILINE)
    columns = [
        ("Spider-1Suit-v0", "maskable-ppo", "game"),
        ("Spider-4Suit-v0", "maskable-ppo", "game"),
        ("PokerSlide-v0", "maskable-ppo", "game"),
        ("Spider-1Suit-v0", "maskable-ppo", "raw"),
        ("PokerSlide-v0", "q-lambda", "raw"),
    ]
    for index, column in enumerate(columns):
        cells = {name: row.split("|")[index].strip(" `").replace(",", "") for name, row in rows}
        written = parse_settings(f"{name}={cell}" for name, cell in cells.items() if cell)
        assert written == default_tuning(*column)


def stable_names():
    text = text_of("stability.md")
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


def test_the_readmes_planner_figures_are_those_of_the_largest_samples():
    rows = re.findall(
        r"^\| Spider-(\d)Suit-v0 \| `planner` \| ([\d,]+).*? \| ([\d.]+%)",
        text_of("results/baselines.md"),
        re.MULTILINE,
    )
    largest = {suits: wins for suits, _, wins in sorted(rows, key=lambda row: row[1])}
    table = r"^\| Spider, (\d) suits?: wins(?: \| \S+){3} \| ([\d.]+%)"
    assert dict(re.findall(table, text_of("../README.md"), re.MULTILINE)) == largest
    assert len(largest) == 3


@pytest.mark.parametrize("page", ["../README.md", "results/baselines.md"])
def test_the_persons_win_rate_comes_with_its_interval(page):
    low, high = rate_interval(round(0.487 * 306), 306)
    assert f"{low:.0%} to {high:.0%}" in text_of(page)
