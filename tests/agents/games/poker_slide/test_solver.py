import copy
import functools
import pickle
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest

from reference import poker_slide as reference
from solitaire_agents import evaluate, make
from solitaire_agents.games.poker_slide.solver.beam import BeamSearch, earlier_copies
from solitaire_agents.solution import Solution
from solitaire_envs import deck
from solitaire_envs.cards import FACE_DOWN
from solitaire_envs.errors import InputError
from solitaire_envs.poker_slide import OPEN_CARDS

POKER = "PokerSlide-v0"
VALIDATION = 1_000_000


def position(game, actions=(), open_cards=True):
    """A validation deal after some actions: its observation, and the reference's game."""
    cards = deck(POKER, VALIDATION + game)
    env = gym.make(POKER, obs_type="cards", open_cards=open_cards, on_illegal="raise")
    observation, _ = env.reset(options={"deck": cards})
    for action in actions:
        observation, *_ = env.step(action)
    return observation, after(reference.PokerSlide(list(cards)), actions)


def after(game, actions):
    game = copy.copy(game)
    game.stock, game.reserves = list(game.stock), list(game.reserves)
    for action in actions:
        game.play(game.plays()[action])
    return game


def best_score(game):
    if game.ended:
        return game.score
    return max(best_score(after(game, [action])) for action in game.plays())


@pytest.mark.parametrize("effort", [0.001, 0.05])
@pytest.mark.parametrize("opening", [[], [80, 80, 3, 80, 40, 17]])
def test_the_line_is_legal_and_ends_the_game(effort, opening):
    observation, game = position(len(opening), opening)
    solution = make("solver", POKER, effort=effort).solve(observation)
    assert after(game, solution.actions).ended
    assert after(game, solution.actions).score > 200
    assert not solution.exhaustive


@pytest.mark.parametrize(
    ("turns_left", "opening"), [(1, [80, 80, 80, 20, 40]), (1, [80]), (2, [80, 20]), (2, [])]
)
def test_an_exhaustive_line_has_the_best_score(turns_left, opening, monkeypatch):
    hand = functools.cache(reference.hand)
    monkeypatch.setattr(reference, "hand", lambda cards: hand(tuple(cards)))
    pushes = random.Random(turns_left).choices(range(20), k=27 - turns_left - opening.count(80))
    observation, game = position(len(opening), opening + pushes)
    solution = make("solver", POKER).solve(observation)
    assert solution.exhaustive
    assert after(game, solution.actions).score == best_score(game)
    assert not make("solver", POKER, effort=0.001).solve(observation).exhaustive


@pytest.mark.slow
def test_a_known_stock_is_worth_many_points():
    fair = evaluate("planner", POKER, 20, deals="validation", agent_kwargs={"objective": "points"})
    solver = make("solver", POKER, effort=0.1)
    solved = evaluate(solver, POKER, 20, deals="validation", env_kwargs={"open_cards": True})
    assert solved.mean_score > fair.mean_score + 30


def test_a_line_that_does_not_replay_is_never_returned(monkeypatch):
    observation, _ = position(0)
    for line in ([0] * 27, [0] * 26, [20] + [0] * 27):
        monkeypatch.setattr(BeamSearch, "best_line", lambda *_, line=line: (np.array(line), 500))
        with pytest.raises(RuntimeError, match="does not score 500"):
            make("solver", POKER).solve(observation)


def test_an_ended_game_has_an_empty_line():
    assert make("solver", POKER).solve(position(0, [0] * 27)[0]) == Solution([], exhaustive=True)


def test_threads_and_a_pickled_copy_find_the_same_lines():
    solver = make("solver", POKER, effort=0.03)
    observations = [position(game)[0] for game in range(4)]
    alone = list(map(solver.solve, observations))
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(solver.solve, observations)) == alone
    observations[0].flags.writeable = False
    assert pickle.loads(pickle.dumps(solver)).solve(observations[0]) == alone[0]


def test_memory_stays_within_the_stated_bound():
    observation, _ = position(0, [80, 80, 80])
    make("solver", POKER, effort=0.001).solve(observation)
    tracemalloc.start()
    try:
        make("solver", POKER).solve(observation)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 3_000_000


def test_earlier_copies_are_counted():
    assert earlier_copies(np.array([7, 2, 7, 7, 2, 5], np.uint64)).tolist() == [0, 0, 1, 2, 1, 0]


def test_a_position_with_unknown_cards_is_refused():
    with pytest.raises(InputError, match="shape"):
        make("solver", POKER).solve(position(0, open_cards=False)[0])
    observation, _ = position(0)
    observation[OPEN_CARDS.slices["hidden"]][-1] = FACE_DOWN
    with pytest.raises(InputError, match="must know every card"):
        make("solver", POKER).solve(observation)


@pytest.mark.parametrize(("name", "value"), [("effort", 0), ("effort", 101), ("width", 3)])
def test_a_bad_keyword_is_named(name, value):
    with pytest.raises(InputError, match=name):
        make("solver", POKER, **{name: value})
