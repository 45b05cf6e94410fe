import subprocess
import sys

import numpy as np
import pytest
import torch
from scipy.special import expit, logit

from solitaire_agents import make
from solitaire_agents.games.spider.planner.config import Config
from solitaire_agents.games.spider.planner.plan import Plan
from solitaire_agents.games.spider.planner.planner import Planner
from solitaire_agents.games.spider.planner.training import loss, train, tuning
from solitaire_agents.games.spider.planner.training.inputs import Inputs
from solitaire_agents.games.spider.planner.training.model import ValueNetwork
from solitaire_agents.games.spider.planner.training.selfplay import (
    Played,
    SelfPlay,
    decision_of,
    play_for_samples,
)
from solitaire_agents.games.spider.planner.tree import BEFORE_DEAL
from solitaire_agents.games.spider.planner.value.features import BLOCKS, PIECES
from solitaire_agents.games.spider.planner.value.weights import (
    load_weights,
    save_weights,
    weights_path,
)
from solitaire_agents.storage.tensor_files import read_tensors, write_tensors
from solitaire_envs.cards import NO_CARD
from solitaire_envs.env import SolitaireEnv

DEAL = 2**32
SMALL = Config(100, 200, 50, 50, 400, 1, 1)


def shipped():
    return load_weights(weights_path(4))


def planner_and_env(weights=None, suits=4):
    planner = Planner(suits, shipped() if weights is None else weights, SMALL)
    return planner, SolitaireEnv(f"Spider-{suits}Suit-v0", obs_type="cards")


def played(deal=DEAL, decided=0):
    planner, env = planner_and_env()
    return play_for_samples(planner, SelfPlay(planner, env, deal), 1, decided, False)


def random_model():
    torch.manual_seed(0)
    model = ValueNetwork()
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.03)
    return model


@pytest.mark.parametrize("suits", [1, 4])
def test_torch_and_the_compiled_network_give_the_same_values(suits, tmp_path):
    model, weights = random_model(), tuning.untuned_weights()
    weights["network"] = model.export()
    save_weights(weights, tmp_path / "weights")
    checked, env = planner_and_env(load_weights(tmp_path / "weights"), suits)
    player, _ = planner_and_env(tuning.untuned_weights(), suits)
    compiled, samples = [], []
    for deal in range(DEAL, DEAL + 3):
        for seen in (game := SelfPlay(player, env, deal)):
            player.make_plan(game.plans, player.config)
            checked.read(seen)
            checked.search_real(Plan.zeros()[0], 50)
            if 0 < checked.chance < 1:
                depth = checked.search["nodes"][checked.search["chosen"]]["depth"]
                compiled.append(logit(checked.chance) + 0.001 * depth)
                samples.append(decision_of(checked, 50)[0, 0])
    samples = np.array(samples)
    assert len(set(samples["head"])) >= 10 and np.std(compiled) > 0.5
    for each in model, ValueNetwork.of(weights["network"]):
        values = each(Inputs.of(samples, suits)).detach().numpy()
        assert values == pytest.approx(compiled, abs=1e-4)


