"""`copy=False`: the same observations as the default, in one array."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import OBS_TYPES, POKER_SLIDE
from solitaire_agents import make
from solitaire_envs import Simulator, sample_actions
from solitaire_envs.sb3 import make_vec_env

GAMES = 70  # More than one thread claims at once.
ONE_SUIT = "Spider-1Suit-v0"  # Where greedy play empties columns and completes runs.
CASES = [
    *(
        (ONE_SUIT, {"obs_type": obs_type, "obs_dtype": obs_dtype})
        for obs_type in OBS_TYPES
        for obs_dtype in ("int8", "float32")
    ),
    ("Spider-4Suit-v0", {"num_threads": 2, "max_episode_steps": 25}),
    ("Spider-2Suit-v0", {"open_cards": True}),
    (POKER_SLIDE, {}),
]
EVENTS = ["play", "wander", "illegal", "reset", "reset_some", "clone", "restore", "observe", "copy"]


def assert_same(reused, fresh):
    for one, other in zip(reused, fresh, strict=True):
        if isinstance(one, dict):
            assert one.keys() == other.keys()
            assert_same(one.values(), other.values())
        elif getattr(one, "dtype", None) == np.dtype(object):
            assert_same(one, other)
        else:
            assert np.array_equal(one, other) and type(one) is type(other)


@pytest.mark.parametrize(("env_id", "arguments"), CASES)
@settings(max_examples=6)
@given(
    mode=st.sampled_from(["NextStep", "SameStep"]),
    events=st.lists(st.sampled_from(EVENTS), min_size=6, max_size=10),
    seed=st.integers(0, 2**32),
)
def test_it_gives_what_the_default_does(env_id, arguments, mode, events, seed):
    arguments = arguments | {"autoreset_mode": mode}
    both = [gym.make_vec(env_id, GAMES, copy=each, **arguments) for each in (False, True)]
    rng, greedy = np.random.default_rng(seed), make("greedy", env_id)
    simulator = Simulator(env_id, obs_type="cards")

    def call(method, *values, **keywords):
        reused, fresh = (getattr(envs, method)(*values, **keywords) for envs in both)
        assert_same(reused, fresh)
        for array in (*reused[1:-1], reused[-1]["action_mask"]):
            array[:] = 1  # As a careless caller might.

    call("reset", seed=seed)
    states = both[1].clone_state()
    for event in ["play", *events]:
        if event in ("reset", "reset_some"):
            chosen = rng.random(GAMES) < (1 if event == "reset" else 0.5)
            call("reset", options={"reset_mask": chosen})
        elif event == "clone":
            states = both[0].clone_state()
        elif event == "restore":
            for envs in both:
                envs.restore_state(states)
        elif event == "observe":
            call("observe")
        elif event == "copy":
            both[0] = pickle.loads(pickle.dumps(copy.deepcopy(both[0])))
        for _ in range({"play": 70, "wander": 15}.get(event, 2)):
            masks = both[1].action_masks()
            if event == "play":
                actions = greedy.act(simulator.observe(both[1].clone_state()), masks)
            else:
                actions = sample_actions(masks | (event == "illegal"), rng)
            call("step", actions)


@pytest.mark.parametrize("obs_dtype", ["int8", "float32"])
def test_only_the_observations_are_reused_and_they_are_read_only(obs_dtype):
    envs = gym.make_vec(ONE_SUIT, 3, copy=False, obs_dtype=obs_dtype)
    first, _ = envs.reset(seed=0)
    one, other = (envs.step([210] * 3) for _ in range(2))
    assert one[0] is other[0] is first
    assert not any(
        map(np.shares_memory, [*one[1:4], *one[4].values()], [*other[1:4], *other[4].values()])
    )
    with pytest.raises(ValueError, match="read-only"):
        first[0, 0] = 5


def test_by_default_every_step_has_arrays_of_its_own():
    envs = gym.make_vec(ONE_SUIT, 3)
    first, _ = envs.reset(seed=0)
    kept = first.copy()
    assert (envs.step([210] * 3)[0] != kept).any() and (first == kept).all()


def test_it_is_refused_where_it_has_no_meaning_or_would_corrupt_rollouts():
    with pytest.raises(ValueError, match="copy"):
        gym.make_vec(ONE_SUIT, 2, copy="no")
    for make_env in (gym.make, Simulator, lambda *id, **copy: make_vec_env(*id, 2, **copy)):
        with pytest.raises(ValueError, match="copy"):
            make_env(ONE_SUIT, copy=False)
