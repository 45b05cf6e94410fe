"""Each mistake gets an error that names its cause, and leaves every game as it was."""

import contextlib
import copy
import tracemalloc

import gymnasium as gym
import numpy as np
import pytest

from harness import ONE_ID_A_GAME, POKER_SLIDE, stacked
from harness.wandering import same, wander, wander_batch
from solitaire_envs import ENV_IDS, deck, sample_actions

ILLEGAL_AT_FIRST = 77

every_game = pytest.mark.parametrize("env_id", ONE_ID_A_GAME)


@contextlib.contextmanager
def refused(env, cause, error=ValueError):
    """Expect the error, then that the env plays on, into later deals, as a copy made before."""
    twin = copy.deepcopy(env)
    with pytest.raises(error, match=cause):
        yield
    play = wander if isinstance(env, gym.Env) else wander_batch
    assert same(play(env, 3), play(twin, 3))
    assert same(env.reset(), twin.reset())


def started(env_id, games=None, **arguments):
    env = gym.make_vec(env_id, games, **arguments) if games else gym.make(env_id, **arguments)
    env.reset(seed=0)
    return env


def test_an_unknown_id():
    with pytest.raises(gym.error.NameNotFound, match="Spider-3Suit"):
        gym.make("solitaire_envs:Spider-3Suit-v0")
    with pytest.raises(ValueError, match=r"PokerSlide-v0.*not 'Spider'"):
        deck("Spider", 0)


@every_game
@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("obs_type", "pixels"),
        ("obs_type", ["cards"]),
        ("reward", "Points"),
        ("reward", None),
        ("no_repeats", "False"),
        ("deal_on_empty", 1),
        ("deals", "all"),
        ("deals", 5),
        ("deals", (0, 0)),
        ("deals", (-1, 5)),
        ("deals", (0.5, 5)),
        ("deals", (2**63 - 1, 2)),
        ("on_illegal", "terminate"),
        ("illegal_reward", float("nan")),
        ("illegal_reward", "-1"),
        ("illegal_reward", 10**400),
        ("render_mode", "svg"),
        ("suits", 3),
        ("no_repeat", True),
        ("autoreset_mode", "next_step"),
        ("num_threads", 0),
    ],
    ids=lambda value: str(value)[:20],
)
@pytest.mark.filterwarnings("ignore:.*render_mode")
def test_a_bad_argument(env_id, make, name, value):
    with pytest.raises(ValueError, match=name):
        make(env_id, **{name: value})


@pytest.mark.parametrize("limit", [0, -2, 2.5, "9"])
def test_a_bad_step_limit_for_a_batch(limit):
    with pytest.raises(ValueError, match="max_episode_steps"):
        gym.make_vec(POKER_SLIDE, 2, max_episode_steps=limit)


@pytest.mark.parametrize("env_id", ENV_IDS)
@pytest.mark.parametrize("games", [0, -1, 2.5, 2**20 + 1, 2**70])
def test_a_batch_past_the_limit_is_refused_before_anything_is_allocated(env_id, games):
    gym.make_vec(env_id, 1)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=r"number of envs.*1 to 1,048,576"):
            gym.make_vec(env_id, games)
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()


@every_game
@pytest.mark.parametrize(
    "action",
    [
        *(-1, 212, 2**63 - 1, 2**63, 2**70, np.int64(-1), np.int64(2**40), np.uint64(2**64 - 1)),
        *(1.5, 1.0, np.float32(1), float("nan"), True, "3", None, [3], np.array([3]), np.ones(2)),
    ],
    ids=repr,
)
def test_an_action_outside_the_space(env_id, action):
    env = started(env_id)
    with refused(env, f"action.* from 0 to {env.action_space.n - 1}, not"):
        env.step(action)


@every_game
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda actions: [*actions[:2], -1], "action for game 2.*not -1"),
        (lambda actions: [*actions[:2], 212], "action for game 2.*not 212"),
        (lambda actions: [*actions[:2], 2**32], "action for game 2.*not 4294967296"),
        (lambda actions: np.array([*actions[:2], 2**64 - 1], np.uint64), "action for game 2"),
        (lambda actions: [*actions[:2], 2**70], "whole numbers"),
        (lambda actions: [*actions[:2], ILLEGAL_AT_FIRST], "77 is illegal in game 2"),
        (lambda actions: [*actions[:2], 0.5], "whole numbers"),
        (lambda actions: [*actions[:2], None], "whole numbers"),
        (lambda actions: [*actions[:2], [1, 2]], "shape"),
        (lambda actions: np.ones(3, bool), "whole numbers"),
        (lambda actions: actions[:2], r"shape \(3,\), not \(2,\)"),
        (lambda actions: [actions], r"shape \(3,\), not \(1, 3\)"),
        (lambda actions: actions[0], r"shape \(3,\), not \(\)"),
    ],
)
def test_one_bad_action_stops_the_whole_batch(env_id, threads, spoil, cause):
    envs = started(env_id, 3, on_illegal="raise", num_threads=threads)
    with refused(envs, cause):
        envs.step(spoil(sample_actions(envs.action_masks(), 0).tolist()))


