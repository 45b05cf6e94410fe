import hashlib
import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import safetensors.torch
import torch

from solitaire_agents import evaluate, make
from solitaire_agents.learning import train
from solitaire_agents.learning.agent import PolicyAgent
from solitaire_agents.learning.models import make_policy
from solitaire_agents.learning.settings import choose
from solitaire_agents.learning.weights import read_weights, shipped_path
from solitaire_envs import ENV_IDS

ROOT = Path(__file__).parents[3]
# Written by release 0.1.0. Every later release must open them as they are: never remake them.
RUNS = ROOT / "tests" / "fixtures" / "run-format-1"
SPIDER, POKER = "Spider-1Suit-v0", "PokerSlide-v0"
STORED = [(SPIDER, "spider"), (POKER, "poker-slide")]


@pytest.mark.parametrize(("env_id", "name"), STORED)
@pytest.mark.slow
def test_a_run_of_the_first_release_plays_as_it_did_and_resumes(env_id, name, tmp_path):
    then = read_weights(RUNS / name)
    now = evaluate(RUNS / name, env_id, then.settings.validation_games, deals="validation")
    # Another CPU may round a close choice the other way, and so change a game or two.
    assert now.mean_score == pytest.approx(then.curve[-1]["mean_score"], rel=0.1)
    run = shutil.copytree(RUNS / name, tmp_path / name)
    before = read_weights(run / "checkpoint.safetensors").curve
    assert train(env_id, run, resume=True, steps=before[-1]["steps"] + 1)[:-1] == before


