"""`solitaire watch`."""

import re

import pytest

import solitaire_agents
from harness import ONE_ID_A_GAME, POKER_SLIDE
from harness.pseudo_terminal import on_terminal
from solitaire_agents import records
from solitaire_envs import deck
from solitaire_envs.drawing import terminal


def moves_shown(output):
    return [int(number) for number in re.findall(r"· move (\d+)", output)]


@pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
def test_a_pipe_gets_every_position_of_the_game_that_eval_plays(solitaire, env_id, tmp_path):
    solitaire_agents.evaluate("greedy", env_id, 1, first_deal=6, out=tmp_path / "record")
    game = records.find_game(tmp_path / "record")
    status, shown, errors = solitaire("watch", env_id, "--agent", "greedy", "--deal", 6)
    assert (status, errors) == (0, "")
    assert "\x1b" not in shown
    assert moves_shown(shown) == list(range(len(game.actions) + 1))
    summary = f"{game.end} after {len(game.actions)} moves, with a score of {game.score}.\n"
    assert shown.endswith(summary.capitalize())


@pytest.mark.slow
def test_a_terminal_is_left_with_the_planners_last_position_alone():
    with on_terminal("watch", POKER_SLIDE, "--effort", 0.1, "--delay", 0) as watching:
        screen = watching.finish()
    assert moves_shown(watching.output)[:28] == list(range(28))
    assert screen.startswith(" PokerSlide-v0 · deal 0 · planner · move ")
    assert len(moves_shown(screen)) == 1


@pytest.mark.parametrize(
    ("env_id", "arguments", "wait"),
    [(POKER_SLIDE, [], 0.6), ("Spider-1Suit-v0", [], 0.12), (POKER_SLIDE, ["--delay", 2], 2)],
)
def test_the_delay(solitaire, monkeypatch, env_id, arguments, wait):
    waits = []
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setattr(terminal.time, "sleep", waits.append)
    monkeypatch.setattr(terminal.time, "monotonic", lambda: 0.0)
    solitaire("watch", env_id, "--agent", "random", "--max-episode-steps", 3, *arguments)
    assert waits == [0, wait, wait, wait]


def test_every_nth_position_and_the_step_limit(solitaire):
    arguments = "--agent", "random", "--every", 10, "--max-episode-steps", 25
    _, shown, _ = solitaire("watch", POKER_SLIDE, *arguments)
    assert moves_shown(shown) == [0, 10, 20, 25]
    assert shown.endswith("Stopped at the step limit after 25 moves, with a score of 0.\n")


def test_a_deck_plays_as_its_deal_does_and_the_seed_changes_the_play(solitaire, tmp_path):
    (tmp_path / "deck").write_text(", ".join(deck(POKER_SLIDE, 9)).lower())
    by_deal, by_deck, reseeded = (
        solitaire("watch", POKER_SLIDE, "--agent", "random", *arguments)[1]
        for arguments in (["--deal", 9], ["--deck", tmp_path / "deck"], ["--deal", 9, "--seed", 1])
    )
    assert by_deck.replace("given deck", "deal 9") == by_deal != reseeded


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("watch Klondike-v0", "the env id must be one of"),
        ("watch PokerSlide-v0 --agent nobody", "no agent or run 'nobody'"),
        ("watch PokerSlide-v0 --agent greedy --effort 2", "effort"),
        ("watch PokerSlide-v0 --objective fame", "objective"),
        ("watch PokerSlide-v0 --deal -1", "deal must be a whole number"),
        ("watch PokerSlide-v0 --deal 1 --deck cards.txt", "--deal or --deck, not both"),
        ("watch PokerSlide-v0 --deck nowhere.txt", "nowhere.txt: No such file"),
        ("watch PokerSlide-v0 --delay nan", "--delay must be from 0 to 60"),
        ("watch PokerSlide-v0 --every 0", "--every"),
        ("play Klondike-v0", "the env id must be one of"),
        ("play PokerSlide-v0 --deal-on-empty", "deal_on_empty"),
        ("play Spider-1Suit-v0 --objective win", "objective"),
        ("play Spider-1Suit-v0 --effort 0", "effort"),
    ],
)
def test_a_mistake_gets_one_line_before_any_board(solitaire, arguments, cause):
    status, shown, errors = solitaire(*arguments.split())
    assert (status, shown, errors.count("\n")) == (2, "", 1)
    assert cause in errors
