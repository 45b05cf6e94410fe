"""`solitaire replay`."""

import json
import re

import numpy as np
import pytest
from PIL import Image, ImageSequence

import solitaire_agents
from harness import POKER_SLIDE
from harness.pseudo_terminal import on_terminal
from solitaire_agents import records
from solitaire_agents.cli.terminal.gif import write_gif


@pytest.fixture
def record(tmp_path):
    path = tmp_path / "greedy.jsonl"
    solitaire_agents.evaluate("greedy", POKER_SLIDE, 3, first_deal=10, out=path)
    return path


def edit(path, number, **fields):
    lines = path.read_text().splitlines()
    lines[number - 1] = json.dumps(json.loads(lines[number - 1]) | fields)
    path.write_text("\n".join(lines) + "\n")


@pytest.mark.parametrize(("choice", "deal"), [([], 10), (["--deal", 11], 11), (["--game", 3], 12)])
def test_a_replay_is_what_watch_showed(solitaire, record, choice, deal):
    watched = solitaire("watch", POKER_SLIDE, "--agent", "greedy", "--deal", deal)
    assert watched[1].startswith(f" {POKER_SLIDE} · deal {deal} · greedy · move 0\n")
    assert solitaire("replay", record, *choice) == watched


@pytest.mark.slow
def test_stepping_on_a_terminal(record):
    last = len(records.find_game(record).actions)
    with on_terminal("replay", record, "--step") as terminal:
        opening = terminal.prompt()
        assert terminal.enter("b") == opening
        for typed, move in [("", 1), ("20", 20), ("b", 19), ("what", 19), ("999", last)]:
            assert re.findall(r"· move (\d+)", terminal.enter(typed)) == [str(move)]
        assert terminal.enter("0") == opening
        terminal.press("q\n")
        assert f"after {last} moves" in terminal.finish()


def test_stepping_ends_after_the_last_position(solitaire, record):
    status, shown, _ = solitaire("replay", record, "--step", typed=["999", "", "0"])
    assert (status, shown.count("· move")) == (0, 2)


def test_a_gif_has_the_picture_of_every_position(solitaire, record, tmp_path):
    actions = [3, 80, 40, 20]  # The third is illegal, and so draws the same picture again.
    edit(record, 2, actions=actions, score=0, end="abandoned")
    path = tmp_path / "new" / "game.gif"
    assert solitaire("replay", record, "--gif", path, "--delay", 0.5)[0] == 0
    env = records.read_header(record).make_env("rgb_array")
    env.reset(options={"deal": 10})
    pictures = [env.render(), *(env.step(action) and env.render() for action in actions)]
    with Image.open(path) as gif:
        assert gif.info["loop"] == 0
        durations = []
        for frame, picture in zip(ImageSequence.Iterator(gif), pictures, strict=True):
            error = np.abs(np.asarray(frame.convert("RGB"), int) - picture)
            assert error.mean() < 0.5 and error.max() < 64
            durations.append(frame.info["duration"])
    assert durations == [500] * 4 + [3000]
    assert list(path.parent.iterdir()) == [path]


def test_a_gif_that_fails_leaves_the_old_one(tmp_path):
    def frames():
        yield from [Image.new("RGB", (4, 4))] * 2
        raise KeyboardInterrupt

    path = tmp_path / "game.gif"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_gif(path, frames(), 1)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_verify_passes_a_true_record_and_names_the_line_of_an_edited_score(solitaire, record):
    status, shown, _ = solitaire("replay", record, "--verify")
    assert status == 0
    assert shown.startswith(f"{record}: 3 games; every result follows from its actions.\n")
    edit(record, 3, score=999)
    status, shown, errors = solitaire("replay", record, "--verify")
    assert (status, shown) == (1, "")
    assert "line 3 (deal 11) claims score 999" in errors
    assert "The record claims otherwise: score 999" in solitaire("replay", record, "--deal", 11)[1]


def test_an_illegal_action_is_pointed_out_and_the_agents_name_stays_text(solitaire, record):
    edit(record, 1, agent="[red]\x1b[2J\n")
    edit(record, 2, actions=[20], assisted=True)
    _, shown, _ = solitaire("replay", record)
    assert r"deal 10 · [red]\x1b[2J\n, assisted · move 1 · action 20 is illegal" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize(
    ("arguments", "fields", "cause"),
    [
        (["--deal", 5], {}, "has no game of deal 5"),
        (["--game", 4], {}, "has no game 4: it holds 3"),
        (["--deal", 10, "--game", 1], {}, "only one of --deal, --game"),
        (["--deal", 10, "--verify"], {}, "--verify, which checks every game"),
        (["--step", "--gif", "a.gif"], {}, "only one of --step, --gif"),
        (["--gif", "greedy.jsonl"], {}, "ends in .gif"),
        ([], {"actions": [81]}, "(deal 10): the action"),
        ([], {"actions": [0] * 28}, "the game ends after 27 of its 28 actions"),
    ],
)
def test_a_mistake_gets_one_line_before_any_board(solitaire, record, arguments, fields, cause):
    edit(record, 2, **fields)
    status, shown, errors = solitaire("replay", record, *arguments)
    assert (status, shown, errors.count("\n")) == (2, "", 1)
    assert cause in errors
