"""`solitaire play`, on a pseudo-terminal and through pipes."""

import dataclasses
import random
import signal

import numpy as np
import pytest

from harness import POKER_SLIDE, stacked
from harness.pseudo_terminal import on_terminal
from harness.stacked import with_columns
from harness.typist import typist_for
from reference.spider import DEAL, SPLIT
from solitaire_agents import GameDescription, records
from solitaire_agents.registry import descriptions, factories
from solitaire_envs import notation, text
from solitaire_envs.poker_slide import notation as poker_notation

SPIDER = "Spider-4Suit-v0"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "mine.jsonl"


def deck_file(folder, cards):
    path = folder / "deck.txt"
    path.write_text(" ".join(cards))
    return path


@pytest.mark.slow
def test_spider_on_a_terminal_with_a_refusal_help_undo_and_the_planners_hint(tmp_path, out):
    deck = with_columns("9S", "TH", "4D").deck
    arguments = "--deck", deck_file(tmp_path, deck), "--out", out, "--effort", 0.1
    with on_terminal("play", SPIDER, *arguments) as terminal:
        opening = terminal.prompt()
        assert opening.startswith(" Spider-4Suit-v0 · given deck · you · move 0\n")
        assert "✗ 9♠ does not go on 4♦" in terminal.enter("0 2")
        assert "Moved 9♠ from column 0 to 1" in terminal.enter("0 1")
        assert "deal a card to every column" in terminal.enter("?")
        assert terminal.enter("u") == opening
        hint = terminal.enter("h").splitlines()[-2]
        assert hint.startswith(" Hint: ") and hint.endswith("Enter plays it.")
        assert "move 1\n" in terminal.enter("")
        terminal.press("q\n")
        assert "Abandoned after 1 move, with a score of 0." in terminal.finish()
        assert "\x1b[38;5;160" in terminal.output
    (game,) = records.read_games(out)
    assert (list(game.deck), len(game.actions), game.assisted) == (deck, 1, True)
    assert records.verify(out) == 1


@pytest.mark.slow
def test_poker_slide_won_on_a_terminal_of_24_lines(tmp_path, out, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    deck, actions = stacked.ending_in(stacked.GRID_OF_150)
    with on_terminal(
        "play", POKER_SLIDE, "--deck", deck_file(tmp_path, deck), "--out", out
    ) as term:
        term.prompt()
        for action in actions[:-1]:
            assert len(term.enter(f" R{action - 5} ").splitlines()) < 24
        term.press("r4\n")
        screen = term.finish()
        assert "38;5" not in term.output
    assert screen.count("Score") == 1
    assert "Won after 27 moves, with a score of 150.\nAdded to " in screen
    (game,) = records.read_games(out)
    assert (game.actions, game.score, game.end, game.assisted) == (actions, 150, "won", False)


@pytest.mark.slow
@pytest.mark.parametrize("key", ["Ctrl-C", "Ctrl-D"])
def test_leaving_by_a_control_key_keeps_the_game(out, key):
    with on_terminal("play", POKER_SLIDE, "--deal", 3, "--out", out) as terminal:
        terminal.prompt()
        terminal.enter("k")
        if key == "Ctrl-C":
            terminal.process.send_signal(signal.SIGINT)
            terminal.press("\n")  # Python misses a signal between the prompt and the read.
        else:
            terminal.press("\x04")
        assert "Abandoned after 1 move" in terminal.finish()
    (game,) = records.read_games(out)
    assert (game.deal, game.actions, game.end) == (3, [80], "abandoned")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM"])
def test_closing_the_terminal_or_ending_the_process_keeps_the_game(out, name):
    with on_terminal("play", POKER_SLIDE, "--deal", 3, "--out", out) as terminal:
        terminal.prompt()
        terminal.enter("k")
        for _ in range(2):  # A closed terminal sends one, and its shell another.
            terminal.process.send_signal(signal.Signals[name])
        terminal.press("\n")  # Python misses a signal between the prompt and the read.
        assert terminal.process.wait() != 0
    (game,) = records.read_games(out)
    assert (game.deal, game.actions, game.end) == (3, [80], "abandoned")


def test_games_are_added_to_one_record_and_only_undo_marks_them(solitaire, out):
    for typed in (["u", "?", "", "nonsense", "l0"], ["l0", "l1", "u", "l2"]):
        assert solitaire("play", POKER_SLIDE, "--out", out, typed=typed)[0] == 0
    games = list(records.read_games(out))
    assert [(game.actions, game.assisted) for game in games] == [([0], False), ([0, 2], True)]
    assert all(0 <= game.deal < 1_000_000 for game in games)
    assert records.verify(out) == 2


def test_a_split_to_a_further_column_is_one_move_to_undo(solitaire, tmp_path, out):
    script = with_columns("9S 8S 7S", "", "")
    typed = [f"{action:02}" for action in script.actions] + ["0,2,2"]
    for more in ([], ["u"]):
        deck = deck_file(tmp_path, script.deck)
        solitaire("play", SPIDER, "--deck", deck, "--out", out, typed=typed + more)
    split, undone = records.read_games(out)
    assert split.actions == [*script.actions, SPLIT + 1, 12]
    assert undone.actions == script.actions


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env_id", "rules"), [(POKER_SLIDE, {}), (SPIDER, {}), (SPIDER, {"deal_on_empty": True})]
)
def test_a_move_is_played_whole_as_typed_or_refused(solitaire, tmp_path, env_id, rules):
    for seed, steps_left in enumerate([1, 1, 1, 2, 2, 20]):
        cards, typed, typist = typist_for(env_id, random.Random(seed), **rules)
        expected, refusals, limit = list(map(int, typed)), 0, len(typed) + steps_left
        while len(expected) < limit and not typist.game.ended:
            move, actions = typist.move(limit - len(expected))
            typed, expected, refusals = [*typed, move], expected + actions, refusals + (not actions)
        out = tmp_path / f"{seed}.jsonl"
        options = ["--max-episode-steps", limit, "--out", out, *["--deal-on-empty"] * len(rules)]
        _, shown, _ = solitaire(
            "play", env_id, "--deck", deck_file(tmp_path, cards), *options, typed=typed
        )
        assert (records.find_game(out).actions, shown.count("✗")) == (expected, refusals)


