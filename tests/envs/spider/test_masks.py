"""The bit tricks of `masks.py` give what the plain rules say."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from solitaire_envs.cards import FIRST_CARD, LAST_CARD, ONE_RANK
from solitaire_envs.compiled import entry
from solitaire_envs.spider import CARDS, masks, rules
from solitaire_envs.spider.actions import ACTIONS, COLUMNS, DEAL
from solitaire_envs.spider.column import measure, put_run
from solitaire_envs.spider.observation import read_table
from solitaire_envs.spider.rules import Table, move

runs = st.tuples(st.integers(FIRST_CARD, LAST_CARD), st.integers(1, 12))
tables = st.lists(st.lists(runs, max_size=2), min_size=COLUMNS, max_size=COLUMNS)


@entry
def mark(tables, legal):
    return masks.mark_moves(tables[0], legal)


@pytest.mark.slow
@settings(max_examples=100)
@given(tables)
def test_the_mask_has_exactly_the_moves_that_the_rules_allow(columns):
    tables, legal = rules.Table.zeros(), np.ones(ACTIONS, np.int8)
    table = tables.view(np.recarray)[0]
    for column, cards in zip(table.columns, columns, strict=True):
        for last, count in cards:
            put_run(column, last, min(count, 1 + (LAST_CARD - last) // ONE_RANK))
        measure(column)
        assume(column.run < 13)  # Such a run would have left.
    can_move = mark(tables, legal)
    allowed = [action for action in range(DEAL) if rules.is_legal(table, action)]
    assert np.flatnonzero(legal).tolist() == allowed
    assert can_move == bool(allowed)


@entry
def move_on_read_table(seen, tables):
    read_table(seen[0], 4, tables[0])
    move(tables[0], 0, 1, 1)


def test_uncovering_an_unknown_card_changes_only_the_two_columns():
    """The planners move on tables whose hidden cards are all `FACE_DOWN`."""
    seen, _ = gym.make("Spider-4Suit-v0", obs_type="cards").reset(seed=0)
    move_on_read_table(CARDS.records(seen[None]), tables := Table.zeros())
    expected = CARDS.split(seen)["columns"].copy()
    expected[1, 6] = expected[0, 5]
    assert (tables["columns"]["cards"][0] == expected).all()
