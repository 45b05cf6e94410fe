"""From what a person types to actions, or to the reason why not."""

import gymnasium as gym
import numpy as np
import pytest

from harness import ONE_ID_A_GAME, POKER_SLIDE, stacked
from harness.positions import random_game
from harness.stacked import with_columns
from reference.spider import DEAL, RESIGN, SPLIT
from solitaire_envs.notation import RefusedError
from solitaire_envs.registry.notations import notation_for

KEEP = 80


def answer(env_id, options, actions, typed):
    env = gym.make(env_id, obs_type="cards")
    observation, info = env.reset(options=options)
    for action in actions:
        observation, *_, info = env.step(action)
    try:
        return notation_for(env_id).read(typed, observation, info["action_mask"])
    except RefusedError as error:
        return str(error)


RANK = "a card goes only on the next higher rank."
GAPS = ("9S 8S 7S", "9H", "", "")


@pytest.mark.parametrize(
    ("columns", "typed", "expected"),
    [
        (GAPS, "0 1", [1]),
        (GAPS, "01", [1]),
        (GAPS, "0 1 2", [1]),
        (GAPS, "0 3", [3]),
        (GAPS, "0 3 3", [3]),
        (GAPS, "0 2 2", [SPLIT + 1]),
        (GAPS, "0 3 1", [SPLIT, 23]),
        (GAPS, "0 1 3", "What goes on 9♥ is 8♠–7♠; leave the count out."),
        (GAPS, "0 2 4", "The run in column 0 has 3 cards."),
        (GAPS, "0 2 0", "The run in column 0 has 3 cards."),
        (GAPS, "2 0", "Column 2 is empty."),
        (GAPS, "0 0", "Name two different columns."),
        (GAPS, "1 0", f"9♥ does not go on 7♠: {RANK}"),
        (GAPS, "d", "Column 2 is empty; fill every column before a deal."),
        (GAPS, "resign", "You can resign once the stock is gone."),
        (GAPS, "3 10", "There is no column 10: they run from 0 to 9."),
        (GAPS, "10 1", "There is no column 10: they run from 0 to 9."),
        (GAPS, "02 1", "There is no column 02: they run from 0 to 9."),
        (GAPS, "021", None),
        (GAPS, "l0", None),
        (("9S 8S", "AH"), "0 1", f"No card of 9♠–8♠ goes on A♥: {RANK}"),
        (("9S 8S", "AH"), "deal", [DEAL]),
        (
            ("9H 8S 7S", "TS"),
            "0 1",
            "Only cards of one suit move together, and 8♠–7♠ does not reach up to 10♠.",
        ),
    ],
)
def test_spider(columns, typed, expected):
    script = with_columns(*columns)
    assert answer(script.env_id, {"deck": script.deck}, script.actions, typed) == expected


def test_spider_without_stock():
    game = "Spider-1Suit-v0", {"deal": 0}, [DEAL] * 5
    assert answer(*game, "d") == "The stock is gone."
    assert answer(*game, "resign") == [RESIGN]


@pytest.mark.parametrize(
    ("actions", "typed", "expected"),
    [
        ([], "l0", [0]),
        ([], "r 1", [6]),
        ([], "t2", [12]),
        ([], "b4", [19]),
        ([], "k", [KEEP]),
        ([KEEP, KEEP], "2 t4", [54]),
        ([KEEP], "1l0", [20]),
        ([], "l10", "Rows and columns run from 0 to 4."),
        ([], "l5", "Rows and columns run from 0 to 4."),
        ([], "0 l0", "Reserves run from 1 to 3; the card in hand needs no number."),
        ([], "4 l0", "Reserves run from 1 to 3; the card in hand needs no number."),
        ([KEEP], "2 l0", "Reserve 2 holds no card yet."),
        ([KEEP, 20], "1 l0", "Reserve 1 is spent."),
        ([KEEP] * 3 + [20], "k", "Every reserve has been used, and none is refilled."),
        ([], "3 7", None),
    ],
)
def test_poker_slide(actions, typed, expected):
    assert answer(POKER_SLIDE, {"deal": 0}, actions, typed) == expected


def check_round_trips(env, env_id):
    notation, (observation, info) = notation_for(env_id), env.observe()
    actions = np.flatnonzero(info["action_mask"]).tolist()
    for action in actions:
        typed, _ = notation.spell(action, observation)
        assert notation.read(typed, observation, info["action_mask"]) == [action]
    return set(actions)


@pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
def test_every_legal_action_is_made_by_typing_its_hint(env_id):
    env = gym.make(env_id, obs_type="cards").unwrapped
    checked = [check_round_trips(env, env_id) for _ in random_game(env, deal=5, steps=30)]
    assert len(set().union(*checked)) > 10


def test_so_is_each_split():
    script = with_columns(*GAPS)
    assert {SPLIT, SPLIT + 1} <= check_round_trips(script.match().envs["cards"], script.env_id)


def test_so_is_each_move_from_the_tallest_column():
    script = stacked.tallest_column()
    assert check_round_trips(script.match().envs["cards"], script.env_id) & set(range(10))


def test_a_move_that_no_repeats_forbids_has_that_reason():
    script = with_columns("9S 8S", "9H")
    env = gym.make(script.env_id, obs_type="cards", no_repeats=True)
    env.reset(options={"deck": script.deck})
    for action in [*script.actions, 1]:
        observation, *_, info = env.step(action)
    with pytest.raises(RefusedError, match="With no_repeats"):
        notation_for(script.env_id).read("1 0", observation, info["action_mask"])
