"""Boards on a short terminal, and in an encoding without their symbols."""

import io
import subprocess
import sys

import pytest

from harness import POKER_SLIDE, stacked
from harness.pseudo_terminal import on_terminal, screen_after
from solitaire_agents import records
from solitaire_agents.cli import main
from solitaire_envs.jit.compiler import NOTICE

TALL = stacked.tallest_column()


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("watch PokerSlide-v0 --agent greedy", ["l0 >", "Pushed 8D into", "8H", "8S", "8C"]),
        ("play Spider-4Suit-v0 --deal 0", ["#####", "x Name two", "is not a move"]),
        ("hint PokerSlide-v0 --deal 0 --effort 0.01", ["8D"]),
        (
            "eval PokerSlide-v0 --agent random --games 3",
            ["3 test deals (0 to 2)", "random: seed=0"],
        ),
        ("play --help", ["--position"]),
    ],
)
def test_the_command_in_an_encoding_without_suits(monkeypatch, encoding, arguments, expected):
    typed = io.TextIOWrapper(io.BytesIO("0 0\n♠\x81\n".encode()), encoding)
    monkeypatch.setattr(sys, "stdin", typed)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    assert main(arguments.split()) == 0
    sys.stdout.seek(0)
    shown = sys.stdout.read()
    assert [words for words in expected if words not in shown] == []
    assert "\\u" not in shown


@pytest.mark.slow
def test_so_it_is_when_pythonioencoding_sets_the_encoding(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    command = [sys.executable, "-m", "solitaire_agents.cli", "play", "Spider-4Suit-v0", "--deal=0"]
    shown = subprocess.run(command, input=b"", capture_output=True, check=True).stdout
    assert " Spider-4Suit-v0 · deal 0" in shown.decode("cp1252") and b"#####" in shown


def test_a_name_that_the_encoding_lacks_is_spelled_out(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["play", POKER_SLIDE, "--out", str(tmp_path / "λ")]) == 0
    sys.stdout.seek(0)
    assert sys.stdout.read().endswith("\\u03bb.\n")


@pytest.fixture
def tall_game(tmp_path):
    """A deck file, and a record whose game builds a column of 83 cards from it."""
    (tmp_path / "deck").write_text(" ".join(TALL.deck))
    header = records.Header.of(TALL.env_id, "script")
    with records.RecordWriter(tmp_path / "record", header) as writer:
        writer.write(records.Referee(header).judge(TALL.actions, deck=TALL.deck))
    return tmp_path / "deck", tmp_path / "record"


def assert_whole(screen):
    caption, heading, *_ = screen.splitlines()
    assert caption.startswith(f" {TALL.env_id} · given deck") and heading.startswith(" Stock")
    assert screen.count("Stock") == 1 and "A♦" in screen


class Builder:
    def __init__(self, env_id, seed):
        self.env_kwargs, self._actions = {}, iter(TALL.actions)

    def act(self, observations, masks, first):
        return [next(self._actions)]


@pytest.mark.slow
def test_watch_and_replay_keep_the_heading_on_24_lines(solitaire, tall_game, monkeypatch):
    for name, value in {"FORCE_COLOR": "1", "LINES": "24", "COLUMNS": "80"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setitem(sys.modules, "tall", sys.modules[__name__])
    deck, record = tall_game
    agent = "--agent", "tall:Builder", "--max-episode-steps", len(TALL.actions)
    for command in (["watch", TALL.env_id, "--deck", deck, *agent], ["replay", record]):
        shown = solitaire(*command, "--delay", 0)[1]
        assert_whole(screen_after(shown, height=24))
        assert screen_after(shown, height=24) == screen_after(shown)


@pytest.mark.slow
def test_so_do_play_and_stepping_on_a_real_terminal(tall_game):
    deck, record = tall_game
    with on_terminal("play", TALL.env_id, "--deck", deck) as terminal:
        terminal.prompt()
        for action in TALL.actions:
            terminal.send("d" if action == 210 else f"{action:02}")
        assert_whole(terminal.visible)
        terminal.press("q\n")
        assert terminal.finish() == terminal.visible
    with on_terminal("replay", record, "--step") as terminal:
        terminal.prompt()
        terminal.enter(str(len(TALL.actions)))
        assert_whole(terminal.visible)


COMPILING_AGENT = """
from solitaire_envs.compiled import entry

@entry
def first_action():
    return 0

class Agent:
    def __init__(self, env_id, seed):
        self.env_kwargs = {}

    def act(self, observations, masks, first):
        return [first_action()]
"""


@pytest.mark.slow
def test_a_compile_in_mid_game_leaves_no_row_behind(tmp_path, monkeypatch):
    records.Header.of(POKER_SLIDE, "any").make_env().reset()  # So that the env is compiled.
    (tmp_path / "compiling.py").write_text(COMPILING_AGENT)
    monkeypatch.chdir(tmp_path)
    with on_terminal("watch", POKER_SLIDE, "--agent", "compiling:Agent", "--delay", 0) as terminal:
        screen = terminal.finish()
    assert NOTICE in terminal.output
    assert screen.startswith(" PokerSlide-v0 · deal 0 · compiling:Agent · move 27\n")
