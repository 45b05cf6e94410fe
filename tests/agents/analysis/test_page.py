"""The page of a game, in a real browser."""

import shutil

import pytest

from harness import POKER_SLIDE
from solitaire_agents import evaluate, records, review

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")]
HOSTILE = '</script><img src=x onerror="document.title=1"><!-- $style &amp;'


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield driver.chromium.launch(executable_path=CHROMIUM, args=quiet)


@pytest.fixture(scope="module", params=["Spider-2Suit-v0", POKER_SLIDE])
def found(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    evaluate("greedy", request.param, 1, deals="validation", out=folder / "greedy.jsonl")
    header = records.Header.of(request.param, HOSTILE)
    with records.RecordWriter(folder / "named.jsonl", header) as writer:
        writer.write(records.find_game(folder / "greedy.jsonl"))
    return review(folder / "named.jsonl", effort=0.01)


@pytest.fixture
def tab(browser, found, tmp_path):
    (path := tmp_path / "page.html").write_text(found.page(), "utf-8")
    tab, faults = browser.new_page(viewport={"width": 1200, "height": 800}, offline=True), []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("console", lambda message: faults.append(message.text))
    tab.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
    tab.goto(path.as_uri())
    yield tab
    tab.close()
    assert faults == []


def test_keys_step_and_jump_between_mistakes(tab, found):
    (game,) = found.games
    moves, first = len(game.game.actions), tab.inner_html("#board")
    steps = [each.step for each in game.decisions if each.better and each.step > 1]
    for key, move in [
        ("ArrowRight", 2),
        ("ArrowDown", steps[0] + 1),
        ("ArrowDown", steps[1] + 1),
        ("ArrowUp", steps[0] + 1),
        ("ArrowLeft", steps[0]),
    ]:
        tab.keyboard.press(key)
        assert tab.inner_text("#place") == f"Move {move} of {moves}"
    tab.keyboard.press("End")
    assert f"score of {game.game.score}" in tab.inner_text("#move")
    assert tab.inner_html("#board") != first
    tab.keyboard.press("Home")
    assert tab.inner_html("#board") == first


def test_a_click_on_the_graph_goes_to_that_move(tab, found):
    box, moves = tab.locator("#graph .curve").bounding_box(), len(found.games[0].game.actions)
    tab.mouse.click(box["x"] + 0.75 * box["width"], box["y"] + box["height"] / 2)
    assert int(tab.inner_text("#place").split()[1]) == pytest.approx(0.75 * moves + 1, abs=3)


def test_the_better_line_plays_on_the_board(tab, found):
    worst = max(found.games[0].decisions, key=lambda decision: decision.loss)
    tab.locator("#mistakes button").first.click()
    place, boards = tab.inner_text("#place"), [tab.inner_html("#board")]
    assert place.startswith(f"Move {worst.step + 1} ") and "loses" in tab.inner_text("#verdict")
    tab.click("#try")
    for _ in worst.better.actions:
        tab.click("#forward")
        boards.append(tab.inner_html("#board"))
    assert len(set(boards)) == len(boards) and tab.is_disabled("#forward")
    tab.keyboard.press("b")
    assert (tab.inner_text("#place"), tab.inner_html("#board")) == (place, boards[0])


def test_it_fits_a_phone_and_a_records_text_stays_text(tab):
    tab.set_viewport_size({"width": 340, "height": 700})
    tab.keyboard.press("ArrowDown")
    assert tab.evaluate("document.documentElement.scrollWidth") == 340
    assert tab.locator("#board").bounding_box()["width"] > 300
    assert HOSTILE in tab.text_content("#player") and HOSTILE in tab.title()
    assert tab.locator("img").count() == 0


def test_it_shows_in_a_notebook(tab, found):
    tab.goto("about:blank")
    tab.set_content(f"<h1>A notebook</h1>{found.page()._repr_html_()}")
    frame = tab.frame_locator("iframe")
    frame.locator("#forward").click()
    assert frame.locator("#place").inner_text().startswith("Move 2 of")
