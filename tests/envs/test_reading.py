"""Observations read back into states, and the hidden cards in the open."""

import gymnasium as gym
import numpy as np
import pytest

from harness import ONE_ID_A_GAME, POKER_SLIDE
from harness.wandering import wander_batch
from solitaire_envs import deck
from solitaire_envs.cards import CODES, FACE_DOWN
from solitaire_envs.core.reading import read_states
from solitaire_envs.errors import InputError
from solitaire_envs.registry.ids import load_game

SPIDER = "Spider-2Suit-v0"


def opening(env_id, **arguments):
    """Deal 0's observation, and views of its fields."""
    envs = gym.make_vec(env_id, 1, obs_type="cards", **arguments)
    observations, _ = envs.reset(options={"deal": 0})
    return observations, envs.layout.split(observations[0])


def hidden_of(game, state):
    return np.concatenate(game.unseen(state)).tolist()


@pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
def test_open_cards_adds_the_hidden_cards_as_the_last_field(env_id):
    fair, opened = (gym.make_vec(env_id, 8, obs_type="cards", open_cards=o) for o in (False, True))
    for envs in (fair, opened):
        envs.reset(seed=0)
    plain, full = (wander_batch(envs, 40)[-1][0] for envs in (fair, opened))
    assert list(opened.layout.fields)[-1] == "hidden" and full in opened.observation_space
    assert np.array_equal(full, np.hstack([plain, fair.hidden_cards()]))


def test_hidden_cards_lie_in_their_places():
    cards = [CODES[name] for name in deck(SPIDER, 0)]
    columns = [cards[column:44:10] + [0] * (column >= 4) for column in range(10)]
    assert opening(SPIDER, open_cards=True)[1]["hidden"].tolist() == [
        *np.ravel(columns),
        *cards[54:],
    ]
    cards = [CODES[name] for name in deck(POKER_SLIDE, 0)]
    assert opening(POKER_SLIDE, open_cards=True)[1]["hidden"].tolist() == [0, *cards[26:]]


@pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
def test_an_open_observation_reads_back_whole(env_id):
    game, envs = load_game(env_id), gym.make_vec(env_id, 8, obs_type="cards", open_cards=True)
    envs.reset(seed=0)
    for observations, _, ended, _, info in wander_batch(envs, 120):
        states = read_states(game, observations, open_cards=True)
        # An observation does not show that a game was resigned.
        assert np.array_equal(states["legal"][~ended], info["action_mask"][~ended])
        assert np.array_equal(states["score"], info["score"])
        for state, hidden in zip(states, envs.layout.split(observations)["hidden"], strict=True):
            assert hidden_of(game, state) == hidden[hidden > 0].tolist()


def test_only_the_hidden_cards_marked_face_down_are_drawn():
    game, (observations, seen) = load_game(SPIDER), opening(SPIDER, open_cards=True)
    true = seen["hidden"][seen["hidden"] > 0].tolist()
    seen["hidden"][50:] = FACE_DOWN
    drawn = hidden_of(game, read_states(game, observations, open_cards=True)[0])
    assert drawn[:44] == true[:44] and drawn != true and sorted(drawn) == sorted(true)


def test_any_column_may_have_five_cards_face_down():
    observations, seen = opening(SPIDER)
    seen["columns"][:] = seen["columns"][::-1].copy()
    table = read_states(load_game(SPIDER), observations)[0]["table"]
    assert table["columns"]["face_down"].tolist() == [4] * 6 + [5] * 4


KING_TO_ACE = [CODES[rank + "S"] for rank in "KQJT98765432A"]


@pytest.mark.parametrize(
    ("env_id", "field", "place", "value", "cause"),
    [
        (SPIDER, "columns", (2, 9), CODES["KS"], "column 2 has a gap"),
        (SPIDER, "columns", (2, 5), 3, "column 2 has a code that is no card"),
        (SPIDER, "columns", (3, 6), FACE_DOWN, "column 3 a face-down card lies on a face-up"),
        (SPIDER, "columns", (0, np.s_[5:7]), [FACE_DOWN, 4], "column 0 has more than 5"),
        (SPIDER, "columns", (9, 4), FACE_DOWN, "last card of column 9 is face down"),
        (SPIDER, "columns", (9, np.s_[4:18]), [*KING_TO_ACE, 8], "column 9 holds a run"),
        (SPIDER, "columns", (0, 6), CODES["KS"], "column 0 has more cards out of order"),
        (SPIDER, "deals_left", (), 4, "hold 94 cards, not 104"),
        (SPIDER, "columns", (0, 5), CODES["7D"], "more of 7D than"),
        (SPIDER, "columns", (np.s_[4:], 4), CODES["7S"], "more of 7S than"),
        (SPIDER, "hidden", 0, CODES["7D"], "7D is among the hidden cards"),
        (SPIDER, "hidden", 3, 0, "place 3 of the field 'hidden' needs a card"),
        (SPIDER, "hidden", 49, 4, "place 49 of the field 'hidden' has a card"),
        (POKER_SLIDE, "grid", (3, 1), 0, "missing from row 3"),
        (POKER_SLIDE, "grid", 0, CODES["7S"], "7S shows twice"),
        (POKER_SLIDE, "hand", (), 0, "the hand must hold a card"),
        (POKER_SLIDE, "reserves", 1, 4, "reserve 2 must hold a card if it is full"),
        (POKER_SLIDE, "reserve_state", 1, 2, "reserve 2 has been used before"),
        (POKER_SLIDE, "reserve_state", 0, 2, "than the 0 turns so far"),
        (POKER_SLIDE, "turns_left", (), 20, "26 cards are unseen"),
    ],
)
def test_an_impossible_position_says_what_is_impossible(env_id, field, place, value, cause):
    observations, seen = opening(env_id, open_cards=True)
    good = observations.copy()
    seen[field][place] = value
    with pytest.raises(InputError, match=f"position 1 is impossible: .*{cause}"):
        read_states(load_game(env_id), np.vstack([good, observations]), open_cards=True)