def test_the_record_is_held_during_the_game(solitaire, out, monkeypatch):
    """So that another writer is the one to be refused, and not the game that has been played."""
    moves = iter(["l0", "q"])

    def try_to_write(prompt):
        with pytest.raises(ValueError, match=f"{out.name} is being written by another"):
            records.RecordWriter(out, records.read_header(out))
        return next(moves)

    monkeypatch.setattr("builtins.input", try_to_write)
    assert solitaire("play", POKER_SLIDE, "--out", out)[0] == 0
    assert [game.actions for game in records.read_games(out)] == [[0]]
    assert records.verify(out) == 1


def test_undo_gives_steps_back_and_the_limit_ends_the_game(solitaire, out):
    arguments = "play", SPIDER, "--deal", 0, "--max-episode-steps", 2, "--out", out
    _, shown, _ = solitaire(*arguments, typed=["d", "u", "d", "u", "d", "d", "d"])
    assert "Stopped at the step limit after 2 moves" in shown
    assert records.find_game(out).actions == [DEAL, DEAL]


class NotedAdviser:
    firsts = None

    def __init__(self, env_id, seed):
        self.env_kwargs = {}

    def act(self, observations, masks, first):
        self.firsts.extend(first.tolist())
        return np.array([19])


def test_the_planner_starts_afresh_unless_its_last_hint_was_taken(solitaire, monkeypatch, out):
    monkeypatch.setattr(NotedAdviser, "firsts", [])
    monkeypatch.setattr(factories, "make", lambda name, env_id: NotedAdviser(env_id, 0))
    typed = ["h", "h", "", "", "h", "l0", "h", "u", "u", "h"]
    _, shown, _ = solitaire("play", POKER_SLIDE, "--deal", 0, "--out", out, typed=typed)
    assert "Hint: b4 (8♦ into column 4 from the bottom). Enter plays it." in shown
    assert NotedAdviser.firsts == [True, False, True, True]


def test_taking_every_hint_plays_the_planners_own_game(solitaire):
    game = "Spider-1Suit-v0", "--deal", 0, "--effort", 0.1, "--max-episode-steps", 30
    played = solitaire("play", *game, typed=["h", ""] * 30)[1]
    watched = solitaire("watch", *game, "--every", 30)[1]
    assert played.split("· move 30")[1] == watched.split("· move 30")[1]


def test_a_hint_alone_marks_the_record(solitaire, out):
    _, shown, _ = solitaire("play", POKER_SLIDE, "--out", out, "--effort", 0.1, typed=["h"])
    assert "Hint: " in shown
    assert records.find_game(out).assisted


def test_what_is_typed_stays_text(solitaire):
    _, shown, _ = solitaire("play", SPIDER, "--deal", 0, typed=["\x1b[2j[red]x", "x" * 9999])
    assert r"'\x1b[2j[red]x' is not a move" in shown
    assert "\x1b" not in shown
    assert max(map(len, shown.splitlines())) <= 80


@pytest.mark.parametrize("env_id", [SPIDER, POKER_SLIDE])
def test_help_fits_the_screen(solitaire, env_id):
    _, shown, _ = solitaire("play", env_id, "--deal", 0, typed=["help"])
    page = shown.split("> \n")[1].splitlines()
    assert "Press Enter to see the board." in page
    assert len(page) < 24 and max(map(len, shown.splitlines())) <= 80


def test_a_file_that_cannot_take_the_game_is_refused_before_it_starts(solitaire, out):
    out.write_text("my notes\n")
    status, shown, errors = solitaire("play", SPIDER, "--out", out, typed=["d"])
    assert (status, shown, out.read_text()) == (2, "", "my notes\n")
    assert "write to another file" in errors


def test_a_game_with_only_typed_moves_is_played_without_hints_or_positions(solitaire, monkeypatch):
    monkeypatch.setitem(descriptions.DESCRIPTIONS, POKER_SLIDE, GameDescription())
    moves_only = notation.Notation(*poker_notation.NOTATION[:4])
    monkeypatch.setattr(poker_notation, "NOTATION", moves_only)
    bare = dataclasses.replace(text.load_game(POKER_SLIDE), hidden=None, reader=None)
    monkeypatch.setattr(text, "load_game", lambda env_id: bare)
    status, shown, _ = solitaire("play", POKER_SLIDE, typed=["h", "", "p", "?", "l0"])
    assert status == 0 and "Abandoned after 1 move" in shown
    assert "no planner to give hints" in shown and "'p' is not a move" in shown
    assert "h hint" not in shown and "--position" not in shown
    status, _, errors = solitaire("play", POKER_SLIDE, "--position", "any.txt")
    assert status == 2 and "has no text for its positions" in errors
