import dataclasses
import json

import numpy as np
import pytest

from harness import POKER_SLIDE
from solitaire_agents import compare, compare_adjusted, evaluate, records, review
from solitaire_agents.analysis.luck import (
    adjusted_estimate,
    coefficients,
    plain_estimate,
    warnings_of,
)
from solitaire_agents.games.spider.analyst import fit
from solitaire_agents.games.spider.analyst.calibration import IDENTITY, calibrated
from solitaire_agents.games.spider.analyst.outcomes import Outcomes
from solitaire_agents.registry.analysts import make_analyst
from solitaire_envs import Simulator
from solitaire_envs.cards import FIRST_CARD
from solitaire_envs.errors import InputError
from solitaire_envs.spider.actions import DEAL

SPIDER = "Spider-2Suit-v0"
QUICK = 0.01


def after_two_steps(env_id):
    simulator = Simulator(env_id, obs_type="cards")
    states = simulator.deal([1_000_000])
    for _ in range(2):
        states, _ = simulator.step(states, [states.masks[0].argmax()])
    return simulator, states, simulator.observe(states)[0], make_analyst(env_id, {"effort": QUICK})


@pytest.mark.slow
@pytest.mark.parametrize("env_id", [SPIDER, POKER_SLIDE])
def test_a_cards_luck_has_a_mean_of_exactly_zero(env_id):
    simulator, states, before, analyst = after_two_steps(env_id)
    copies, action = simulator.unseen(states).ravel(), int(states.masks[0].argmax())
    cards = np.flatnonzero(copies)
    children, _ = simulator.step(
        states[[0] * len(cards)], [action] * len(cards), cards + FIRST_CARD
    )
    lucks = np.array([analyst.luck(before, action, seen) for seen in simulator.observe(children)])
    assert lucks @ copies[cards] == pytest.approx(0, abs=1e-9) and lucks.std() > 0.002


@pytest.mark.slow
def test_a_deals_luck_has_a_mean_of_zero_within_the_error_of_its_samples():
    simulator, states, before, _ = after_two_steps(SPIDER)
    analyst, dealt = make_analyst(SPIDER, {}), simulator.resample_hidden(states[[0] * 200], seed=0)
    seen = simulator.observe(simulator.step(dealt, [DEAL] * 200)[0])
    lucks = np.array([analyst.luck(before, DEAL, each) for each in seen])
    assert lucks.std() > 0.01 and abs(lucks.mean()) < 3 * lucks.std() * np.sqrt(1 / 64 + 1 / 200)


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("played")

    def record(agent, games=20, **keywords):
        if not (path := folder / f"{agent}{games}.jsonl").exists():
            evaluate(agent, POKER_SLIDE, games, deals="validation", out=path, **keywords)
        return path

    return record


@pytest.mark.slow
def test_a_fair_players_luck_is_zero_within_chance_and_narrows_the_interval(played):
    found = review(played("planner", 60), effort=1)
    low, high = found.luck_per_game_ci
    assert low < 0 < high and not found.warnings
    assert np.diff(found.adjusted_ci) < 0.8 * np.diff(found.result_ci) and found.coefficient > 0.5


@pytest.mark.slow
def test_a_peeking_players_luck_is_not(played):
    path = played("solver", 30, env_kwargs={"open_cards": True}, agent_kwargs={"effort": 0.05})
    found = review(path, effort=QUICK)
    assert found.luck_per_game_ci[0] > 0 and "cards were open" in found.warnings[0]
    assert (found.adjusted, found.adjusted_ci) == (found.result, found.result_ci)


@pytest.mark.slow
def test_no_luck_is_taken_out_of_a_game_with_undo(played, tmp_path):
    path = tmp_path / "assisted.jsonl"
    with records.RecordWriter(path, records.read_header(played("planner"))) as writer:
        first, *others = list(records.read_games(played("planner")))[:5]
        writer.write(dataclasses.replace(first, assisted=True), *others)
    assisted = review(path, effort=QUICK)
    assert assisted.adjusted == assisted.result and "assisted" in assisted.warnings[0]


