import sys

import numpy as np
import pytest

from solitaire_agents import make

POKER = "PokerSlide-v0"
MODULE = """
class Mine:
    env_kwargs = {}
    def __init__(self, env_id, seed, depth=1):
        self.given = env_id, seed, depth
    def act(self, observations, masks, first=None):
        return masks.argmax(axis=1)

class Bender(Mine):
    env_kwargs = {"deal_on_empty": True}

class Silent(Mine):
    env_kwargs = None

class Forgetful(Mine):
    def act(self, observations, masks):
        return masks.argmax(axis=1)

def policy(observation, mask):
    return mask.argmax()

def nothing(env_id, seed):
    return None
"""


@pytest.fixture(autouse=True)
def own_module(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(MODULE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [folder for folder in sys.path if folder])
    yield
    sys.modules.pop("mine", None)


def test_a_factory_in_the_current_folder_gets_the_bare_id_the_seed_and_the_keywords():
    assert make("mine:Mine", f"solitaire_envs:{POKER}", seed=3, depth=2).given == (POKER, 3, 2)


def test_a_folder_does_not_hide_a_built_in(tmp_path):
    (tmp_path / "greedy").mkdir()
    assert make("greedy", POKER).env_kwargs == {"obs_type": "cards"}


@pytest.mark.parametrize(
    ("name", "keywords", "message"),
    [
        ("gredy", {}, "no agent or run 'gredy' for PokerSlide-v0; use greedy, language, planner"),
        ("runs/missing", {}, "no agent or run 'runs/missing'"),
        ("", {}, "no agent or run ''"),
        ("a:b:c", {}, "no agent or run"),
        (None, {}, "text or a path"),
        ("absent:make", {}, "No module named 'absent'"),
        ("mine:absent", {}, "mine has no function or class absent"),
        ("mine:nothing", {}, "is not an agent"),
        ("mine:Silent", {}, "needs env_kwargs"),
        ("mine:Bender", {}, "'deal_on_empty' in env_kwargs"),
        ("mine:Forgetful", {}, r"an act that takes \(observations, masks, first\)"),
        ("mine:policy", {}, r"cannot be made from \(env_id, seed\)"),
        ("mine.py", {}, "module:factory, such as mine:MyAgent"),
        ("agents/mine.py:Mine", {}, "module:factory, such as mine:Mine"),
        ("greedy", {"effort": 2}, "greedy takes no argument 'effort'"),
        ("planner", {"depth": 2}, "planner takes no argument 'depth'"),
        ("solver", {"objective": "win"}, "solver takes no argument 'objective'"),
        ("random", {"objective": "win"}, "'objective'"),
        ("random", {"seed": -1}, "seed must be a whole number"),
    ],
)
def test_a_mistake_names_its_cause(name, keywords, message):
    with pytest.raises(ValueError, match=message):
        make(name, POKER, **keywords)


def test_an_unknown_id_lists_the_known():
    with pytest.raises(ValueError, match=r"Spider-1Suit-v0.*not 'Spider'"):
        make("greedy", "Spider")


@pytest.mark.parametrize(("name", "size"), [("random", 681), ("greedy", 85)])
def test_an_agent_given_one_game_says_how_to_make_it_a_batch(name, size):
    with pytest.raises(ValueError, match=r"observation\[None\] and mask\[None\]"):
        make(name, POKER).act(np.zeros(size, np.int8), np.ones(81, np.int8))
