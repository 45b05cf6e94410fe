"""What the `"ansi"` mode says."""

import re

import gymnasium as gym
import pytest
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from harness import POKER_SLIDE, stacked
from harness.positions import label, played, random_game, scripted
from harness.pseudo_terminal import COLOUR
from harness.stacked import with_columns
from reference.spider import DEAL, RESIGN, SPLIT
from solitaire_envs import ENV_IDS
from solitaire_envs.cards import Suits
from solitaire_envs.drawing import words

SPIDER = "Spider-4Suit-v0"
KEEP = 80


def lines(env):
    return [line.rstrip() for line in COLOUR.sub("", env.render()).splitlines()]


def columns(env):
    """Each Spider column's cards, read from under its number."""
    rows = [row for row in lines(env)[4:] if row != lines(env)[3]]
    cells = [[row[at : at + 7].strip() for row in rows] for at in range(0, 70, 7)]
    return [[cell for cell in column if cell] for column in cells]


def face_up(env, column):
    return " ".join(card for card in columns(env)[column] if "░" not in card)


def test_spider_shows_each_card_of_the_reference_in_its_place():
    script = stacked.three_foundations_from_a_deal(SPIDER)
    game, env = script.match().game, scripted(script)
    assert columns(env) == [
        ["░░░░░"] * len(down) + [label(card) for card in up] or ["[   ]"]
        for down, up in zip(game.down, game.up, strict=True)
    ]
    assert lines(env)[:2] == [
        " Stock 3 ░░ ░░ ░░ ·· ··      Foundations 3/8  ♠  ♥  ♦  ·  ·  ·  ·  ·",
        " Dealt ten cards",
    ]


@pytest.mark.slow
def test_the_tallest_column_is_whole_and_has_the_numbers_at_both_ends():
    script = stacked.tallest_column()
    env = scripted(script)
    assert len(columns(env)[0]) == 83
    assert face_up(env, 0).replace("*", "").split() == list(map(label, script.match().game.up[0]))
    assert lines(env)[-1].split() == lines(env)[3].split() == list("0123456789")


@pytest.mark.parametrize(
    ("room", "cells"),
    [
        (11, "░░░░░|" * 5 + "J♦|10♥|9♠|8♠|7♠|6♠*"),
        (10, "░ 5 ░|J♦|10♥|9♠|8♠|7♠|6♠*"),
        (6, "░ 5 ░|J♦|10♥|9♠|:|6♠*"),
        (5, "░ 5 ░|+2|9♠|:|6♠*"),
    ],
)
def test_a_long_column_is_folded_only_as_far_as_it_must_be(room, cells):
    rows = scripted(with_columns("JD TH 9S 8S 7S 6S")).board(rows=room + 3).plain.splitlines()
    assert [row[:7].strip() for row in rows[3:]] == cells.split("|")


def test_a_board_in_other_suits_has_their_colours():
    board = words.in_suits(scripted(with_columns("TS")).board(), Suits("DHSC"))
    place = board.plain.index("10♦")
    assert board.get_style_at_offset(Console(), place).color == words.RED.color


@pytest.mark.parametrize(
    ("action", "news", "column", "cards"),
    [
        (1, "Moved 8♠–7♠ from column 0 to 1", 1, "9♥ 8♠* 7♠*"),
        (2, "Moved 9♠–7♠ from column 0 to 2", 2, "9♠* 8♠* 7♠*"),
        (SPLIT, "Moved 7♠ from column 0 to 2", 2, "7♠*"),
    ],
)
def test_the_last_move_is_named_and_its_cards_are_marked(action, news, column, cards):
    env = scripted(with_columns("9S 8S 7S", "9H", ""))
    env.step(action)
    assert lines(env)[1].strip() == news
    assert face_up(env, column) == cards
    assert env.render().count("*") == cards.count("*")


def test_no_card_is_marked_after_a_foundation_a_deal_or_a_reset():
    script = stacked.Script()
    script.places[script.columns[4][-2]] = "AS"  # It turns up where the moved ace was.
    script.complete("S")
    assert face_up(scripted(script), 4) == "A♠"
    assert "*" not in scripted(script).render()
    env = scripted(with_columns("9S 8S"))
    assert "*" in env.render()
    env.step(DEAL)
    assert "*" not in env.render()
    env.reset(options={"deal": 0})
    assert "*" not in env.render()
    assert lines(env)[1] == " New game"


