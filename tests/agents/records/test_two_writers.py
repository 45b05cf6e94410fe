"""A file has one writer at a time, and any number of readers."""

import os
import subprocess
import sys

import pytest

from solitaire_agents import compare, evaluate, records
from solitaire_agents.records import GameRecord, Header, RecordWriter
from solitaire_agents.storage.atomic import write_whole
from solitaire_envs.errors import InputError

POKER = "PokerSlide-v0"
HEADER = Header.of(POKER, "person", {"obs_type": "cards"})
GAME = GameRecord(7, None, [0], 0, "abandoned")
HELD = "being written by another"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "games.jsonl"


@pytest.mark.parametrize("name", ["games.jsonl", "folder/../games.jsonl", "soft", "hard"])
def test_a_second_writer_is_refused_by_any_name(name, out, tmp_path):
    with RecordWriter(out, HEADER) as writer:
        (tmp_path / "folder").mkdir()
        (tmp_path / "soft").symlink_to(out)
        (tmp_path / "hard").hardlink_to(out)
        for _ in range(2):  # Being refused does not free the file.
            with pytest.raises(InputError, match=HELD):
                RecordWriter(tmp_path / name, HEADER)
        writer.write(GAME)
    with RecordWriter(tmp_path / name, HEADER) as writer:
        writer.write(GAME)
    assert list(records.read_games(out)) == [GAME, GAME]
    assert len(list(tmp_path.iterdir())) == 4


def test_a_writer_that_refuses_the_file_does_not_hold_it(out):
    RecordWriter(out, HEADER).close()
    with pytest.raises(InputError, match="other settings") as kept_alive:
        RecordWriter(out, Header.of(POKER, "another"))
    RecordWriter(out, HEADER).close()
    del kept_alive  # Until here, its traceback kept the refused writer from being collected.


@pytest.mark.parametrize("games", [2, 8, 20])
def test_a_second_evaluation_is_refused_and_the_first_keeps_every_game(games, out, solitaire):
    tries = []

    def start_another(done, total):
        tries.append(solitaire("eval", POKER, "--agent=random", f"--games={games}", "--out", out))

    evaluate("random", POKER, 8, batch_size=4, out=out, progress=start_another)
    assert {(status, HELD in errors) for status, _, errors in tries} == {(2, True)}
    assert records.verify(out) == 8


FORKING_WRITER = """
import os, sys
from solitaire_agents.records import RecordWriter, read_header

writer = RecordWriter(sys.argv[1], read_header(sys.argv[1]))
if os.fork() == 0:
    print("forked", flush=True)
sys.stdin.read()
"""


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="forks")
def test_a_killed_writer_leaves_no_lock_though_its_child_lives(out):
    RecordWriter(out, HEADER).close()
    command = [sys.executable, "-c", FORKING_WRITER, out]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"forked\n"
        with pytest.raises(InputError, match=HELD):
            RecordWriter(out, HEADER)
        parent.kill()
        parent.wait()
        with RecordWriter(out, HEADER) as writer:
            writer.write(GAME)
    assert list(records.read_games(out)) == [GAME]


@pytest.mark.parametrize("change", [os.remove, lambda path: os.truncate(path, 9)])
def test_games_are_not_written_to_a_file_that_was_removed_or_edited(change, out):
    with RecordWriter(out, HEADER) as writer:
        change(out)
        with pytest.raises(InputError, match="changed or removed"):
            writer.write(GAME)


def test_every_reader_takes_the_whole_games_of_a_live_record(out, solitaire, caplog):
    evaluate("random", POKER, 3, deals="validation", out=out)
    games = list(records.read_games(out))
    with RecordWriter(out, records.read_header(out)):
        os.truncate(out, out.stat().st_size - 20)
        assert list(records.read_games(out)) == games[:2]
        assert "line 4', which is still being written or was cut short" in caplog.text
        assert records.verify(out) == compare(out, out).games == 2
        assert records.to_arrays(out)["ends"].sum() == 2
        assert "2 games; every result follows" in solitaire("replay", out, "--verify")[1]


def test_a_line_that_is_finished_while_it_is_read_is_not_taken_for_two(out):
    line = GAME.to_line()
    out.write_text(HEADER.to_line() + line.rstrip())
    games = records.read_games(out)
    assert next(games) == GAME
    with out.open("a") as file:
        file.write("\n" + line[:9])
    assert list(games) == []


def test_of_two_writers_of_a_whole_file_the_later_wins(tmp_path):
    path = tmp_path / "game.gif"

    def slowly():
        yield b"the first, "
        write_whole(path, b"the second writer's, which is longer")
        yield b"whole"

    write_whole(path, slowly())
    assert path.read_bytes() == b"the first, whole"
    assert list(tmp_path.iterdir()) == [path]
