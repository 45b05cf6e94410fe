import dataclasses
import json

import numpy as np
import pytest

from harness import POKER_SLIDE
from solitaire_agents import evaluate, records, review
from solitaire_envs.spider.actions import DEAL, RESIGN

pytestmark = pytest.mark.slow
SPIDER = "Spider-1Suit-v0"
QUICK = 0.01


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")

    def make(env_id, agent, games=3):
        keywords = {"effort": QUICK} if agent == "planner" else {}
        if not (path := folder / f"{env_id}-{agent}-{games}.jsonl").exists():
            evaluate(agent, env_id, games, deals="validation", agent_kwargs=keywords, out=path)
        return path

    return make


def written(path, env_id, actions, **rules):
    header = records.Header.of(env_id, "person", rules)
    with records.RecordWriter(path, header) as writer:
        writer.write(records.Referee(header).judge(actions, deal=1_000_000))
    return path


def test_the_loss_orders_players_as_their_results_do(record):
    agents = "planner", "greedy", "random"
    found = [review(record(POKER_SLIDE, agent, 15), effort=QUICK) for agent in agents]
    assert np.all(np.diff([each.result for each in found]) < 0)
    assert np.all(np.diff([each.loss_per_game for each in found]) > 0)
    assert np.all(np.diff([each.loss_per_decision for each in found]) > 0)
    for each in found[1:]:  # The losses are about what a weak player falls short by.
        first = np.mean([game.decisions[0].value - game.opening_luck for game in each.games])
        short_by = first + each.luck_per_game - each.result
        assert each.loss_per_game == pytest.approx(short_by, rel=0.5)
        assert sum(stage.loss for stage in each.stages) == pytest.approx(each.loss_per_game)


def test_giving_up_a_won_game_is_the_worst_decision_with_the_win_as_the_better_line(
    record, tmp_path, solitaire
):
    won = records.find_game(record(SPIDER, "planner"))
    path = written(tmp_path / "mine.jsonl", SPIDER, [*won.actions[:-1], RESIGN])
    report = json.loads(solitaire("review", path, "--json", "--effort", QUICK)[1])
    worst, (game,) = report["worst"][0], report["by_game"]
    assert (worst["move"], worst["played"], worst["loss"]) == (len(won.actions), "resign", 1)
    assert worst["better"]["actions"] == won.actions[-1:]
    assert 1 <= report["loss_per_game"] < 1.1 and report["stages"][-1]["mistakes"] >= 1
    assert sum(each["luck"] is not None for each in game["decisions"]) >= 45
    assert report["adjusted"] == report["result"] == 0 != game["luck"]

    shown = solitaire("review", path, "--effort", QUICK)[1]
    assert all(part in shown for part in ("Win rate less luck", "After deal 5", "resign  100.0%"))


def test_only_a_lasting_move_is_a_decision_and_an_unfinished_game_forfeits_its_value(tmp_path):
    path = written(tmp_path / "mine.jsonl", SPIDER, [0, DEAL, 0], no_repeats=True)
    found = review(path, effort=QUICK)
    (game,) = found.games
    assert [decision.step for decision in game.decisions] == [1] and game.forfeited > 0.5
    assert found.loss_per_game == game.forfeited + game.decisions[0].loss
    assert "action 0 is illegal" in found.page()


def test_a_game_of_no_moves_is_reviewed(tmp_path, solitaire):
    path = written(tmp_path / "mine.jsonl", POKER_SLIDE, [])
    status, shown, _ = solitaire("review", path, "--html", tmp_path / "page.html")
    assert status == 0 and "Left unfinished" in shown


def test_a_game_of_play_is_reviewed(tmp_path, solitaire):
    path, typed = tmp_path / "mine.jsonl", ["l0"] * 27
    solitaire("play", POKER_SLIDE, "--deal", 3, "--out", path, typed=typed)
    report = json.loads(solitaire("review", path, "--deal", 3, "--json", "--effort", QUICK)[1])
    assert [each["played"] for each in report["by_game"][0]["decisions"]] == typed
    assert report["agent"] == "person" and report["loss_per_game"] > 250


def test_neither_workers_nor_other_games_change_a_games_review(record):
    path, calls = record(POKER_SLIDE, "greedy"), []
    found = review(path, effort=QUICK, jobs=2, progress=lambda *done: calls.append(done))
    assert found == review(path, effort=QUICK) and calls == [(done, 3) for done in range(4)]
    assert review(path, 1_000_002, effort=QUICK).games == found.games[2:]
    assert review(path, 1_000_002, effort=QUICK).first_game == 3
    assert review(path, game=2, effort=QUICK).games == found.games[1:2]


def test_a_false_result_is_not_reviewed(record, tmp_path, solitaire):
    path, game = tmp_path / "false.jsonl", records.find_game(record(POKER_SLIDE, "greedy"))
    with records.RecordWriter(path, records.read_header(record(POKER_SLIDE, "greedy"))) as writer:
        writer.write(dataclasses.replace(game, score=999))
    assert solitaire("review", path)[0] == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--deal 7", "no game of deal 7"),
        ("--game 4", "no game 4: it holds 3"),
        ("--deal 1000000 --game 1", "not both"),
        ("--effort 0", "effort"),
        ("--jobs 0", "jobs"),
        ("--html RECORD", "ends in .html"),
    ],
)
def test_a_mistake_gets_one_line(record, solitaire, options, cause):
    path = record(POKER_SLIDE, "greedy")
    status, shown, errors = solitaire("review", path, *options.replace("RECORD", str(path)).split())
    assert (status, shown, errors.count("\n")) == (2, "", 1) and cause in errors
