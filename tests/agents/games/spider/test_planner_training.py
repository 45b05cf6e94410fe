from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from solitaire_agents.games.spider.planner import evaluators, train, tune
from solitaire_agents.games.spider.planner.actions import PLAN
from solitaire_agents.games.spider.planner.budget import Budget
from solitaire_agents.games.spider.planner.features import PIECES
from solitaire_agents.games.spider.planner.gradient import add_gradient, forward_passes
from solitaire_agents.games.spider.planner.network import FORMULA_POINTS, NETWORK, chance_of
from solitaire_agents.games.spider.planner.plan import Planner
from solitaire_agents.games.spider.planner.selfplay import play_and_study, study
from solitaire_agents.storage.tensor_files import read_tensors, write_tensors
from solitaire_envs.cards import NO_CARD
from solitaire_envs.spider import CARDS
from solitaire_envs.spider.actions import DEAL

FORMAT_1 = Path(__file__).parents[3] / "fixtures" / "planner-format-1"
# What release 0.1.0 made of validation deal 0 and of its first four deals, in formula points:
# by the formula, and with the network for an end before a deal and for one before a card.
RELEASED_VALUES = [
    (-112.92, -57.75, -58.79),
    (-120.01, -79.38, -79.25),
    (-125.49, -102.29, -104.96),
    (-131.45, -133.96, -157.14),
    (-137.57, -156.12, -200.14),
]


def env_and_planner(path):
    env = gym.make("Spider-4Suit-v0", obs_type="cards").unwrapped
    return env, Planner(evaluators.load_evaluator(path, 4), Budget(100, 200, 400, 50, 50))


def gradient(network, decision, target=0.0, contrast=0.0):
    """The gradient, and the chance of each end."""
    slope, passes = np.zeros(1, NETWORK), forward_passes()
    add_gradient(network, slope, decision, target, contrast, passes)
    return slope.view(np.float32), passes["chance"][: len(decision)]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "columns"), [("formula-4", (0, 0)), ("4-suit", (1, 2))])
def test_weights_of_format_1_give_the_values_that_they_gave(name, columns):
    env, planner = env_and_planner(FORMAT_1 / f"{name}.safetensors")
    observation, _ = env.reset(options={"deal": 1_000_000})
    for values in RELEASED_VALUES:
        planner.read(observation.view(CARDS.dtype)[0])
        planner.search_real(np.zeros(1, PLAN)[0], nodes=0)
        decision = study(planner)
        for column in columns:
            _, (chance,) = gradient(planner.evaluators["network"].copy(), decision)
            assert chance == pytest.approx(chance_of(values[column] / FORMULA_POINTS), rel=1e-3)
            decision["head"] += 1
        observation = env.step(DEAL)[0]


def test_a_file_that_is_newer_or_lacks_an_array_is_refused(tmp_path):
    tensors, notes = read_tensors(evaluators.shipped_path(4))
    write_tensors(tmp_path / "newer", tensors, {"format_version": "3"})
    write_tensors(tmp_path / "cut", tensors | {"direct": tensors["direct"][1:]}, notes)
    for name, cause in ("newer", "format '3'.*upgrade"), ("cut", "does not hold"):
        with pytest.raises(ValueError, match=cause):
            evaluators.load_evaluator(tmp_path / name, 4)


def test_the_gradient_is_that_of_the_cross_entropy_and_the_differences():
    env, planner = env_and_planner(evaluators.shipped_path(4))
    decisions, _ = play_and_study(planner, env, 2**32, sure=1)
    decision = next(each for each in decisions if each.shape[:2] == (7, 3))
    network, weights = planner.evaluators["network"].copy(), decision["weight"][:, 0]
    slope, before = gradient(network, decision, target=1.0, contrast=20.0)
    after_draws = [gradient(network, np.roll(decision, -draw, axis=1))[1] for draw in (1, 2)]
    misses = before - np.mean(after_draws, axis=0)
    errors = 20 * np.sqrt(2) * weights * (misses - np.average(misses, weights=weights))
    errors[0] += before[0] - 1

    network.view(np.float32)[:] += 0.001 * slope / (slope @ slope)
    _, after = gradient(network, decision)
    assert errors @ np.log(after / (1 - after) / before * (1 - before)) == pytest.approx(
        0.001, 0.05
    )


