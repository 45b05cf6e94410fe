"""A user's deals, callback, policy class and training loop."""

import json
import shutil
import sys
from pathlib import Path

import gymnasium as gym
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.dqn.policies import DQNPolicy

from solitaire_agents import evaluate, make, records
from solitaire_agents.learning import (
    PokerSlidePolicy,
    PokerSlideRawNetwork,
    PokerSlideRawPolicy,
    RawPolicy,
    SpiderRawNetwork,
    load_weights,
    save_weights,
    train,
)
from solitaire_agents.learning.weights import read_weights
from solitaire_envs.errors import InputError
from solitaire_envs.sb3 import make_vec_env

pytestmark = pytest.mark.slow

SPIDER, POKER, FIRST = "Spider-1Suit-v0", "PokerSlide-v0", 2**32
TINY = {"steps": 128, "checkpoint_every": 128, "validation_games": 2}
TUNING = {"n_envs": 4, "n_steps": 16}
OPTIONS = ["--steps=128", "--validation-games=2", "--set=n_envs=4", "--set=n_steps=32"]
MINE = """
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.callbacks import BaseCallback

class Mine(MaskableActorCriticPolicy):
    pass

class Other(Mine):
    pass

class Loud(BaseCallback):
    def _on_step(self):
        print("called")
        return True
"""


class Network(torch.nn.Module):
    """It ignores the masks, drops out, keeps statistics and makes tensors in single precision."""

    def __init__(self, hidden=8, sign=1):
        super().__init__()
        size = gym.make(POKER, obs_type="cards").observation_space.shape[0]
        self.weight, self.sign = torch.nn.Parameter(torch.randn(hidden, size).T), sign
        self.layers = torch.nn.Sequential(
            torch.nn.BatchNorm1d(hidden), torch.nn.Dropout(), torch.nn.Linear(hidden, 82)
        )

    def forward(self, observations, masks):
        outputs = self.sign * self.layers(observations.float() @ self.weight / 100)
        return outputs[:, :81], outputs[:, 81]


class Watcher(BaseCallback):
    def __init__(self):
        super().__init__()
        self.deals, self.illegal = set(), 0

    def _on_step(self):
        self.deals |= {info["deal"] for info in self.locals["infos"]}
        self.illegal += sum(info["illegal"] for info in self.locals["infos"])
        return True


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr("solitaire_agents.learning.runs.curve_picture", lambda _: b"")
    Path("my_parts.py").write_text(MINE)
    yield
    sys.modules.pop("my_parts", None)


def validation_score(agent, **keywords):
    return evaluate(agent, POKER, 2, deals="validation", agent_kwargs=keywords).mean_score


def test_a_run_keeps_to_its_deals_when_it_resumes_too():
    first, later = Watcher(), Watcher()
    train(POKER, "run", deals=(FIRST + 5, 2), callback=first, tuning=TUNING, **TINY)
    train(POKER, "run", resume=True, steps=256, callback=[later])
    assert first.deals == later.deals == {FIRST + 5, FIRST + 6}
    with pytest.raises(InputError, match="the run has deals="):
        train(POKER, "run", resume=True, deals=2)


def test_imitation_keeps_to_them_too(monkeypatch):
    teacher, openings = make("greedy", POKER), set()
    act = teacher.act

    def watch(observations, masks, first):
        openings.update(row.tobytes() for row in observations[first])
        return act(observations, masks, first)

    teacher.act = watch
    monkeypatch.setattr("solitaire_agents.learning.imitation.make_teacher", lambda _: teacher)
    train(POKER, "run", deals=2, imitate=12, tuning=TUNING, **TINY)
    dealt, _ = gym.make_vec(POKER, 2, obs_type="cards").reset(options={"deal": [FIRST, FIRST + 1]})
    assert openings == {row.tobytes() for row in dealt}


def test_a_callback_can_stop_a_run_which_keeps_its_weights():
    def stop(variables, _):
        return variables["self"].num_timesteps < 100

    curve = train(POKER, "run", callback=stop, tuning=TUNING, **TINY | {"steps": 10_000})
    assert [row["steps"] for row in curve] == [100]
    assert validation_score("run") == curve[0]["mean_score"]


@pytest.mark.parametrize(
    ("base", "algo"),
    [
        (Network, "maskable-ppo"),
        (PokerSlidePolicy, "maskable-ppo"),
        (PokerSlideRawPolicy, "q-lambda"),
        (ActorCriticPolicy, "ppo"),
        (DQNPolicy, "dqn"),
    ],
)
def test_a_class_of_each_kind_trains_resumes_plays_and_searches(base, algo):
    own, watcher = type("Own", (base,), {}), Watcher()
    tuning = {"n_envs": 4} if algo == "dqn" else TUNING
    train(POKER, "run", policy=own, callback=watcher, tuning=tuning, **TINY)
    assert (watcher.illegal > 0) == (algo in ("ppo", "dqn"))
    assert read_weights(Path("run")).settings.algo == algo
    curve = train(POKER, "run", resume=True, steps=192)
    best = max(row["mean_score"] for row in curve)
    shutil.copytree("run", "copy")
    assert len(curve) == 2 and validation_score("run") == best
    assert validation_score("copy", policy=own) == best
    searcher = make("search", POKER, weights="copy", policy=own, effort=0.05, rollout=1)
    observations, info = gym.make_vec(POKER, 1, **searcher.env_kwargs).reset(seed=0)
    assert info["action_mask"][0, searcher.act(observations, info["action_mask"])]