def test_spider_says_how_it_ended():
    assert lines(scripted(stacked.spider_win(SPIDER)))[1].endswith(". Won")
    assert lines(scripted(stacked.dead_end(SPIDER)))[1].endswith(". Lost: no move is left")
    env = gym.make("Spider-1Suit-v0", render_mode="ansi")
    env.reset(options={"deal": 0})
    for action in [DEAL] * 5 + [RESIGN]:
        env.step(action)
    assert lines(env)[1] == " Resigned. Lost"


def test_poker_slide_shows_the_whole_table():
    deck = stacked.starting_with(stacked.GRID_OF_149, "3S 4S KH 6S")
    env = played(POKER_SLIDE, deck, [KEEP, KEEP, 20 + 4, 5 + 4])
    assert lines(env) == [
        " Score 151 of 150  ━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━  24 turns left",
        " Pushed K♥ into row 4 from the right; 3♠ dropped out",
        "",
        "       t0 ↓     t1 ↓     t2 ↓     t3 ↓     t4 ↓",
        " l0 →   10♠       J♠       Q♠       K♠       A♠   ← r0  100 royal flush",
        "",
        " l1 →    2♠       2♥       2♦       9♣       9♥   ← r1   25 full house",
        "",
        " l2 →    3♥       4♥       6♥       8♥       J♥   ← r2   20 flush",
        "",
        " l3 →    5♦       5♣       7♣       Q♥       K♣   ← r3    2 one pair",
        "",
        " l4 →    8♣       8♦       4♦       6♦       K♥*  ← r4    2 one pair",
        "       b0 ↑     b1 ↑     b2 ↑     b3 ↑     b4 ↑",
        "         0        0        0        0        2",
        "                                            one",
        "                                           pair",
        "",
        " In hand    6♠       Reserves  1 spent  2   4♠   3 [   ]",
        " Discards ♠ 3  ♣ 3",
    ]


@pytest.mark.parametrize(
    ("grid", "heading"),
    [(stacked.GRID_OF_150, r"150 of 150  ━{30}  Won"), (stacked.GRID_OF_149, r"149 of .*─  Lost")],
)
def test_poker_slide_says_how_it_ended_and_lists_all_27_discards(grid, heading):
    deck, actions = stacked.ending_in(grid)
    shown = lines(played(POKER_SLIDE, deck, actions))
    assert re.search(heading, shown[0])
    suits = re.findall(r"([♠♥♦♣])([^♠♥♦♣]+)", shown[-1])
    discards = [rank + suit for suit, ranks in suits for rank in ranks.split()]
    assert sorted(discards) == sorted(map(label, deck[:27]))
    assert len(shown[-1]) <= 80


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_every_position_fits_80_columns_and_reads_the_same_without_colour(env_id, monkeypatch):
    env = gym.make(env_id, render_mode="ansi")
    for _ in random_game(env, deal=1, steps=30):
        monkeypatch.setenv("NO_COLOR", "1")
        plain = env.render()
        monkeypatch.setenv("NO_COLOR", "")
        assert "\x1b" not in plain
        assert COLOUR.sub("", env.render()) == plain != env.render()
        assert max(map(cell_len, plain.splitlines())) <= 80


def luminance(colour):
    red, green, blue = (((part / 255 + 0.055) / 1.055) ** 2.4 for part in colour.get_truecolor())
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize("env_id", [SPIDER, POKER_SLIDE])
def test_colours_stand_out_on_dark_and_light_terminals_and_suits_have_theirs(env_id):
    env = gym.make(env_id, render_mode="ansi")
    list(random_game(env, deal=2, steps=20))
    suits = set()
    for piece, style, _ in Text.from_ansi(env.render()).render(Console()):
        if style and style.color:
            ink = luminance(style.color) + 0.05
            for paper in [luminance(style.bgcolor) + 0.05] if style.bgcolor else [0.05, 1.05]:
                assert max(ink / paper, paper / ink) >= 3, (piece, style)
            suits |= {
                (suit, style.color.get_truecolor().red > 0) for suit in piece if suit in "♠♥♦♣"
            }
    assert suits == {("♠", False), ("♥", True), ("♦", True), ("♣", False)}
