import subprocess
import sys

import numpy as np
import pytest

from harness.examples import EXAMPLES, ROOT, WITHOUT_PACKAGES, run_on_terminal, scores_in
from solitaire_agents.records import read_games

# For each example: its arguments, and what must hold of the scores that it prints.
RUNS = {
    "curriculum.py": (["8000"], lambda near, further, far, whole: further > 70 > whole),
    "distil_values.py": (["--games=6", "--epochs=10"], lambda before, after: after > 1.5 * before),
    "own_agent.py": ([], lambda suit_sorter, first_legal: suit_sorter > 60 > 20 > first_legal),
    "random_loop.py": ([], lambda one, mean: 12 < mean < 17),
    "train_cleanrl.py": (["--steps=100000", "--envs=64", "--games=50"], lambda mean: mean > 4),
    "train_jax.py": (["--steps=120000", "--games=100"], lambda before, after: after > before + 3),
    "train_sb3.py": (["60000"], lambda random, trained: trained > 2 * random),
    "train_torchrl.py": (["24000"], lambda before, after: after > 1.3 * before),
    "tree_search.py": (["--games=4"], lambda mean: mean > 100),
}


def test_every_example_is_run():
    with_own_test = {"minari_dataset.py", "render.py", "train_rllib.py", "train_tianshou.py"}
    assert {file.name for file in EXAMPLES.glob("*.py")} == {*RUNS, *with_own_test, "train_trl.py"}


@pytest.mark.slow
@pytest.mark.parametrize("name", RUNS)
def test_an_example_runs_on_a_terminal_with_what_it_names(name, tmp_path):
    arguments, holds = RUNS[name]
    output = run_on_terminal(name, arguments, tmp_path)
    assert holds(*scores_in(output)), output


def test_a_package_that_an_example_does_not_name_cannot_be_imported(tmp_path):
    (example := tmp_path / "example.py").write_text("import pytest")
    command = [sys.executable, "-c", WITHOUT_PACKAGES, "pytest", example]
    assert b"No module named 'pytest'" in subprocess.run(command, capture_output=True).stderr


def test_the_tree_search_example_is_an_agent_that_plays_alike_in_any_batch(
    solitaire, tmp_path, monkeypatch
):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(sys, "path", [*sys.path])
    command = ["eval", "PokerSlide-v0", "--agent=examples.tree_search:Expectimax", "--games=2"]
    played = []
    for size in (1, 2):
        record = tmp_path / f"{size}.jsonl"
        options = "--deals=validation", "--set=guesses=2", f"--batch-size={size}", f"--out={record}"
        assert solitaire(*command, *options)[0] == 0
        played.append([game.actions for game in read_games(record)])
    assert played[0] == played[1]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*is set to None")
def test_the_minari_data_set_replays_in_the_env(tmp_path, monkeypatch):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    (mean,) = scores_in(run_on_terminal("minari_dataset.py", ["--games=2"], tmp_path))

    dataset = minari.load_dataset("solitaire/planner-v0")
    env = dataset.recover_environment()
    assert dataset.total_episodes == 2
    assert np.mean([episode.infos["score"][-1] for episode in dataset]) == mean > 150
    for episode in dataset:
        first, _ = env.reset(options={"deal": int(episode.infos["deal"][0])})
        seen = [first, *(env.step(action)[0] for action in episode.actions)]
        assert np.array_equal(seen, episode.observations)
        assert episode.infos["action_mask"][np.arange(len(episode)), episode.actions].all()
