"""`solitaire follow`."""

import json
import re

import gymnasium as gym
import numpy as np
import pytest

from harness import POKER_SLIDE, stacked
from harness.positions import label, relabelled, written
from solitaire_agents.cli.following import loop, saved
from solitaire_agents.cli.following.game import Entry, FollowedGame
from solitaire_envs import text
from solitaire_envs.cards import NAMES

pytestmark = pytest.mark.slow
ONE_SUIT, TWO_SUITS = "Spider-1Suit-v0", "Spider-2Suit-v0"
OPENING = "9s 8h 8s ks kh 2s 2h 5s 5h qs"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def follow(solitaire):
    def run(env_id, typed, *options):
        status, shown, errors = solitaire("follow", env_id, "--effort=0.01", *options, typed=typed)
        assert (status, errors) == (0, "")
        return shown

    return run


def kept(env_id):
    return saved.load(f"follow-{env_id}.json")


def table_of(game):
    return text.describe(game.header.env_id, game.state.board.observation)


def shown_by(env, action):
    """Step, and give the cards that turned up, in the order in which `follow` asks for them."""
    before, (seen, *_) = env.hidden_cards(), env.step(action)
    return seen, before[before != env.hidden_cards()].tolist()


@pytest.mark.parametrize("env_id", [ONE_SUIT, POKER_SLIDE])
def test_a_whole_game_is_won_by_taking_the_advice_and_typing_the_cards(
    env_id, solitaire, monkeypatch, tmp_path
):
    env = gym.make(env_id, obs_type="cards", on_illegal="raise").unwrapped
    seen, _ = env.reset(options={"deal": 1_000_000})
    (tmp_path / "table.txt").write_text(text.describe(env_id, seen))
    cards, kept_game, advice = [], [], loop.FollowLoop._advice

    def play_it_at_the_table(self):
        assert np.array_equal(self._game.state.board.observation, env.observe()[0])
        advised, lines = advice(self)
        kept_game[:] = [self._game]
        cards.extend(card for action in advised for card in shown_by(env, action)[1])
        return advised, lines

    def answer(prompt):
        """Enter after the advice, and the cards when they are asked for."""
        if not kept_game[0].state.places:
            return ""
        return " ".join(NAMES[cards.pop(0)] for _ in cards[:])

    monkeypatch.setattr(loop.FollowLoop, "_advice", play_it_at_the_table)
    monkeypatch.setattr("builtins.input", answer)
    status, shown, _ = solitaire("follow", env_id, "--position=table.txt", "--effort=0.01")
    info = env.observe()[1]
    assert status == 0 and info["is_success"] and f"Won, with a score of {info['score']}" in shown


def test_another_move_is_followed_and_only_its_card_is_asked_for(follow):
    shown = follow(TWO_SUITS, [OPENING, "1 0", "10h"])
    assert "Chance of a win" in shown and "You played 1 0 (8♥ onto 9♠). Which card shows?" in shown
    assert "0: ?? ?? ?? ?? ?? 9S 8H\n1: ?? ?? ?? ?? TH\n" in table_of(kept(TWO_SUITS))


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (["0 3"], "9♠ does not go on K♠"),
        (["1 0", "4d"], "4♦ is not in this game's deck"),
        (["1 0", "4s 5s"], "That is 2 cards; type 1 card"),
        (["1 0", ""], "That is 0 cards"),
        (["1 0", "\x1b[2Jxx"], "is not a card"),
        (["d", "ks ks ks ks as as as as 3s 3s"], "K♠ cannot be there: only 3 more can show"),
    ],
)
def test_a_slip_is_refused_and_changes_nothing(follow, typed, cause):
    shown = follow(TWO_SUITS, [OPENING, *typed])
    assert "✗" in shown and cause in shown and "\x1b[2J" not in shown
    assert len(kept(TWO_SUITS).entries) < len(typed)


def test_a_card_that_has_been_seen_cannot_show_again(follow, tmp_path):
    (tmp_path / "grid.txt").write_text(position := written(POKER_SLIDE, deal=0))
    card = position.split()[1]
    shown = follow(POKER_SLIDE, ["l0", card], "--position=grid.txt")
    assert f"{label(card)} cannot be there: every one has been seen" in shown


