"""Records of earlier versions. Every later version must open and verify them as they are."""

import shutil
from pathlib import Path

import pytest

from solitaire_agents import evaluate, records

FIXTURES = Path(__file__).parents[2] / "fixtures" / "records"


def evaluate_as(path, games, out):
    header, game = records.read_header(path), records.find_game(path)
    start = {"first_deal": game.deal} if game.deck is None else {"deck": game.deck}
    settings = {"seed": header.seed, "agent_kwargs": header.agent_kwargs}
    return evaluate(header.agent, header.env_id, games, out=out, **start, **settings)


@pytest.mark.parametrize(
    ("name", "agent", "results"),
    [
        ("assisted", "person", [(0, "abandoned")]),
        ("deck", "greedy", [(89, "lost")]),
        ("planner-poker-slide", "planner", [(434, "won"), (337, "won")]),
        ("planner-spider", "planner", [(8, "won"), (1, "resigned")]),
        ("random", "random", [(14, "lost"), (8, "lost"), (21, "lost")]),
    ],
)
def test_they_open_and_verify(name, agent, results):
    path = FIXTURES / f"release-{name}.jsonl"
    assert records.read_header(path).agent == agent
    assert [(game.score, game.end) for game in records.read_games(path)] == results
    assert records.verify(path) == len(results)
    assert records.audit(path).assisted == (name == "assisted")


def test_an_evaluation_carries_them_on(tmp_path):
    path = FIXTURES / "release-random.jsonl"
    out, held = shutil.copyfile(path, tmp_path / "games"), records.verify(path)
    assert evaluate_as(path, held + 1, out).resumed == held
    assert out.read_bytes().startswith(path.read_bytes())
    assert records.verify(out) == held + 1


@pytest.mark.slow
@pytest.mark.parametrize("game", ["spider", "poker-slide"])
def test_the_games_of_an_earlier_planner_are_not_taken_for_this_ones(game, tmp_path):
    path = FIXTURES / f"release-planner-{game}.jsonl"
    out = shutil.copyfile(path, tmp_path / "games")
    with pytest.raises(ValueError, match=r"0\.1\.0.*write to another file"):
        evaluate_as(path, 3, out)
    assert out.read_bytes() == path.read_bytes()


@pytest.mark.parametrize("name", ["deck", "random"])
def test_the_same_evaluation_gives_the_same_bytes_but_for_the_version(name, tmp_path):
    path, out = FIXTURES / f"release-{name}.jsonl", tmp_path / "games"
    result = evaluate_as(path, records.verify(path), out)
    assert out.read_bytes() == path.read_bytes().replace(b"0.1.0", result.version.encode())
    assert evaluate_as(path, result.games, out).resumed == result.games


def first_legal(observation, mask):
    return mask.argmax()


class Mine:
    def __init__(self):
        self.env_kwargs, self.digest = {}, "v1"

    def act(self, observations, masks, first=None):
        return masks.argmax(axis=1)


@pytest.mark.parametrize(
    ("name", "agent", "scores"),
    [
        ("function", first_legal, [20, 6]),
        ("digest", Mine(), [20, 6]),
        ("greedy", "greedy", [69, 121]),
        pytest.param("ppo", "ppo", [204, 225], marks=pytest.mark.slow),
    ],
)
def test_those_of_0_2_0_open_and_are_carried_on(name, agent, scores, tmp_path):
    if agent == "ppo":
        pytest.importorskip("sb3_contrib")
    path = FIXTURES / f"0.2.0-{name}.jsonl"
    out = shutil.copyfile(path, tmp_path / "games")
    assert [game.score for game in records.read_games(path)] == scores
    result = evaluate(agent, "PokerSlide-v0", 3, deals="validation", out=out)
    assert (result.resumed, result.resumed_on_trust, records.verify(out)) == (2, False, 3)
    assert out.read_bytes().startswith(path.read_bytes())


def test_a_persons_record_takes_another_game(tmp_path):
    out = shutil.copyfile(FIXTURES / "release-assisted.jsonl", tmp_path / "games")
    header = records.Header.of("PokerSlide-v0", "person", {"obs_type": "cards"})
    with records.RecordWriter(out, header) as writer:
        writer.write(records.Referee(header).judge([0], deal=1_000_004))
    assert [game.assisted for game in records.read_games(out)] == [True, False]
