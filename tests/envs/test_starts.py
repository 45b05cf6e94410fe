"""Where resets draw from: `set_starts`, `np_random`, test deals and a deck for each game."""

import copy
import warnings

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

from harness import ONE_ID_A_GAME, POKER_SLIDE
from harness.wandering import same, wander_batch
from solitaire_envs import Simulator, States, deck, sample_actions
from solitaire_envs.errors import InputError

NUMBERS = [2**32 + offset for offset in range(5)]
KINDS = {
    "single": lambda **arguments: gym.make(POKER_SLIDE, **arguments).unwrapped,
    "vector": lambda **arguments: gym.make_vec(POKER_SLIDE, 3, **arguments),
}
every_kind = pytest.mark.parametrize("make", KINDS.values(), ids=KINDS)


def next_deals(env, resets=4, seed=None):
    return np.array([env.reset(seed=None if n else seed)[1]["deal"] for n in range(resets)])


def test_starts_are_drawn_by_their_weights():
    envs, weights = gym.make_vec(POKER_SLIDE, 6000), np.array([0, 1, 2, 3, 0]) * 5e307
    envs.set_starts(NUMBERS, weights)
    counts = np.bincount(envs.reset(seed=0)[1]["deal"] - NUMBERS[0], minlength=5)
    assert counts[0] == counts[4] == 0
    assert stats.chisquare(counts[1:4], [1000, 2000, 3000]).pvalue > 0.001


@every_kind
def test_starts_follow_the_seed_yield_to_options_and_can_be_taken_back(make):
    env = make()
    usual = next_deals(env, seed=0)
    env.set_starts(NUMBERS)
    drawn = next_deals(env, 40, seed=0)
    assert set(drawn.flat) == set(NUMBERS)
    assert same(next_deals(copy.deepcopy(env), 40, seed=0), drawn)
    assert np.all(env.reset(options={"deal": 7})[1]["deal"] == 7)
    env.set_starts(None)
    assert same(next_deals(env, seed=0), usual)


@pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_automatic_resets_begin_in_the_middle_of_a_game_as_single_envs_do(env_id, mode):
    simulator = Simulator(env_id)
    starts = simulator.deal(range(4))
    for step in range(9):
        starts, _ = simulator.step(starts, sample_actions(starts.masks, step))
    native = gym.make_vec(env_id, 6, autoreset_mode=mode, max_episode_steps=3)
    sync = gym.make_vec(env_id, 6, "sync", {"autoreset_mode": mode}, max_episode_steps=3)
    native.set_starts(starts, [1, 2, 0, 1])
    sync.call("set_starts", starts, [1, 2, 0, 1])
    allowed = simulator.observe(starts[[0, 1, 3]])
    starts[:] = simulator.deal([9])  # The envs keep copies.
    assert same(native.reset(seed=0), sync.reset(seed=0))
    for step in range(12):
        actions = sample_actions(native.action_masks(), step)
        assert same(result := native.step(actions), sync.step(actions))
    assert (result[0][:, None] == allowed).all(axis=2).any(axis=1).all()


@every_kind
def test_bad_starts_change_nothing(make):
    env, simulator = make(), Simulator(POKER_SLIDE)
    env.set_starts(NUMBERS[:1])
    ended = simulator.deal([0])
    while not ended.over[0]:
        ended, _ = simulator.step(ended, [0])
    for starts, weights, cause in [
        ([], None, "starts is empty"),
        ([-1], None, "from 0 to"),
        ("train", None, "list or an array"),
        (NUMBERS, [1, 2], r"shape \(5,\)"),
        (NUMBERS, [0] * 5, "one of them above 0"),
        (NUMBERS, [1, 1, 1, 1, -1], "at least 0"),
        (NUMBERS, [1, 1, 1, 1, np.nan], "finite"),
        (NUMBERS, "equal", "numbers"),
        (None, [1], "weights need starts"),
        (ended, None, "start 0 is a game that has ended"),
        (Simulator("Spider-2Suit-v0").deal([0]), None, "are of Spider"),
    ]:
        with pytest.raises(InputError, match=cause):
            env.set_starts(starts, weights)
    assert (next_deals(env) == NUMBERS[0]).all()


