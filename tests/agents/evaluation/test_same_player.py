"""A record is carried on only where its games are shown to be this agent's."""

import dataclasses
import importlib
import json
import time

import numpy as np
import pytest

from solitaire_agents import evaluate, make
from solitaire_agents.baselines.random_agent import RandomAgent
from solitaire_agents.evaluation import agent_spec, fingerprint
from solitaire_agents.records import Header, RecordWriter, read_games, read_header
from solitaire_agents.registry.descriptions import DESCRIPTIONS
from solitaire_envs.errors import InputError

POKER = "PokerSlide-v0"
MOVES = 27  # In a game that uses no reserve.


class Mine:
    def __init__(self, action=0, **attributes):
        self.env_kwargs, self.action, self.moves = {}, action, 0
        vars(self).update(attributes)

    def act(self, observations, masks, first=None):
        self.moves += masks.any(axis=1).sum()
        return np.full(len(masks), self.action)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "games.jsonl"


def assert_refused(agent, games, out, match="another player.*write to another file", **settings):
    before = out.read_bytes()
    with pytest.raises(InputError, match=match):
        evaluate(agent, POKER, games, out=out, **settings)
    assert out.read_bytes() == before


@pytest.mark.parametrize("games", [2, 4, 6], ids=["fewer", "complete", "more"])
def test_a_function_whose_model_changed_is_refused(games, out):
    model = {"action": 0}

    def policy(observation, mask):
        return model["action"]

    evaluate(policy, POKER, 4, out=out)
    out.write_bytes(out.read_bytes() + b'{"deal":4,"sco')
    model["action"] = 1
    assert_refused(policy, games, out, "policy now plays deal 0 differently; write to another")
    model["action"] = 0
    assert evaluate(policy, POKER, games, out=out).resumed == min(games, 4)


@pytest.mark.parametrize("game", [0, 3, 6])
def test_a_change_to_the_last_move_of_one_game_is_enough(game, out):
    def changed_at(move):
        moves = iter(range(10**6))
        return lambda observation, mask: int(next(moves) == move)

    evaluate(changed_at(None), POKER, 7, out=out)
    assert_refused(changed_at(MOVES * (game + 1) - 1), 9, out, f"plays deal {game} differently")


@pytest.mark.parametrize("digest", [None, "the same weights"])
def test_a_changed_class_is_refused_even_under_the_same_digest(digest, out):
    evaluate(Mine(0, digest=digest), POKER, 2, out=out)
    assert_refused(Mine(1, digest=digest), 3, out)
    result = evaluate(Mine(0, digest=digest), POKER, 3, out=out)
    assert (result.resumed, result.resumed_on_trust) == (2, False)


FACTORY = """
import numpy as np

class Edited:
    env_kwargs = {}
    def __init__(self, env_id, seed):
        pass
    def act(self, observations, masks, first):
        return np.full(len(masks), %d)
"""


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_an_edited_factory_is_refused(jobs, out, tmp_path, monkeypatch):
    module = tmp_path / f"edited{jobs}.py"
    module.write_text(FACTORY % 0)
    monkeypatch.syspath_prepend(tmp_path)
    evaluate(f"{module.stem}:Edited", POKER, 1, out=out, jobs=jobs)
    module.write_text(FACTORY % 10)
    importlib.reload(importlib.import_module(module.stem))
    assert_refused(f"{module.stem}:Edited", 1, out, jobs=jobs)


def test_an_agent_with_one_stream_for_all_games_gets_the_record_of_a_fresh_run(out, tmp_path):
    def wanderer():
        rng = np.random.default_rng(0)
        return lambda observation, mask: rng.integers(20)

    evaluate(wanderer(), POKER, 9, batch_size=3, out=tmp_path / "fresh")
    fresh = (tmp_path / "fresh").read_bytes()
    out.write_bytes(b"".join(fresh.splitlines(keepends=True)[:5]))
    assert_refused(wanderer(), 9, out, "the same batch size", batch_size=2)
    assert evaluate(wanderer(), POKER, 9, batch_size=3, out=out).resumed == 4
    assert out.read_bytes() == fresh


@pytest.mark.parametrize(("digest", "stored"), [("v1", "v1"), (7, "7"), (b"\x01\xff", "01ff")])
def test_another_digest_is_refused_before_any_play(digest, stored, out):
    evaluate(Mine(digest=digest), POKER, 2, out=out)
    agent = Mine(digest="v2", trust_digest=True)
    assert_refused(agent, 3, out, f"agent_digest is '{stored}' against 'v2'")
    assert agent.moves == 0
    assert evaluate(Mine(digest=digest), POKER, 3, out=out).resumed == 2


def test_an_agent_that_vouches_for_its_digest_plays_only_the_rest(out):
    evaluate(Mine(0, digest="v1"), POKER, 2, out=out)
    agent = Mine(1, digest="v1", trust_digest=True)
    result = evaluate(agent, POKER, 3, out=out)
    assert (result.resumed, result.resumed_on_trust, agent.moves) == (2, True, MOVES)


