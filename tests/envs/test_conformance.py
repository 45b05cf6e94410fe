"""`check_game` passes the games that we ship, and names each flaw put into a small one."""

import dataclasses

import gymnasium as gym
import numpy as np
import pytest

from harness import ONE_ID_A_GAME
from harness.flawed import FLAWS, define
from solitaire_envs import Simulator, check_game, register_game
from solitaire_envs.errors import InputError
from solitaire_envs.registry import ids

ENV_ID = "Flawed-v0"


@pytest.fixture
def register(monkeypatch):
    """Register the small game, with these parts in place of its own, for one test."""

    def with_parts(**parts):
        definition = lambda flaw=None: dataclasses.replace(define(flaw), **parts)  # noqa: E731
        monkeypatch.setattr("harness.flawed.changed", definition, raising=False)
        register_game(ENV_ID, "harness.flawed:changed", 20)

    yield with_parts
    del gym.registry[ENV_ID], ids._DEFINITIONS[ENV_ID]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env_id", "arguments"),
    [*((env_id, {}) for env_id in ONE_ID_A_GAME), ("Spider-1Suit-v0", {"no_repeats": True})],
)
def test_our_games_pass(env_id, arguments):
    check_game(env_id, games=8, steps=60, **arguments)


@pytest.mark.slow
@pytest.mark.parametrize("parts", [{}, {"reader": None}, {"reader": None, "hidden": None}])
def test_a_sound_game_passes_with_or_without_its_optional_parts(register, parts):
    register(**parts)
    check_game(ENV_ID)


def test_a_call_that_needs_a_missing_part_names_it(register, solitaire):
    register(reader=None, hidden=None)
    simulator = Simulator(ENV_ID, obs_type="cards")
    with pytest.raises(InputError, match="needs the part 'reader'"):
        simulator.from_observations(simulator.observe(simulator.deal([0])))
    with pytest.raises(InputError, match="needs the part 'hidden'"):
        gym.make(ENV_ID, open_cards=True)
    status, _, errors = solitaire("play", ENV_ID)
    assert status == 2 and "cannot be played by keyboard" in errors


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_flaw_in_play_is_named_with_its_step(register, flaw):
    register()
    with pytest.raises(AssertionError, match=rf"{ENV_ID}: .*{FLAWS[flaw]}.*after \d+ steps"):
        check_game(ENV_ID, flaw=flaw)


@pytest.mark.parametrize(
    ("parts", "rule"),
    [
        ({"state": np.dtype([("turn", np.int8)])}, "the state needs 'score'"),
        ({"pack": np.arange(13)}, "pack must be a row of card codes"),
        ({"observations": {}}, "'features', is missing"),
        ({"hidden": None}, "a reader needs the part 'hidden'"),
        ({"unseen": lambda state: [state["cards"][-2:]]}, "hidden.write must give the cards"),
    ],
)
def test_a_wrong_part_is_named(register, parts, rule):
    register(**parts)
    with pytest.raises(AssertionError, match=rule):
        check_game(ENV_ID)
