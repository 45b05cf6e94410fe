"""Whole games against the reference, under every argument, through every rare event."""

import random
from collections import Counter

import pytest

from harness import POKER_SLIDE, SPIDER_IDS, players, stacked
from harness.match import Match
from reference import poker_slide, spider
from solitaire_envs import deck

SPIDER_REWARDS = ["foundations", "win", "shaped", "points"]
SPIDER_EVENTS = {
    "win",
    "dead end",
    "resignation",
    "split onto a card",
    "split to an empty column",
    "several foundations from one deal",
    "foundation turns a card up",
    "deal with fewer than ten cards",
}
POKER_SLIDE_EVENTS = {
    "win",
    "loss",
    "150 before the end",
    "score falls",
    "play from a reserve",
    "last card to a reserve",
}
greedy_spider = players.careless(players.greedy_spider, spider.ACTIONS)
greedy_poker_slide = players.careless(players.greedy_poker_slide, poker_slide.ACTIONS)


def spider_matches(env_id, rng, **arguments):
    for player in (players.at_random, greedy_spider):
        cards = deck(env_id, rng.randrange(2**63))
        yield Match(env_id, cards, **arguments).play_out(player, rng)
    for script in (stacked.spider_win, stacked.dead_end, stacked.three_foundations_from_a_deal):
        yield script(env_id).match(**arguments).play_out(players.at_random, rng)
    gaps = stacked.position(["9S 8S 7S", "", ""], env_id, **arguments)
    gaps.step(spider.SPLIT)
    gaps.step(spider.DEAL)
    yield gaps


@pytest.mark.slow
@pytest.mark.parametrize("deal_on_empty", [False, True])
@pytest.mark.parametrize("no_repeats", [False, True])
@pytest.mark.parametrize("reward", SPIDER_REWARDS)
def test_spider_agrees_with_the_reference(reward, no_repeats, deal_on_empty):
    arguments = {"reward": reward, "no_repeats": no_repeats, "deal_on_empty": deal_on_empty}
    rng = random.Random(str(arguments))
    events = Counter()
    for env_id in SPIDER_IDS:
        for match in spider_matches(env_id, rng, **arguments):
            events += match.game.events
    assert set(events) >= SPIDER_EVENTS
    assert ("deal on empty" in events) == deal_on_empty


@pytest.mark.slow
def test_greedy_play_wins_shuffled_spider_deals():
    env_id, rng = "Spider-1Suit-v0", random.Random(0)
    matches = [Match(env_id, deck(env_id, deal), reward="shaped") for deal in range(6)]
    assert any(match.play_out(players.greedy_spider, rng).game.won for match in matches)


def test_no_repeats_masks_every_move_after_256_quiet_ones():
    match = stacked.twelve_loose_cards("Spider-1Suit-v0").match(no_repeats=True)
    start = len(match.actions)
    match.play_out(players.dawdling_spider, random.Random(0))
    assert match.game.events["quiet move limit"] == 1
    assert match.game.events["resignation with stock left"] == 1
    assert match.actions[start + 256 :] == [spider.RESIGN]


@pytest.mark.slow
@pytest.mark.parametrize("reward", ["points", "win"])
def test_poker_slide_agrees_with_the_reference(reward):
    rng = random.Random(reward)

    def reserves_last(game, plays, rng):
        return poker_slide.RESERVE if len(game.stock) <= 2 else rng.randrange(20)

    def spares_the_first_rows(game, plays, rng):
        return rng.choice([action for action in sorted(plays) if action % 20 in (3, 4, 8, 9)])

    games = [
        *((deck(POKER_SLIDE, rng.randrange(2**63)), players.at_random) for _ in range(30)),
        *((deck(POKER_SLIDE, rng.randrange(2**63)), greedy_poker_slide) for _ in range(4)),
        (deck(POKER_SLIDE, 0), reserves_last),
        (stacked.starting_with(stacked.GRID_OF_150), spares_the_first_rows),
    ]
    events = Counter()
    for cards, player in games:
        events += Match(POKER_SLIDE, cards, reward=reward).play_out(player, rng).game.events
    assert set(events) == POKER_SLIDE_EVENTS
