"""A column of 83 cards is drawn whole."""

import re

import gymnasium as gym
import numpy as np
import pytest

from harness import stacked

SCRIPT = stacked.tallest_column()


def drawn(mode, deck, actions=SCRIPT.actions):
    env = gym.make(SCRIPT.env_id, render_mode=mode, on_illegal="raise")
    env.reset(options={"deck": deck})
    for action in actions:
        env.step(action)
    return env.render()


def test_the_text_shows_every_card_in_order_within_80_columns():
    lines = re.sub("\x1b.*?m", "", drawn("ansi", SCRIPT.deck)).splitlines()
    first_column = "".join(line[:7] for line in lines).replace("10", "T")
    cards = re.findall(".[SHDC]", first_column.translate(str.maketrans("♠♥♦♣", "SHDC", "S")))
    assert cards == [SCRIPT.deck[place] for place in SCRIPT.columns[0][5:]]
    assert max(map(len, lines)) <= 80


@pytest.mark.parametrize("height", [5, 18, 31, 44, 57, 70, 82])
def test_the_picture_keeps_its_size_and_shows_the_card_at_each_height(height):
    deck, place = SCRIPT.deck, SCRIPT.columns[0][height]
    # The column's face-down cards and those of its neighbours are free to trade with.
    hidden = [p for column in SCRIPT.columns for p in column[:-1] if p not in SCRIPT.places]
    twin = next(p for p in hidden if deck[p][0] == deck[place][0] and deck[p] != deck[place])
    traded = list(deck)
    traded[place], traded[twin] = deck[twin], deck[place]
    pictures = [drawn("rgb_array", cards) for cards in (deck, traded)]
    assert pictures[0].shape == drawn("rgb_array", deck, []).shape
    assert not np.array_equal(*pictures)