def test_play_never_imports_torch():
    code = (
        "import sys, solitaire_agents as agents\n"
        "for env_id in 'Spider-4Suit-v0', 'PokerSlide-v0': agents.make('planner', env_id)\n"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_feature_that_is_newer_than_a_file_starts_at_zero(tmp_path):
    tensors, metadata = read_tensors(weights_path(4))
    del tensors["embeddings.pieces"], tensors["linear.pieces"]
    write_tensors(tmp_path / "older", tensors, metadata)
    changed = load_weights(tmp_path / "older")["network"]["embeddings"]
    differing = np.flatnonzero((changed != shipped()["network"]["embeddings"]).any(axis=1))
    assert differing.tolist() == BLOCKS["pieces"].tolist()
    assert not changed[differing].any()


def test_a_file_that_is_newer_or_does_not_fit_is_refused(tmp_path):
    tensors, metadata = read_tensors(weights_path(4))
    write_tensors(tmp_path / "newer", tensors, {"format_version": "9"})
    write_tensors(tmp_path / "cut", tensors | {"linear.run": tensors["linear.run"][1:]}, metadata)
    write_tensors(tmp_path / "empty", {}, metadata)
    for name, cause in ("newer", "format '9'"), ("cut", "does not hold"), ("empty", "not hold"):
        with pytest.raises(ValueError, match=cause):
            make("planner", "Spider-4Suit-v0", weights=str(tmp_path / name))


def test_returns_mix_the_result_with_later_chances():
    chances, none = np.array([0.1, 0.2, 0.6]), np.zeros(3)
    assert loss.lambda_returns(chances, none, 1.0, 0.5) == pytest.approx([0.5, 0.8, 1])
    assert loss.lambda_returns(chances, none, 1.0, 1) == pytest.approx([1, 1, 1])


def test_returns_are_the_chances_where_luck_explains_every_change():
    chances, lucks = np.array([0.1, 0.2, 0.6]), np.array([0.1, 0.4, 0.4])
    for trace_decay in 0, 0.5, 1:
        assert loss.lambda_returns(chances, lucks, 1.0, trace_decay) == pytest.approx(chances)


@pytest.mark.slow
def test_luck_is_zero_on_average_and_explains_much_of_the_results():
    planner, env = planner_and_env()
    planner.config, deals = train.CONFIG, range(DEAL, DEAL + 40)
    games = [
        play_for_samples(planner, SelfPlay(planner, env, deal), 0.3, 0, True) for deal in deals
    ]
    results, lucks = np.array([(game.result, sum(game.lucks)) for game in games]).T
    assert abs(lucks.mean()) < 3 * lucks.std() / np.sqrt(len(games))
    assert np.var(results - lucks) < 0.7 * np.var(results)


def test_the_loss_pulls_the_chosen_leaf_to_the_result_and_siblings_to_their_differences():
    decision = next(each for each in played().decisions if each.shape == (7, 3))
    model, outputs = random_model(), []
    model.register_forward_hook(lambda *call: outputs.append(call[-1]))
    total = loss.loss_of(model, loss.Game.of(Played([decision], [0], result=1.0)), suits=4)
    (gradient,) = torch.autograd.grad(total, outputs[0])

    before, after = (expit(each.detach().numpy()) for each in outputs)
    misses, weights = before - after.reshape(7, 2).mean(axis=1), decision["weight"][:, 0]
    misses -= np.average(misses, weights=weights)
    errors = loss.CONTRAST_WEIGHT * np.sqrt(2) * weights * misses
    errors[0] += before[0] - 1
    assert gradient.numpy() == pytest.approx(errors, abs=1e-5)


def test_samples_are_of_the_real_position_at_any_effort():
    planner, env = planner_and_env()
    game = play_for_samples(planner, SelfPlay(planner, env, DEAL), 3, 0, False)
    deals_left, kinds = np.divmod([decision["head"][0, 0] for decision in game.decisions], 2)
    deals = (kinds == BEFORE_DEAL) & (deals_left > 0)
    assert (-np.diff(deals_left)).tolist() == deals[:-1].tolist() and deals.sum() == 5


def test_a_game_stops_once_its_outcome_is_sure_enough():
    whole, begun = played(), played(decided=0.2)
    assert len(begun.decisions) < len(whole.decisions) and whole.result in (0, 1)
    assert 0.3 < abs(begun.result - 0.5) < 0.5


@pytest.mark.parametrize("handicap", [0, 4])
def test_a_handicap_is_dealt_before_the_first_decision(handicap):
    planner, env = planner_and_env()
    assert next(iter(SelfPlay(planner, env, DEAL, handicap)))["deals_left"] == 5 - handicap


@pytest.mark.slow
def test_one_command_makes_every_file_and_carries_on_after_a_stop(tmp_path, monkeypatch):
    for name in "FIRST_STAGES", "REFINING_STAGES":
        stages = [stage._replace(rounds=2, effort=0.05) for stage in getattr(train, name)]
        monkeypatch.setattr(train, name, stages)

    def trained(name, **options):
        train.train(tmp_path / name, **{"scale": 0.004} | options)
        return {path.name: path.read_bytes() for path in (tmp_path / name).glob("*.safetensors")}

    whole, begun = trained("whole"), trained("stopped", suits=4)
    assert list(begun) == ["4-suit.safetensors"] and len(set(whole.values())) == 3
    assert trained("stopped") == whole
    assert trained("other", suits=4, seed=1) != begun
    with pytest.raises(ValueError, match="write to another folder"):
        trained("whole", seed=1)
    own = make("planner", "Spider-2Suit-v0", weights=str(weights_path(2, tmp_path / "whole")))
    assert own.digest != make("planner", "Spider-2Suit-v0").digest

    assert list(trained("refined", suits=2, start=weights_path(2))) == ["2-suit.safetensors"]
    before, after = (load_weights(weights_path(2, *at)) for at in ([], [tmp_path / "refined"]))
    assert 0 < abs(after["network"]["embeddings"] - before["network"]["embeddings"]).max() < 0.02
    for options, cause in (
        ({"suits": 2, "start": weights_path(2, tmp_path / "whole")}, "is of other settings"),
        ({"suits": 2, "start": weights_path(2, tmp_path / "refined")}, "would replace"),
        ({"start": weights_path(2)}, "start needs suits"),
    ):
        with pytest.raises(ValueError, match=cause):
            trained("refined", **options)


def test_steps_fit_the_network_to_the_games():
    games = [loss.Game.of(played(DEAL + won)._replace(result=won)) for won in (0, 1)]
    torch.manual_seed(0)
    learner = train.Learner(ValueNetwork(), rate=2e-3)
    for _ in range(30):
        learner.step(games, suits=4, warming_up=True)
    lost, won = (learner.average(Inputs.of(game.leaves, 4)).sigmoid().mean() for game in games)
    assert lost < 0.25 and won > 0.75


def test_moving_the_heuristic_leaves_the_networks_values_as_they_are():
    planner, env = planner_and_env()
    positions, _ = tuning.positions_met(planner, env, range(DEAL, DEAL + 6))
    shifts = np.random.default_rng(0).normal(size=len(tuning.HEURISTIC))
    # The features count pieces only so far, and each heuristic fills empty columns in its own way.
    heights = (positions["columns"] != NO_CARD).sum(axis=-1)[:, 0]
    positions = positions[((heights > 0) & (heights < len(PIECES))).all(axis=1)]
    found = np.empty((2, 2, len(positions)))
    for side, weights in enumerate([shipped(), tuning.with_heuristic_moved(shipped(), 3 * shifts)]):
        planner.use(weights)
        for index, seen in enumerate(positions):
            planner.read(seen)
            planner.search_real(Plan.zeros()[0], nodes=0)
            found[:, side, index] = planner.chance, planner.search["nodes"][0]["value"]
    chances, values = found
    assert len(positions) > 50
    assert chances[0] == pytest.approx(chances[1], rel=1e-3)
    assert np.abs(values[0] - values[1]).mean() > 10


@pytest.mark.slow
def test_tuning_mends_a_bad_heuristic(monkeypatch):
    monkeypatch.setattr(tuning, "NODES", 300)  # A larger search makes up for much.
    planner, env = planner_and_env()
    deals = range(DEAL, DEAL + 5)
    positions, _ = tuning.positions_met(planner, env, deals)
    shifts = np.array([-6.0 * (name in ("link", "empty", "trust")) for name in tuning.HEURISTIC])
    bad = tuning.with_heuristic_moved(shipped(), shifts)
    mended = tuning.tuned(bad, 4, env, deals, steps=80)
    good, before, after = (
        tuning.log_odds_found(planner, each, positions) for each in (shipped(), bad, mended)
    )
    assert after - before > (good - before) / 3 > 0