def simulated(rng, games, skill, rate=0.5):
    """Luck by the values of a player who wins at `rate`; and wins at `skill` times that."""
    chances = rng.beta(0.3 * rate, 0.3 * (1 - rate), games)
    return (rng.random(games) < skill * chances).astype(float), chances - rate


@pytest.mark.slow
@pytest.mark.parametrize(
    ("games", "skill", "rate"),
    [(5, 1, 0.5), (30, 0.2, 0.5), (100, 0.02, 0.5), (30, 0, 0.5), (12, 1, 0.82), (30, 1, 0.98)],
)
def test_the_adjusted_result_has_no_bias_and_its_interval_is_never_wider(games, skill, rate):
    rng, held, means = np.random.default_rng(games), 0, []
    for _ in range(200):
        results, lucks = simulated(rng, games, skill, rate)
        plain, adjusted = plain_estimate(SPIDER, results), adjusted_estimate(SPIDER, results, lucks)
        assert np.diff(adjusted.interval) <= np.diff(plain.interval)
        held += adjusted.interval[0] <= skill * rate <= adjusted.interval[1]
        means.append(adjusted.mean)
    assert held >= 183
    assert abs(np.mean(means) - skill * rate) <= 3 * np.std(means) / np.sqrt(200)


def test_a_strong_player_who_has_not_yet_lost_is_not_suspected():
    lucks, header = np.random.default_rng(0).normal(0.02, 0.02, 1000), records.Header.of(SPIDER, "")
    assert warnings_of(header, [], lucks[:100]) == [] != warnings_of(header, [], lucks)


def test_a_games_coefficient_is_fitted_on_the_other_games():
    results, lucks = simulated(np.random.default_rng(0), 40, 0.6)
    others = [np.polyfit(np.delete(lucks, i), np.delete(results, i), 1)[0] for i in range(40)]
    assert coefficients(results, lucks) == pytest.approx(others)


@pytest.mark.slow
def test_compare_tests_on_the_adjusted_results_beside_the_plain_ones(played, solitaire):
    a, b = played("planner"), played("planner", 12, agent_kwargs={"effort": 0.01})
    found = compare_adjusted(a, b, effort=1)
    assert dataclasses.replace(found, adjusted=None) == compare(a, b) and found.games == 12
    assert found.adjusted.b == pytest.approx(review(b, effort=1).adjusted)
    assert np.diff(found.adjusted.difference_ci) < np.diff(found.mean_score.difference_ci)

    command = "compare", a, b, "--adjust-luck", "--effort=1"
    assert json.loads(solitaire(*command, "--json")[1])["adjusted"]["b"] == found.adjusted.b
    assert "Score less luck" in solitaire(*command)[1]
    assert "are for --adjust-luck" in solitaire("compare", a, b, "--jobs=2")[2]


def test_shipped_results_have_no_luck_to_take_out(tmp_path):
    evaluate("greedy", POKER_SLIDE, 2, out=tmp_path / "mine.jsonl")
    with pytest.raises(InputError, match="shipped results have no moves"):
        compare_adjusted(tmp_path / "mine.jsonl", "random")


def test_the_fit_finds_the_calibration_that_made_the_results():
    rng, truth, games = np.random.default_rng(0), np.tile([0.8, 1.3], (len(IDENTITY), 1)), []
    for chances in rng.uniform(0.05, 0.95, (3000, 2)):
        outcomes = Outcomes(int(rng.integers(6)), np.arange(2), np.full(2, 0.5), chances)
        games.append(([(outcomes, chances[0])], rng.random() < calibrated(truth, 0, chances[0])))
    assert fit.regression(fit.targets_of(games, IDENTITY)) == pytest.approx(truth, abs=0.3)
