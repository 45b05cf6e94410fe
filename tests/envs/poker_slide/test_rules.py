"""Poker Slide's rules one by one. A match also compares every step with the reference."""

import pytest

from harness import POKER_SLIDE
from harness.match import Match
from harness.stacked import GRID_OF_149, GRID_OF_150, ending_in, starting_with
from reference.poker_slide import RESERVE, SPENT, UNUSED, lines

LEFT, RIGHT, TOP, BOTTOM = range(4)


def push(source, side, line):
    return source * 20 + side * 5 + line


def dealt(stock="", **arguments):
    return Match(POKER_SLIDE, starting_with(GRID_OF_150, stock), **arguments)


@pytest.mark.parametrize(
    ("side", "line", "after", "dropped"),
    [
        (LEFT, 1, "AH 2S 2H 2D 2C", "9H"),
        (RIGHT, 1, "2H 2D 2C 9H AH", "2S"),
        (TOP, 6, "AH JS 2H 4D 7C", "TD"),
        (BOTTOM, 6, "2H 4D 7C TD AH", "JS"),
    ],
)
def test_a_card_pushes_its_line_along_and_the_far_card_drops(side, line, after, dropped):
    game = dealt("AH").follow([push(0, side, 1)]).game
    assert lines(game.grid)[line] == after.split()
    assert game.discards == [dropped]


def test_a_reserve_works_once_and_its_play_uses_no_stock_card():
    match = dealt("AH KH QD").follow([RESERVE, push(1, LEFT, 4)])
    assert (match.game.grid[4][0], match.game.stock[0]) == ("AH", "KH")
    assert push(1, LEFT, 4) not in match.plays
    assert match.follow([RESERVE]).game.reserves == [SPENT, "KH", UNUSED]


def test_there_are_three_reserves():
    match = dealt().follow([RESERVE] * 3)
    assert sorted(match.plays) == list(range(80))
    assert RESERVE not in match.follow([push(2, TOP, 0)]).plays


def test_the_last_stock_card_ends_the_game_even_in_a_reserve():
    match = dealt().follow([RESERVE] + [0] * 25 + [RESERVE])
    assert match.game.ended
    assert match.plays == {}


def test_the_longest_game_has_thirty_plays():
    assert dealt().follow([RESERVE] * 3 + [20, 40, 60] + [0] * 24).game.ended


@pytest.mark.parametrize(("rows", "score"), [(GRID_OF_150, 150), (GRID_OF_149, 149)])
def test_a_final_150_wins_and_149_does_not(rows, score):
    deck, actions = ending_in(rows)
    match = Match(POKER_SLIDE, deck, reward="win").follow(actions)
    assert (match.game.score, match.game.won) == (score, score == 150)
    assert match.rewards == [0] * 26 + [score == 150]


def test_150_before_the_end_neither_wins_nor_ends_the_game():
    match = dealt(reward="win").follow([RESERVE])
    assert (match.game.score, match.game.ended) == (150, False)
    assert sum(match.follow([push(0, TOP, 0)] * 26).rewards) == 0


def test_points_sum_to_the_final_score_minus_the_dealt_score():
    match = dealt().follow(list(range(20)) + list(range(7)))
    assert sum(match.rewards) == match.game.score - 150 < 0