@pytest.mark.parametrize("name", [name for _, name in STORED])
def test_stored_weights_give_the_logits_that_they_gave(name):
    probe = safetensors.torch.load_file(RUNS / f"{name}-logits.safetensors")
    weights = read_weights(RUNS / name)
    weights.give_to(policy := make_policy(weights.settings), name)
    logits, _ = policy.logits_and_values(probe["observations"], probe["masks"])
    torch.testing.assert_close(logits, probe["logits"], atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize(
    ("env_id", "least"),
    [(SPIDER, 6), ("Spider-2Suit-v0", 2.5), ("Spider-4Suit-v0", 0.2), (POKER, 190)],
)
@pytest.mark.slow
def test_shipped_weights_play_whole_games_well(env_id, least):
    envs = gym.make_vec(env_id, 48, on_illegal="raise", **(agent := make("ppo", env_id)).env_kwargs)
    observations, info = envs.reset(options={"deal": 1_000_000 + np.arange(48)})
    scores = np.full(48, np.nan)
    while np.isnan(scores).any():
        observations, _, over, cut, info = envs.step(agent.act(observations, info["action_mask"]))
        scores = np.where((over | cut) & np.isnan(scores), info["score"], scores)
    assert scores.mean() > least


def test_an_agents_digest_is_that_of_its_weights_file():
    best = RUNS / "spider" / "best.safetensors"
    for name, file in (RUNS / "spider", best), (best, best), ("ppo", shipped_path(SPIDER)):
        assert make(name, SPIDER).digest == hashlib.sha256(file.read_bytes()).hexdigest()[:16]


def test_a_run_is_as_wide_as_the_weights_that_it_starts_from(tmp_path):
    train(POKER, tmp_path, init=RUNS / "poker-slide", steps=1, validation_games=1)
    assert read_weights(tmp_path).settings.tuning["width"] == 8


def test_shipped_weights_are_small_and_say_what_made_them():
    files = [shipped_path(env_id) for env_id in sorted(ENV_IDS)]
    assert [read_weights(file).settings.env_id for file in files] == sorted(ENV_IDS)
    assert sum(file.stat().st_size for file in files) < 5_000_000


def test_where_positions_can_repeat_play_is_drawn_by_seed_and_game_alone():
    settings = choose(SPIDER, tuning={"no_repeats": False})
    policy = make_policy(settings)

    def moves(seed, deals):
        agent = PolicyAgent(policy, settings, seed)
        envs = gym.make_vec(SPIDER, len(deals), on_illegal="raise", **agent.env_kwargs)
        (observations, info), played = envs.reset(options={"deal": deals}), []
        for _ in range(20):
            played.append(agent.act(observations, info["action_mask"]))
            observations, *_, info = envs.step(played[-1])
        return [actions[-1] for actions in played]

    assert moves(0, [5]) == moves(0, [3, 4, 5]) != moves(1, [5])


@pytest.mark.parametrize(
    "settings",
    [choose(POKER), choose(SPIDER, tuning={"no_repeats": False}), choose(POKER, algo="dqn")],
    ids=["game", "drawing", "dqn"],
)
def test_an_agent_plays_on_after_arriving_with_read_only_arrays_as_ray_sends_it(settings):
    agent = PolicyAgent(make_policy(settings), settings, seed=0)
    observations, info = gym.make_vec(settings.env_id, 3, **agent.env_kwargs).reset(seed=0)
    agent.act(observations, info["action_mask"])
    buffers = []
    sent = pickle.dumps(
        (agent, observations, info["action_mask"]), 5, buffer_callback=buffers.append
    )
    arrived, *seen = pickle.loads(sent, buffers=[buffer.raw().tobytes() for buffer in buffers])
    assert not seen[0].flags.writeable
    assert arrived.act(*seen).tolist() == agent.act(observations, info["action_mask"]).tolist()


def changed(tmp_path, change):
    weights = read_weights(RUNS / "poker-slide")
    with safetensors.safe_open(RUNS / "poker-slide" / "best.safetensors", "pt") as file:
        about = json.loads(file.metadata()["solitaire"])
    change(about, weights.tensors)
    path = tmp_path / "changed.safetensors"
    safetensors.torch.save_file(weights.tensors, path, {"solitaire": json.dumps(about)})
    return path


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda about, _: about.update(format=2), "format 2.*upgrade"),
        (lambda about, _: about.update(format="1"), "must be a number"),
        (lambda about, _: about.update(curve=[]), "damaged"),
        (lambda about, _: about.update(ancestors=[3]), "damaged"),
        (lambda about, _: about.pop("settings"), "bad settings"),
        (lambda about, _: about["settings"].update(env_id=f"this:{POKER}"), "module prefix"),
        (lambda about, _: about["settings"]["tuning"].update(width=10**9), "width must be"),
        (lambda _, tensors: tensors.popitem(), "do not fit"),
        (lambda _, tensors: tensors["policy.network.gain"].fill_(torch.nan), "not finite"),
    ],
)
def test_changed_weights_are_refused_by_cause(change, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        make(changed(tmp_path, change), POKER)


@pytest.mark.parametrize(
    ("name", "cause"), [("model.zip", "pickles"), ("cut.safetensors", "damaged")]
)
def test_other_files_are_refused_by_cause(name, cause, tmp_path):
    (tmp_path / name).write_bytes((RUNS / "spider" / "best.safetensors").read_bytes()[:-9])
    with pytest.raises(ValueError, match=cause):
        make(tmp_path / name, SPIDER)


@pytest.mark.parametrize("metadata", [None, {"format": "pt"}])
@pytest.mark.parametrize(
    "tensor", [torch.ones(2), torch.ones(2, dtype=torch.bfloat16), torch.tensor([-torch.inf])]
)
def test_another_programs_safetensors_file_is_not_called_damaged(tensor, metadata, tmp_path):
    safetensors.torch.save_file({"weight": tensor}, path := tmp_path / "w.safetensors", metadata)
    with pytest.raises(ValueError, match="is a safetensors file, but not from solitaire train"):
        make(path, SPIDER)


def test_weights_refuse_another_game_and_unknown_keywords():
    with pytest.raises(ValueError, match=f"trained on {SPIDER}, not on {POKER}"):
        make(RUNS / "spider", POKER)
    with pytest.raises(ValueError, match="effort"):
        make(RUNS / "spider", SPIDER, effort=2)


@pytest.mark.slow
def test_without_the_extra_the_command_says_how_to_install_it():
    script = f"""
import sys
sys.modules["torch"] = None
from solitaire_agents.cli import main
print(main(["train", "{POKER}"]), main(["eval", "{POKER}", "--agent=ppo"]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr.count("'train' extra")) == ("2 2\n", 2)


@pytest.mark.slow
@pytest.mark.parametrize("env_id", ["Spider-2Suit-v0", "PokerSlide-v0"])
def test_the_batch_size_changes_no_move_of_ppo(env_id, tmp_path):
    for size in (1, 7, 12):
        evaluate("ppo", env_id, 12, deals="validation", batch_size=size, out=tmp_path / str(size))
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1