def test_vouching_needs_a_digest_in_the_agent_and_in_the_record(out):
    evaluate(Mine(0), POKER, 2, out=out)
    assert_refused(Mine(1, trust_digest=True), 3, out, "trust_digest but no digest")
    assert_refused(Mine(1, trust_digest=True, digest="v1"), 3, out)


def test_a_writer_takes_no_record_without_a_digest_for_that_of_an_agent_with_one(out):
    RecordWriter(out, Header.of(POKER, "mine")).close()
    with pytest.raises(InputError, match="agent_digest is None against 'v1'"):
        RecordWriter(out, Header.of(POKER, "mine", agent_digest="v1"))


class TestBuiltIn:
    """`random` stands for an agent that is slow to play, and a folder for the package."""

    @pytest.fixture(autouse=True)
    def slow_random(self, monkeypatch, tmp_path):
        self.begun, act = 0, RandomAgent.act

        def counting(agent, observations, masks, first):
            self.begun += (first & masks.any(axis=1)).sum()
            return act(agent, observations, masks, first)

        self.package = tmp_path / "package"
        self.package.mkdir()
        (self.package / "budget.py").write_text("NODES = 1")
        monkeypatch.setattr(RandomAgent, "act", counting)
        monkeypatch.setattr(agent_spec, "QUICK_AGENTS", ())
        monkeypatch.setattr(fingerprint, "PACKAGES", [self.package])
        monkeypatch.setattr(fingerprint, "_IMPORTED_AT", time.time() + 3600)

    def games_played(self, games, out, agent="random"):
        self.begun = 0
        assert evaluate(agent, POKER, games, out=out).games == games
        return self.begun

    def test_the_same_code_plays_only_the_rest(self, out, tmp_path):
        assert [self.games_played(games, out) for games in (3, 5, 5, 2)] == [3, 2, 0, 0]
        evaluate("random", POKER, 5, out=tmp_path / "fresh")
        assert out.read_bytes() == (tmp_path / "fresh").read_bytes()

    @pytest.mark.parametrize("file", ["budget.py", "weights.safetensors"])
    def test_other_code_plays_again_the_games_that_it_did_not_write(self, file, out):
        self.games_played(2, out)
        (self.package / file).write_text("NODES = 2")
        assert [self.games_played(games, out) for games in (5, 6)] == [5, 2 + 1]
        assert [game.deal for game in read_games(out)] == list(range(6))

    def test_other_code_that_plays_otherwise_is_refused(self, out, monkeypatch):
        self.games_played(2, out)
        (self.package / "budget.py").write_text("NODES = 2")
        monkeypatch.setattr(RandomAgent, "act", Mine().act)
        assert_refused("random", 2, out)

    def test_a_game_pasted_in_from_another_seed_is_refused(self, out, tmp_path):
        evaluate("random", POKER, 3, out=out)
        evaluate("random", POKER, 3, seed=1, out=tmp_path / "other")
        own, other = (path.read_text().splitlines(True) for path in (out, tmp_path / "other"))
        out.write_text("".join([*own[:2], other[2], own[3]]))
        assert_refused("random", 3, out, "plays deal 1 differently")

    def test_a_false_result_is_found_without_playing(self, out):
        self.games_played(1, out)
        out.write_text(out.read_text().replace('"lost"', '"won"'))
        assert_refused("random", 2, out, "claims score")
        assert self.begun == 1

    def test_the_games_decide_if_another_version_had_another_digest(self, out, monkeypatch):
        monkeypatch.setattr(RandomAgent, "digest", "old file", raising=False)
        self.games_played(2, out)
        monkeypatch.setattr(RandomAgent, "digest", "new file")
        assert_refused("random", 3, out, "agent_digest is")
        out.write_text(out.read_text().replace(json.dumps(read_header(out).version), '"0.1.0"'))
        assert self.games_played(3, out) == 3

    @pytest.mark.parametrize("change", ["made", "described", "edited while running"])
    def test_what_may_not_be_the_packages_code_has_no_fingerprint(self, change, out, monkeypatch):
        if change == "described":
            monkeypatch.setitem(DESCRIPTIONS, POKER, dataclasses.replace(DESCRIPTIONS[POKER]))
        if change == "edited while running":
            monkeypatch.setattr(fingerprint, "_IMPORTED_AT", 0)
        agent = make("random", POKER) if change == "made" else "random"
        assert [self.games_played(games, out, agent) for games in (2, 3)] == [2, 3]
        assert "fingerprint" not in out.read_text()


@pytest.mark.slow
def test_a_trained_agent_is_carried_on_without_playing_again(out):
    pytest.importorskip("sb3_contrib")
    evaluate("ppo", POKER, 2, deals="validation", out=out)
    reports = []
    evaluate("ppo", POKER, 2, deals="validation", out=out, progress=lambda *at: reports.append(at))
    assert reports[0] == (1, 2)  # Playing would begin by reporting none.
    (mark,) = {game.fingerprint for game in read_games(out)}
    assert len(mark) == 16
