import re
import runpy
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(monkeypatch, capsys):
    """Run an example as a script, and return the scores that it prints."""

    def run_example(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return [float(n) for n in re.findall(r"scored (\d+(?:\.\d+)?)", capsys.readouterr().out)]

    return run_example


def test_random_loop_scores_as_random_play_does(run):
    _, mean = run("random_loop.py")
    assert 12 < mean < 17


def test_own_agent_beats_the_first_legal_action(run):
    suit_sorter, first_legal = run("own_agent.py")
    assert suit_sorter > 60 > 20 > first_legal


def test_tree_search_plays_well(run):
    (score,) = run("tree_search.py", "--games=1")
    assert score > 75


def test_tree_search_does_not_peek():
    action_values = runpy.run_path(str(EXAMPLES / "tree_search.py"))["action_values"]
    values = []
    for hidden in (1, 2):
        sandbox = gym.make("PokerSlide-v0").unwrapped
        sandbox.reset(seed=0)
        sandbox.resample_hidden(hidden)
        values.append(action_values(sandbox, 2))
    assert values[0] == values[1]


@pytest.mark.filterwarnings("ignore:.*is set to None")
def test_minari_data_set_replays_in_the_env(run, tmp_path, monkeypatch):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    (mean,) = run("minari_dataset.py", "--games=2")
    assert mean > 150

    dataset = minari.load_dataset("solitaire/planner-v0")
    env = dataset.recover_environment()
    assert dataset.total_episodes == 2
    for episode in dataset:
        first, _ = env.reset(options={"deal": int(episode.infos["deal"][0])})
        seen = [first, *(env.step(action)[0] for action in episode.actions)]
        assert np.array_equal(seen, episode.observations)
        assert episode.infos["action_mask"][np.arange(len(episode)), episode.actions].all()