@every_kind
def test_drawing_test_deals_by_number_warns(make):
    for deals in [(0, 200), [999_999, 2**40]]:
        with pytest.warns(UserWarning, match="draws test deals"):
            make(deals=deals)
    with pytest.warns(UserWarning, match="draws test deals"):
        make().set_starts([2**32, 17])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for deals in ["test", "train", (1_000_000, 5), (2**32, 200)]:
            make(deals=deals).set_starts(NUMBERS)


def test_states_of_test_deals_warn_and_those_of_no_deal_do_not():
    simulator = Simulator("PokerSlide-v0", obs_type="cards")
    envs, dealt = gym.make_vec("PokerSlide-v0", 2), simulator.deal([2**32, 17])
    guessed = simulator.from_observations(simulator.observe(dealt), 0)
    with pytest.warns(UserWarning, match="draws test deals"):
        envs.set_starts(States.concatenate([guessed, dealt]))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        envs.set_starts(guessed)
        envs.set_starts(States.concatenate([guessed, dealt[0]]))


@pytest.mark.parametrize(("number", "warns"), [(999_999, True), (1_000_000, False)])
def test_a_test_deal_warns_after_its_hidden_cards_have_changed(number, warns):
    simulator, envs = Simulator(POKER_SLIDE), gym.make_vec(POKER_SLIDE, 1)
    dealt = simulator.deal([number])
    resampled = simulator.resample_hidden(dealt, 0)
    chosen, _ = simulator.step(dealt, [0], turns_up=simulator.hidden_cards(dealt)[:, -1])

    def warned(starts):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            envs.set_starts(starts)
        return any("draws test deals" in str(warning.message) for warning in caught)

    assert [warned(chosen), warned(resampled)] == [warns] * 2
    envs.reset(seed=0)
    assert warned(envs.clone_state()) == warns
    envs.reset(options={"deck": deck(POKER_SLIDE, 2**32)})
    assert not warned(envs.clone_state())


@every_kind
def test_np_random_seed_replays_an_unseeded_env(make):
    env = make()
    drawn = next_deals(env)
    assert same(next_deals(make(), seed=env.np_random_seed), drawn)
    assert not same(next_deals(make()), drawn)


@every_kind
def test_an_assigned_generator_picks_the_deals_until_a_seed_is_given(make):
    def drawn_by(seed, env):
        env.np_random = np.random.default_rng(seed)
        return next_deals(env)

    used = make()
    seeded = next_deals(used, seed=0)
    assert same(drawn_by(1, used), drawn_by(1, make()))
    assert len({*drawn_by(1, used).flat, *drawn_by(2, used).flat}) == 2 * seeded.size
    assert same(next_deals(used, seed=0), seeded)


@pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
@pytest.mark.parametrize("form", [list, np.array, lambda decks: [" ".join(d) for d in decks]])
def test_each_game_of_a_batch_takes_its_own_deck(env_id, form):
    envs, decks = gym.make_vec(env_id, 3), [deck(env_id, number) for number in range(3)]
    expected, _ = envs.reset(options={"deal": range(3)})
    observations, info = envs.reset(options={"deck": form(decks)})
    assert same(observations, expected) and (info["deal"] == -1).all()
    assert (wander_batch(envs, 400)[-1][-1]["deal"] >= 2**32).any()
    with pytest.raises(InputError, match="deck has 2 values for 3 games"):
        envs.reset(options={"deck": form(decks[:2])})
    decks[1][0] = "ZZ"
    with pytest.raises(InputError, match=r"game 1: .*'ZZ' is not a card"):
        envs.reset(options={"deck": form(decks)})