@every_game
@pytest.mark.parametrize(
    "convert",
    [list, lambda a: a.astype(np.uint8), lambda a: a.astype(">i8"), lambda a: np.repeat(a, 2)[::2]],
)
def test_actions_in_any_integer_form_are_not_mistakes(env_id, convert):
    envs, twin = started(env_id, 3), started(env_id, 3)
    actions = sample_actions(envs.action_masks(), 0)
    given = convert(actions)
    actions.flags.writeable = False
    assert same(envs.step(given), twin.step(actions))


@every_game
@pytest.mark.parametrize("games", [None, 3])
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"seed": -1}, "seed"),
        ({"seed": 1.5}, "seed"),
        ({"options": {"deal": -1}}, "deal must be"),
        ({"options": {"deal": 2**63}}, "deal must be"),
        ({"options": {"deal": 1.0}}, "deal must be"),
        ({"options": {"deal": "7"}}, "deal must be"),
        ({"options": {"deal": [1, 2]}}, "deal"),
        ({"options": {"deal": [1, 2, -3]}}, "deal must be"),
        ({"options": {"deals": 1}}, "unknown reset option 'deals'"),
        ({"options": {"deal": 1, "deck": []}}, "both"),
        ({"options": 7}, "options must be a dict"),
        ({"options": {"deck": 7}}, "deck must be"),
        ({"options": {"deck": []}}, "deck has 0 cards"),
        ({"options": {"deck": ["KS", "1X"]}}, "card 2: '1X' is not a card"),
        ({"options": {"reset_mask": np.ones(2, bool)}}, "reset_mask"),
        ({"options": {"reset_mask": np.ones(3, int)}}, "reset_mask"),
        ({"seed": [1, 2]}, "seed"),
        ({"seed": [1, 2, -3]}, "seed"),
    ],
)
def test_a_bad_reset(env_id, games, arguments, cause):
    env = started(env_id, games)
    with refused(env, cause):
        env.reset(**{"seed": 9} | arguments)


@pytest.mark.parametrize("env_id", ENV_IDS)
@pytest.mark.parametrize("games", [None, 3])
def test_a_deck_with_wrong_cards(env_id, games):
    env, cards = started(env_id, games), deck(env_id, 0)
    size = len(cards)
    cards.remove("KS")
    with refused(env, f"deck has {size - 1} cards, {env_id} needs {size}: one KS is missing"):
        env.reset(options={"deck": cards})
    with refused(env, "one KS is missing; one AS is extra"):
        env.reset(options={"deck": [*cards, "AS"]})


@every_game
def test_nothing_works_before_the_first_reset(env_id):
    env, envs = gym.make(env_id, render_mode="ansi").unwrapped, gym.make_vec(env_id, 2)
    for call in (
        *(env.action_masks, env.render, env.clone_state, env.resample_hidden, envs.action_masks),
        lambda: env.step(0),
        lambda: gym.make(env_id).step(0),
        lambda: envs.step([0, 0]),
        lambda: envs.reset(options={"reset_mask": np.array([True, False])}),
    ):
        with pytest.raises(gym.error.ResetNeeded, match="reset"):
            call()


@every_game
def test_a_step_after_the_end(env_id):
    env = started(env_id)
    cards, actions = stacked.winning_game(env_id)
    env.reset(options={"deck": cards})
    assert [env.step(action) for action in actions][-1][2]
    with refused(env, "has ended; reset", gym.error.ResetNeeded):
        env.step(0)


@every_game
def test_a_step_after_the_end_of_one_game_in_a_batch_without_autoreset(env_id):
    envs = started(env_id, 3, autoreset_mode="Disabled", max_episode_steps=1)
    wander_batch(envs, 1)
    envs.reset(options={"reset_mask": np.array([True, True, False])})
    twin = copy.deepcopy(envs)
    with pytest.raises(gym.error.ResetNeeded, match="game 2 has ended"):
        wander_batch(envs, 1)
    options = {"reset_mask": np.array([False, False, True])}
    assert same(*([e.reset(options=options), *wander_batch(e, 1)] for e in (envs, twin)))


@every_game
@pytest.mark.parametrize("seed", [-1, 0.5, "1"])
def test_a_bad_seed_for_resampling(env_id, seed):
    env = started(env_id)
    with refused(env, "seed"):
        env.unwrapped.resample_hidden(seed)