def test_a_game_stops_once_its_win_is_sure_enough():
    env, planner = env_and_planner(evaluators.shipped_path(4))
    whole, result = play_and_study(planner, env, 2**32, sure=1)
    begun, chance = play_and_study(planner, env, 2**32, sure=0.01)
    assert len(begun) < len(whole) and result in (0, 1) and 0.01 < chance < 1


@pytest.mark.parametrize("handicap", [0, 4])
def test_a_handicap_is_dealt_before_the_first_decision(handicap):
    env, planner = env_and_planner(evaluators.shipped_path(4))
    play_and_study(planner, env, 2**32, sure=1e-9, handicap=handicap)
    assert planner.position["deals_left"] == 5 - handicap


@pytest.mark.slow
def test_training_is_seeded_and_carries_on_after_a_stop(tmp_path, monkeypatch):
    monkeypatch.setattr(train, "GAMES_A_ROUND", 4)

    def trained(name, rounds, **options):
        train.train(tmp_path / name, rounds=rounds, **{"positions": 100} | options)
        return evaluators.load_evaluator(tmp_path / name, 4)["network"].tobytes()

    assert trained("one", 1) == trained("other", 1) == trained("one", 1) != trained("one", 2)
    assert trained("warm", 1, start=FORMAT_1 / "4-suit.safetensors") != trained("other", 1)
    with pytest.raises(ValueError, match="write to another file"):
        trained("one", 3, positions=200)
    with pytest.raises(ValueError, match="write to another file"):
        trained("one", 3, handicap=1)
    with pytest.raises(ValueError, match="handicap"):
        trained("too hard", 1, handicap=5)


def test_moving_the_formula_leaves_the_values_as_they_are():
    env, planner = env_and_planner(evaluators.shipped_path(4))
    positions, _ = tune.positions_met(planner, env, range(2**32, 2**32 + 6))
    shipped, shifts = planner.evaluators, np.random.default_rng(0).normal(size=len(tune.SPREADS))
    moved = tune.with_formula_moved(shipped, 3 * shifts)
    formulas = []
    # The features count a column's pieces only so far.
    for position in positions[(positions["columns"][:, :, len(PIECES) - 1] == NO_CARD).all(axis=1)]:
        chances = []
        for planner.evaluators in shipped, moved:
            planner.read(position)
            planner.search_real(np.zeros(1, PLAN)[0], nodes=0)
            chances.append(planner.chance)
            formulas.append(planner.search["nodes"][0]["value"])
            filled = planner.search["count"] > 1  # Each formula fills an empty column in its way.
        assert filled or chances[0] == pytest.approx(chances[1], rel=1e-3)
    assert np.abs(np.subtract(formulas[::2], formulas[1::2])).mean() > 10


def test_tuning_is_seeded_and_mends_a_bad_formula(tmp_path, monkeypatch):
    monkeypatch.setattr(tune, "GAMES", 5)
    env, planner = env_and_planner(evaluators.shipped_path(4))
    positions, _ = tune.positions_met(planner, env, range(2**32, 2**32 + 5))
    shifts = np.array([-10.0 * (name in ("link", "empty")) for name in tune.SPREADS])
    evaluators.save_evaluator(
        tune.with_formula_moved(planner.evaluators, shifts), tmp_path / "bad", ""
    )

    def tuned(steps):
        tune.tune(tmp_path / "bad", tmp_path / "out", steps=steps)
        return evaluators.load_evaluator(tmp_path / "out", 4)

    assert tuned(1).tobytes() == tuned(1).tobytes()
    bad, mended = evaluators.load_evaluator(tmp_path / "bad", 4), tuned(10)
    bad["margin"] = mended["margin"]
    before, after = (tune.log_odds_found(planner, each, positions) for each in (bad, mended))
    assert after > before + 0.02 * len(positions)
