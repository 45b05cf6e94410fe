import runpy

import numpy as np
import pytest
from safetensors.numpy import save_file

from solitaire_agents.games.poker_slide.planner.training import learning, train
from solitaire_agents.games.poker_slide.planner.value import features, shapes
from solitaire_agents.games.poker_slide.planner.value import weights as storage
from solitaire_agents.games.poker_slide.planner.value.workspace import Workspace
from solitaire_envs.checks.arguments import DEAL_SETS


@pytest.mark.slow
def test_a_few_thousand_games_teach_it_to_win():
    weights = learning.first_weights(0)
    scores = learning.learn(weights, np.zeros_like(weights), train.FIRST_DEAL, 3000)
    assert scores[-300:].mean() > max(300, scores[:30].mean() + 30)


@pytest.mark.slow
def test_the_shipped_tables_score_more_with_their_network():
    def score(weights):
        # So many visits leave the learning rates at nothing.
        return learning.learn(weights, np.full_like(weights, 1e30), 1_000_000, 1000).mean()

    weights, without = (storage.read_tables(storage.SHIPPED) for _ in range(2))
    without[features.LINE_INPUTS_AT :] = 0
    assert score(weights) > max(380, score(without) + 10)


@pytest.mark.parametrize("error", [-2.0, 3.0])
def test_an_update_moves_the_active_units_towards_the_target(error):
    weights, workspace = learning.first_weights(0), Workspace.zeros().view(np.recarray)[0]
    workspace.inputs[:] = [features.line_input(0, roles) for roles in range(len(workspace.inputs))]
    workspace.chosen_count = 5
    embeddings = features.split(weights)["line_inputs"][0, : len(workspace.inputs)]
    workspace.units[:] = before = embeddings.sum(axis=0)
    learning.update_network(weights, np.zeros_like(weights), workspace, error)
    change = embeddings.sum(axis=0) - before
    wanted = np.sign(error) * np.repeat([1, -1], 16) * (before > 0)
    assert np.sign(change).tolist() == wanted.tolist()


def test_a_resumed_run_equals_an_unbroken_one_and_the_seed_matters(tmp_path):
    train.train(tmp_path / "resumed", 25, seed=1)
    resumed, unbroken, other = (
        storage.read_tables(train.train(tmp_path / name, 60, seed))
        for name, seed in [("resumed", 1), ("unbroken", 1), ("other", 2)]
    )
    assert np.array_equal(resumed, unbroken)
    assert not np.array_equal(resumed, other)


@pytest.mark.parametrize("seed", [0, 2**31 - 2])
def test_only_training_deals_are_played_and_none_twice(seed, tmp_path, monkeypatch):
    deals = []

    def learn(weights, visits, first_deal, games):
        deals.extend(range(first_deal, first_deal + games))
        return np.zeros(games)

    monkeypatch.setattr(train, "learn", learn)
    monkeypatch.setattr(train, "GAMES_PER_CHECKPOINT", 4)
    train.train(tmp_path, 10, seed)
    first, count = DEAL_SETS["train"]
    assert len(set(deals)) == len(deals) == 10
    assert first <= min(deals) and max(deals) < first + count


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--games", "9", "--seed", "1"], "is of seed 0, not 1"),
        (["--games", "2"], "has played 5 games"),
        (["--games", "0"], "games must be"),
        (["--seed", "-1"], "seed must be"),
    ],
)
def test_the_command_refuses_another_run_and_keeps_this_one(
    arguments, message, tmp_path, capsys, monkeypatch
):
    train.train(tmp_path, 5)
    monkeypatch.setattr("sys.argv", ["train", str(tmp_path), *arguments])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(SystemExit) as stopped:
        runpy.run_module(train.__package__)
    assert stopped.value.code == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_shipped_tables_are_small_and_of_the_default_run():
    _, metadata = storage.read_arrays(storage.SHIPPED, features.TABLE_SHAPES)
    assert (metadata["games"], metadata["seed"], metadata["version"]) == (
        str(train.GAMES),
        "0",
        "2",
    )
    assert storage.SHIPPED.stat().st_size < 4_500_000


@pytest.mark.parametrize(
    ("array", "metadata", "message"),
    [
        ([1.0, 2.0], {"version": "3"}, "has format '3'.*upgrade"),
        ([1.0, 2.0], {"format": "other"}, "not a file of the Poker Slide planner"),
        ([1.0], {}, "does not hold the arrays"),
        ([1.0, np.nan], {}, "not finite"),
    ],
)
def test_a_wrong_file_is_refused(array, metadata, message, tmp_path):
    metadata = {"format": storage.FORMAT, "version": "2", **metadata}
    save_file({"weights": np.array(array)}, tmp_path / "file", metadata)
    with pytest.raises(ValueError, match=message):
        storage.read_arrays(tmp_path / "file", {"weights": (2,)})


def test_a_cut_file_is_refused(tmp_path):
    (tmp_path / "file").write_bytes(storage.SHIPPED.read_bytes()[:-1])
    with pytest.raises(ValueError, match="damaged"):
        storage.read_tables(tmp_path / "file")


def shape(*cells):
    return shapes.SHAPES[shapes.shape_number(sum(1 << 5 * row + column for row, column in cells))]


def test_mirror_images_share_their_entries_and_transposed_shapes_do_not():
    cells = [(1, 0), (1, 1), (1, 3), (2, 2), (4, 0)]
    mirrored = shape(*[(4 - row, 4 - column) for row, column in cells])
    transposed = shape(*[(column, row) for row, column in cells])
    assert (shape(*cells)["home"], mirrored["home"], shape()["home"]) == (1, 3, shapes.NO_ROW)
    for entry in ("outline", "pattern"):
        assert shape(*cells)[entry] == mirrored[entry] != transposed[entry]
