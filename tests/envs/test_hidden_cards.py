"""Nothing that a player is given depends on a card they have not seen."""

import random
from collections import Counter
from itertools import permutations

import gymnasium as gym
import pytest
from scipy import stats

from harness import OBS_TYPES, POKER_SLIDE, SPIDER_IDS, players, stacked
from harness.chance import assert_uniform_by_place
from harness.match import Match, reference_game
from harness.wandering import same, wander
from reference.observations import code
from reference.spider import DEAL
from solitaire_envs import ENV_IDS, deck

ARGUMENTS = [
    *((env_id, {"reward": "shaped"}) for env_id in SPIDER_IDS),
    ("Spider-2Suit-v0", {"no_repeats": True}),
    (POKER_SLIDE, {}),
]


def partway(env_id, cards, steps, **arguments):
    """Some actions, and the places in the deck whose cards are still unseen after them."""
    game, rng, actions = reference_game(env_id, cards, **arguments), random.Random(0), []
    player = players.at_random if env_id == POKER_SLIDE else players.greedy_spider
    while len(actions) < steps and (plays := game.plays()):
        actions.append(player(game, plays, rng))
        game.play(plays[actions[-1]])
    if env_id == POKER_SLIDE:
        return actions, list(range(53 - len(game.stock), 52))
    face_down = [c + 10 * row for c in range(10) for row in range(len(game.down[c]))]
    return actions, face_down + list(range(104 - len(game.stock), 104))


def reshuffled(cards, places):
    """The deck with the cards at these places shuffled among themselves."""
    moved = dict(zip(places, random.Random(0).sample(places, len(places)), strict=True))
    other = [cards[moved.get(place, place)] for place in range(len(cards))]
    assert other != cards
    return other


def played(env_id, cards, actions, **arguments):
    env = gym.make(env_id, **arguments).unwrapped
    results = [env.reset(seed=0, options={"deck": cards})]
    return env, results + [env.step(action) for action in actions]


@pytest.mark.parametrize("steps", [0, 7, 22])
@pytest.mark.parametrize(("env_id", "arguments"), ARGUMENTS)
def test_shuffling_the_unseen_cards_changes_nothing_that_is_shown(env_id, arguments, steps):
    cards = deck(env_id, steps)
    actions, unseen = partway(env_id, cards, steps * (len(cards) // 52), **arguments)
    for obs_type, render_mode in zip(OBS_TYPES, ["ansi", "rgb_array"], strict=True):
        viewing = arguments | {"obs_type": obs_type, "render_mode": render_mode}
        env, results = played(env_id, cards, actions, **viewing)
        other, other_results = played(env_id, reshuffled(cards, unseen), actions, **viewing)
        assert same(results, other_results)
        assert same(env.render(), other.render())

        other.resample_hidden(1)
        assert same(env.observe(), other.observe())
        assert same(env.render(), other.render())
        # One seed gives one future whatever the true order was, so a search learns nothing of it.
        env.resample_hidden(1)
        assert same(wander(env, 100), wander(other, 100))


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_resampling_changes_the_future_and_drops_the_deal_number(env_id):
    env = gym.make(env_id).unwrapped
    observation, info = env.reset(seed=0)
    state, futures = env.clone_state(), set()
    for seed in (1, 2, None, None):
        env.restore_state(state)
        env.resample_hidden(seed)
        assert same(env.observe(), (observation, info | {"deal": -1}))
        futures.add(wander(env, 20)[-1][0].tobytes())
    assert len(futures) == 4


def test_resampled_poker_slide_stocks_come_in_every_order_equally_often():
    cards = deck(POKER_SLIDE, 0)
    env, _ = played(POKER_SLIDE, cards, [80] + [0] * 21, obs_type="cards")
    state, hand, orders = env.clone_state(), env.layout.slices["hand"], Counter()
    for seed in range(2400):
        env.restore_state(state)
        env.resample_hidden(seed)
        orders[tuple(env.step(0)[0][hand].item() for _ in range(4))] += 1
    assert set(orders) == set(permutations(map(code, cards[-4:])))
    assert stats.chisquare(list(orders.values())).pvalue > 0.001


@pytest.mark.parametrize("env_id", SPIDER_IDS)
def test_resampled_spider_cards_are_as_likely_face_down_as_in_the_stock(env_id):
    script = stacked.Script(env_id)
    script.deal()
    script.build(0, ["9S", "8S"], sources=[1])
    script.build(0, ["8S", "7S"], sources=[2])
    script.show(1, "6S")
    unseen = Match(env_id, script.deck).follow(script.actions).game.unseen()
    env, _ = played(env_id, script.deck, script.actions, obs_type="cards", on_illegal="raise")
    state, draws = env.clone_state(), []
    for seed in range(2000):
        env.restore_state(state)
        env.resample_hidden(seed)
        *_, (observation, _, _, _, _) = map(env.step, [10, DEAL, DEAL, DEAL, DEAL])
        columns = [
            [c for c in row if c] for row in env.layout.split(observation)["columns"].tolist()
        ]
        draws.append([columns[1][4], *(card for column in columns for card in column[-4:])])
    assert_uniform_by_place(draws, [code(card) for card in unseen])