def test_undo_takes_back_a_card_and_then_its_move_even_after_a_restart(follow):
    follow(TWO_SUITS, [OPENING, "1 0", "10h"])
    assert "Carrying on" in follow(TWO_SUITS, ["u", "4s"])
    assert "1: ?? ?? ?? ?? 4S\n" in table_of(kept(TWO_SUITS))
    follow(TWO_SUITS, ["u", "u"])
    assert "1: ?? ?? ?? ?? ?? 8H\n" in table_of(kept(TWO_SUITS))


def test_undo_at_last_asks_for_the_table_again(follow):
    follow(TWO_SUITS, [OPENING, "u", OPENING.replace("9s", "7h")])
    assert table_of(kept(TWO_SUITS)).startswith("0: ?? ?? ?? ?? ?? 7H\n")


def test_pasted_plain_columns_are_a_position_and_not_a_new_deals_cards(follow):
    position = written(TWO_SUITS, True, deal=0)
    follow(TWO_SUITS, [*re.sub(r"[\[\]]|\d: ", "", position).splitlines(), "", ""])
    assert table_of(kept(TWO_SUITS)) == written(TWO_SUITS, deal=0)


def test_ctrl_c_between_a_move_and_its_card_loses_nothing(follow, monkeypatch):
    typed = iter([OPENING, "d"])

    def answer(prompt):
        for line in typed:
            return line
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("builtins.input", answer)
        assert f"To carry on: solitaire follow {TWO_SUITS} --effort 0.01" in follow(TWO_SUITS, [])
    assert "Which 10 cards show" in follow(TWO_SUITS, []).split("> ")[0]


def test_the_users_suits_and_numbers_hold_and_one_suit_needs_only_ranks(follow, tmp_path):
    follow(ONE_SUIT, ["9 8 8 k k", "2 2 5 5 10", "", "", "1 0", "Q", "q", "d"])
    assert "1: ?? ?? ?? ?? QS\n" in table_of(kept(ONE_SUIT)) and len(kept(ONE_SUIT).entries) == 2
    position = relabelled(kept(ONE_SUIT).start).replace("S", "D")
    shown = follow(
        ONE_SUIT,
        [*position.replace("stock", "\nstock").splitlines(), "", "", "2 1", "js", "jd", "p"],
        "--new",
    )
    assert "J♠ is not in this game's deck, of ♦." in shown and "2: ?? ?? ?? ?? JD\n" in shown


def test_a_deal_that_completes_a_run_asks_for_the_card_under_it():
    script = stacked.Script()
    script.build(4, stacked.descending("S", low="2"), range(10))
    env = gym.make(script.env_id, obs_type="cards").unwrapped
    script.places[script.stock[4]] = "AS"
    seen, _ = env.reset(options={"deck": script.deck})
    game = FollowedGame(saved.header_for(script.env_id, {}), text.describe(script.env_id, seen))
    for action in [*script.actions, 210]:
        game.enter(Entry((action,)))
        seen, cards = shown_by(env, action)
        for part in (cards[1:], cards[:1]) if action == 210 else [cards]:
            game.enter(Entry(cards=tuple(part)))
    assert len(cards) == 11 and np.array_equal(game.state.board.observation, seen)


def test_nothing_but_a_finished_game_is_written_over(follow, solitaire, tmp_path):
    (tmp_path / "table.txt").write_text(written(TWO_SUITS, deal=0))
    follow(TWO_SUITS, [OPENING, "d"])
    files = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for options, cause in {
        ("--position=table.txt",): "holds another game",
        ("--deal-on-empty",): "holds another game",
        ("--save=table.txt", "--new"): "not a file of solitaire follow",
    }.items():
        status, _, errors = solitaire("follow", TWO_SUITS, *options)
        assert status == 2 and cause in errors
    assert files == {file: file.read_bytes() for file in tmp_path.iterdir()}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"followed_game": 2}, "later version"),
        ({"entries": [{"actions": [999]}]}, "illegal"),
        ({"entries": [{"cards": ["ZZ"]}]}, "not a file of"),
        ({"env_id": "os:Spider-2Suit-v0"}, "bare id"),
    ],
)
def test_a_damaged_file_is_refused(follow, solitaire, tmp_path, change, cause):
    follow(TWO_SUITS, [OPENING])
    path = tmp_path / f"follow-{TWO_SUITS}.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    status, _, errors = solitaire("follow", TWO_SUITS)
    assert status == 2 and cause in errors
