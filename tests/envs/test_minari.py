"""Minari records episodes, and its env plays them again."""

import gymnasium as gym
import numpy as np
import pytest

from harness.wandering import wander
from solitaire_envs import ENV_IDS
from solitaire_envs.wrappers import TextEnv

minari = pytest.importorskip("minari")


@pytest.mark.slow
@pytest.mark.parametrize("env_id", ENV_IDS)
@pytest.mark.filterwarnings("ignore::UserWarning:minari")
def test_a_dataset_replays(env_id, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = gym.make(env_id, deals=(2**32, 1000), max_episode_steps=3)
    collector = minari.DataCollector(env, record_infos=True)
    for arguments in ({"seed": 2**64 - 1}, {}, {"seed": 1, "options": {"minari_autoseed": False}}):
        collector.reset(**arguments)
        wander(collector, 3)
    collector.create_dataset("solitaire/random-v0")
    collector.close()

    dataset = minari.load_dataset("solitaire/random-v0")
    env = dataset.recover_environment()
    assert dataset.total_steps == 9
    for episode, about in zip(dataset, dataset.storage.get_episode_metadata(range(3)), strict=True):
        results = [env.reset(seed=int(about["seed"])), *map(env.step, episode.actions)]
        assert np.array_equal([result[0] for result in results], episode.observations)
        for key, values in episode.infos.items():
            assert np.array_equal([result[-1][key] for result in results], values)
        assert "action_mask" in episode.infos


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env_id", "moves"),
    [
        ("PokerSlide-v0", ["r1", "k", "b3", "pass", *["l0"] * 24]),
        ("Spider-2Suit-v0", ["d", "10 1", *["d"] * 4, "resign"]),
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning:minari")
def test_a_game_in_text_is_recorded_with_its_infos(env_id, moves, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    collector = minari.DataCollector(TextEnv(gym.make(env_id)), record_infos=True)
    results = [collector.reset(seed=5), *map(collector.step, moves)]
    collector.create_dataset("solitaire/text-v0")
    collector.close()

    dataset = minari.load_dataset("solitaire/text-v0")
    (episode,) = dataset
    assert episode.terminations[-1] and list(episode.actions) == moves
    assert list(episode.observations) == [result[0] for result in results]
    stored = [moves.decode() for moves in episode.infos["legal_moves"]]
    assert stored == [", ".join(result[-1]["legal_moves"]) for result in results]
    assert sum(map(bool, episode.infos["reason"])) == 1
    assert dataset.recover_environment().reset(seed=5)[0] == results[0][0]