def test_a_run_never_imports_its_class_and_says_how_to_name_it(solitaire):
    own = (
        "--policy=my_parts:Mine",
        "--callback=my_parts:Loud",
        '--set=policy_kwargs={"net_arch":[4]}',
    )
    status, output, _ = solitaire("train", POKER, "--out=first", "--deals=1,000", *own, *OPTIONS)
    assert status == 0 and "called" in output and "--set policy=my_parts:Mine" in output
    assert json.loads(Path("first/run.json").read_text())["settings"]["deals"] == [FIRST, 1000]
    shutil.move("first", "run")  # As if it came from someone else.
    del sys.modules["my_parts"]

    evaluation = "eval", POKER, "--games=2", "--deals=validation"
    for command, advice in [
        ([*evaluation, "--agent=run"], "--set policy=my_parts:Mine"),
        ([*evaluation, "--agent=search", "--set=weights=run"], "--set policy=my_parts:Mine"),
        (["train", POKER, "--out=run", "--resume"], "--policy my_parts:Mine"),
        (["train", POKER, "--out=heir", "--init=run"], "do not fit here"),
    ]:
        status, _, errors = solitaire(*command)
        assert (status, advice in errors, "my_parts" in sys.modules) == (2, True, False), errors

    assert (
        "not 'my_parts:Other'"
        in solitaire(*evaluation, "--agent=run", "--set=policy=my_parts:Other")[2]
    )
    assert solitaire("train", POKER, "--out=run", "--resume", "--steps=256", own[0])[0] == 0
    assert (
        solitaire(*evaluation, "--agent=run", "--set=policy=my_parts:Mine", "--out=games")[0] == 0
    )


def test_games_that_a_users_class_played_are_played_again_when_their_record_resumes():
    class Own(Network):
        pass

    save_weights(Own(), "weights", POKER)
    search = {"weights": "weights", "effort": 0.02, "rollout": 0}
    for agent, keywords in ("./weights", {}), ("search", search):
        evaluate(agent, POKER, 1, deals="validation", agent_kwargs=keywords, out=f"{agent}.jsonl")
        assert records.find_game(f"{agent}.jsonl").fingerprint is None
    Own.forward = lambda *given: tuple(-part for part in Network.forward(*given))
    with pytest.raises(InputError, match="differently"):
        evaluate("./weights", POKER, 1, deals="validation", out="weights.jsonl")


class Infinite(Network):
    def __init__(self):
        super().__init__()
        self.register_buffer("mask", torch.tensor(-torch.inf))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"deals": (0, 100)}, "deal 0 is not a training deal"),
        ({"deals": (1_500_000, 100)}, "is not a training deal"),
        ({"deals": "test"}, "a count or"),
        ({"deals": 0}, "count of deals must be"),
        ({"callback": Watcher}, "an instance of SB3's BaseCallback"),
        ({"callback": "my_parts:Mine"}, "must need no arguments"),
        ({"policy": "os:system"}, "the class of an SB3 policy or a torch module"),
        ({"policy": "my_parts.py:Mine"}, "as module:Class"),
        ({"policy": "Mine"}, "or module:Class"),
        ({"policy": "my_parts:Mine", "algo": "dqn"}, "for Mine, algo must be"),
        ({"policy": type("Bare", (RawPolicy,), {})}, "needs the class attribute layout"),
        ({"policy": Infinite}, "mask cannot be stored"),
        ({"policy": Network, "tuning": {"policy_kwargs": {"depth": 2}}}, "cannot be made with"),
        ({"policy": Network, "tuning": {"policy_kwargs": {"sign": abs}}}, "that JSON can hold"),
        ({"policy": Network, "tuning": {"obs_type": "text"}}, "obs_type must be one of"),
    ],
)
def test_a_bad_part_is_refused_before_there_is_a_folder(options, cause):
    with pytest.raises(InputError, match=cause):
        train(POKER, "run", **options)
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("env_id", "kind"), [(SPIDER, SpiderRawNetwork), (POKER, PokerSlideRawNetwork)]
)
def test_a_saved_raw_network_loads_plays_and_starts_a_run(env_id, kind):
    save_weights(network := kind(width=8), "first", env_id)
    shutil.move("first", "weights")
    load_weights(again := kind(width=8), "weights")
    torch.testing.assert_close(again.state_dict(), network.state_dict(), rtol=0, atol=0)
    agent = make("./weights", env_id)
    observations, info = gym.make_vec(env_id, 4, **agent.env_kwargs).reset(seed=0)
    logits, _ = network(torch.as_tensor(observations), torch.as_tensor(info["action_mask"]))
    chosen = logits[range(4), agent.act(observations, info["action_mask"])]
    torch.testing.assert_close(chosen, logits.amax(1))
    train(env_id, "run", policy=kind, init="weights", tuning=TUNING, **TINY | {"steps": 1})
    assert read_weights(Path("run")).ancestors[0]["own_loop"]


def test_a_saved_sb3_policy_plays_as_its_model_does():
    model = MaskablePPO("MlpPolicy", make_vec_env(POKER, 2), seed=0)
    save_weights(model.policy, "first", POKER)
    shutil.move("first", "weights")

    def predict(observation, mask):
        return model.predict(observation, action_masks=mask, deterministic=True)[0]

    assert validation_score("./weights") == validation_score(predict)
    with pytest.raises(InputError, match="such as an SB3 model's policy"):
        save_weights(model, "weights", POKER)


@pytest.mark.parametrize("keywords", [{"hidden": 4}, {"sign": -1}])
def test_a_network_that_would_not_load_as_it_is_is_not_saved(keywords):
    network = Network(**keywords)
    with pytest.raises(InputError, match="give its constructor's keywords"):
        save_weights(network, "weights", POKER)
    assert not Path("weights").exists()
    save_weights(network, "weights", POKER, tuning={"policy_kwargs": keywords})
    assert network.training and network.layers[0].num_batches_tracked == 0
    assert evaluate("./weights", POKER, 1, deals="validation").truncated == 0
