"""Spider's rules one by one. A match also compares every step with the reference."""

import pytest

from harness import SPIDER_IDS, stacked
from harness.match import Match
from harness.stacked import Script, descending, position
from reference.spider import DEAL, RESIGN, SPLIT
from solitaire_envs import deck


def move(source, target):
    return source * 10 + target


def split(source, count):
    return SPLIT + source * 11 + count - 1


def shown(match, columns):
    return [" ".join(cards) for cards in match.game.up[:columns]]


def test_the_deck_goes_round_the_columns_and_only_the_last_cards_show():
    cards = deck("Spider-4Suit-v0", 0)
    game = Match("Spider-4Suit-v0", cards).game
    assert [len(down) for down in game.down] == [5] * 4 + [4] * 6
    assert game.up == [[card] for card in cards[50:54] + cards[44:50]]


def test_a_run_moves_onto_the_next_rank_of_any_suit():
    match = position(["9S 8S 7S", "TH"]).follow([move(0, 1)])
    assert shown(match, 2)[1] == "TH 9S 8S 7S"


def test_part_of_a_run_can_move():
    match = position(["9S 8S 7S", "9H"]).follow([move(0, 1)])
    assert shown(match, 2) == ["9S", "9H 8S 7S"]


def test_cards_of_mixed_suits_do_not_move_together():
    match = position(["9S 8H 7H", "TD", ""])
    assert move(0, 1) not in match.plays
    assert shown(match.follow([move(0, 2)]), 3) == ["9S", "TD", "8H 7H"]


def test_nothing_goes_on_an_ace_and_a_king_goes_only_to_an_empty_column():
    match = position(["KS", "AH", ""])
    assert [action for action in match.plays if action < 10] == [move(0, 2)]
    assert not [action for action in match.plays if action < SPLIT and action % 10 == 1]


def test_a_split_goes_to_the_leftmost_empty_column():
    match = position(["9S 8S 7S", "", "KH", ""])
    assert split(0, 3) not in match.plays
    assert shown(match.follow([split(0, 2)]), 4) == ["9S", "8S 7S", "KH", ""]


def test_a_split_needs_an_empty_column():
    assert split(0, 1) not in position(["9S 8S 7S"]).plays


@pytest.mark.parametrize("count", range(1, 12))
def test_the_longest_run_splits_anywhere(count):
    cards = descending("S", high="Q")
    match = position([" ".join(cards), ""]).follow([split(0, count)])
    assert match.game.up[:2] == [cards[:-count], cards[-count:]]


def test_a_face_down_card_is_no_part_of_a_run_and_turns_up_at_once():
    script = Script()
    script.places = {40: "9S", 50: "8S", 51: "TH", 52: "9D"}
    match = script.match()
    assert move(0, 1) not in match.plays
    assert shown(match.follow([move(0, 2)]), 1) == ["9S"]


def test_a_deal_lays_the_next_ten_cards_from_the_left_five_times():
    cards = deck("Spider-4Suit-v0", 0)
    match = Match("Spider-4Suit-v0", cards).follow([DEAL] * 5)
    assert [up[1:] for up in match.game.up] == [cards[54 + column :: 10] for column in range(10)]
    assert DEAL not in match.plays


@pytest.mark.parametrize("deal_on_empty", [False, True])
def test_an_empty_column_blocks_the_deal_by_default(deal_on_empty):
    assert (DEAL in position([""], deal_on_empty=deal_on_empty).plays) == deal_on_empty


def test_twelve_cards_must_fill_the_columns_before_a_deal():
    # 10 and 11 cannot occur: the columns hold 54 cards, plus 10 a deal, less 13 a foundation.
    match = stacked.twelve_loose_cards("Spider-1Suit-v0").match()
    emptying = next(action for action, play in match.plays.items() if [] in match.game.after(*play))
    assert DEAL not in match.follow([emptying]).plays


def test_king_to_ace_leaves_by_itself_in_one_suit_only():
    assert position([" ".join(descending("S", low="2")), "AS"]).follow([10]).game.score == 1
    assert position([" ".join(descending("S", low="2")), "AH"]).follow([10]).game.score == 0


def test_resigning_waits_until_the_stock_is_gone_and_loses():
    match = Match("Spider-1Suit-v0", deck("Spider-1Suit-v0", 0)).follow([DEAL] * 4)
    assert RESIGN not in match.plays
    game = match.follow([DEAL, RESIGN]).game
    assert game.ended
    assert not game.won


@pytest.mark.parametrize("env_id", SPIDER_IDS)
def test_no_stock_and_no_move_loses(env_id):
    assert stacked.dead_end(env_id).match().game.events["dead end"] == 1


@pytest.mark.parametrize(
    ("reward", "total"),
    # 96 moves; 44 cards turned up; and 12 links in each of the foundations.
    [("foundations", 8), ("win", 1), ("points", 800 - 96), ("shaped", 8 + 44 / 8 + 96 / 16)],
)
def test_the_rewards_of_a_win(reward, total):
    assert sum(stacked.spider_win("Spider-4Suit-v0").match(reward=reward).rewards) == total


@pytest.mark.slow
def test_no_repeats_masks_the_way_back():
    assert move(1, 0) in position(["9S 8S", "9H"]).follow([move(0, 1)]).plays
    assert move(1, 0) not in position(["9S 8S", "9H"], no_repeats=True).follow([move(0, 1)]).plays


def test_no_repeats_ignores_the_order_of_the_columns():
    match = position(["9S 8S", "", ""], no_repeats=True).follow([split(0, 1)])
    assert move(1, 2) not in match.plays
