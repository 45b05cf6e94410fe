"""A verified result says what it covers."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import solitaire_envs
from solitaire_agents import records
from solitaire_agents.records import DealSpan, GameRecord, Header, RecordWriter
from solitaire_agents.records.coverage import GameCounter

POKER = "PokerSlide-v0"
DECK = tuple(solitaire_envs.deck(POKER, 7))


def unplayed(start, assisted=False):
    deal, deck = (start, None) if isinstance(start, int) else (None, start)
    return GameRecord(deal, deck, [], 0, "abandoned", assisted)


@pytest.fixture
def record(tmp_path):
    def write(starts, assisted=False, name="games"):
        with RecordWriter(tmp_path / name, Header.of(POKER, "mine")) as writer:
            writer.write(*(unplayed(start, assisted) for start in starts))
        return tmp_path / name

    return write


def test_a_whole_record_is_described_without_a_warning(record, solitaire):
    path = record([2, 0, 1])
    assert solitaire("replay", path, "--verify")[1].splitlines() == [
        f"{path}: 3 games; every result follows from its actions.",
        "Covers test deals 0 to 2: 0 won.",
        "Agent: mine (seed=0, obs_type=features)",
        "Rules: env_id=PokerSlide-v0, max_episode_steps=200",
    ]
    shown = solitaire("compare", path, path)[1]
    assert "Paired on test deals 0 to 2. Every result follows from its actions." in shown
    assert "Warning" not in shown


CUT_OUT = "Deals are missing, so games may have been cut out: 3, the first being deal 2."
FLAWS = [
    ([0, 1, 4, 6], False, CUT_OUT),
    ([3, 4], False, "The test deals before 3 are missing."),
    ([0, 1], True, "Games were assisted: 2."),
    ([0, 1_000_000], False, "Games are on validation deals, not test deals: 1."),
    ([2**32, 2**32 + 1], False, "Games are on training deals, not test deals: 2."),
    ([2_000_000], False, "Games are on unreserved deals, not test deals: 1."),
    ([DECK], False, "Games are on given decks, not test deals: 1."),
]


@pytest.mark.parametrize(("starts", "assisted", "warning"), FLAWS)
def test_verify_and_compare_name_each_flaw(starts, assisted, warning, record, solitaire):
    path = record(starts, assisted)
    assert records.audit(path).warnings == [warning]
    assert records.verify(path) == len(starts)
    status, shown, _ = solitaire("replay", path, "--verify")
    assert (status, shown.splitlines()[-1]) == (0, f"Warning: {warning}")
    assert solitaire("compare", path, path)[1].splitlines()[-1] == f"Warning, A and B: {warning}"


def test_compare_says_whose_record_has_the_flaw(record, solitaire):
    whole, cut = record(range(3)), record([0, 2], name="cut")
    assert "Warning, B: Deals are missing" in solitaire("compare", whole, cut)[1]
    assert "Warning, A: Deals are missing" in solitaire("compare", cut, whole)[1]


@pytest.mark.parametrize(
    ("starts", "warning"),
    [
        ([0, 1, 1, 1], "Games repeat a deal: 2, the first being deal 1."),
        ([DECK, tuple(card.lower() for card in DECK)], "Games repeat a deck: 1."),
    ],
)
def test_a_repeated_game_is_named_and_cannot_be_compared(starts, warning, record, solitaire):
    path = record(starts)
    assert f"Warning: {warning}" in solitaire("replay", path, "--verify")[1]
    status, _, errors = solitaire("compare", path, path)
    assert (status, "repeats" in errors) == (2, True)


def test_a_record_of_no_games_verifies_nothing(record, solitaire):
    path = record([])
    assert (records.verify(path), records.audit(path).warnings) == (0, ["It has no games."])
    assert (
        solitaire("replay", path, "--verify")[1] == f"{path}: no games, so nothing is verified.\n"
    )
    status, _, errors = solitaire("compare", record([0], name="other"), path)
    assert (status, f"{path} has no games" in errors) == (2, True)


@given(st.lists(st.integers(999_990, 1_000_010), min_size=1, max_size=30))
def test_the_counts_are_those_of_a_plain_set(deals):
    counter = GameCounter(Header.of(POKER, "mine"))
    for deal in deals:
        counter.add(unplayed(deal))
    found = counter.coverage()
    sets = {
        "test": [deal for deal in deals if deal < 1_000_000],
        "validation": [deal for deal in deals if deal >= 1_000_000],
    }
    sets = {name: part for name, part in sets.items() if part}
    assert found.deals == {name: DealSpan(len(p), min(p), max(p)) for name, p in sets.items()}
    assert found.missing == sum(max(p) - min(p) + 1 - len(set(p)) for p in sets.values())
    assert found.repeated == sum(count - 1 for count in Counter(deals).values())
