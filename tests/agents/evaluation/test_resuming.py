"""What an evaluation takes from a record that is already there."""

import dataclasses
import json

import pytest

from solitaire_agents import evaluate
from solitaire_agents.evaluation.player import Job, Player
from solitaire_agents.records import Header, RecordWriter, VerificationError, read_header
from solitaire_envs.errors import InputError

POKER = "PokerSlide-v0"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "games.jsonl"


def test_a_keyword_that_json_cannot_hold_is_refused_before_a_file_is_made(out):
    with pytest.raises(InputError, match="agent_kwargs cannot be written to a record: keys must"):
        RecordWriter(out, Header.of(POKER, "mine", agent_kwargs={"m": {(1, 2): 3}}))
    assert not out.exists()


@pytest.mark.parametrize("word", ["Infinity", "-Infinity", "NaN"])
@pytest.mark.parametrize("bare", [False, True], ids=["as written now", "as released"])
def test_a_keyword_that_is_not_finite_is_strict_json_and_reads_back(word, bare, out):
    header = Header.of(POKER, "mine", agent_kwargs={"limits": [word, float(word)]})
    RecordWriter(out, header).close()
    written = json.loads(out.read_text(), parse_constant=pytest.fail)
    assert written["agent_kwargs"] == {"limits": [word, {"$float": word}]}
    if bare:
        out.write_text(json.dumps(written | {"agent_kwargs": header.agent_kwargs}) + "\n")

    before = out.read_text()
    assert repr(read_header(out)) == repr(header)
    RecordWriter(out, header).close()
    assert out.read_text() == before
    with pytest.raises(InputError, match="other settings"):
        RecordWriter(out, dataclasses.replace(header, agent_kwargs={"limits": [word, word]}))


def test_a_worker_that_makes_another_agent_than_the_header_names_is_refused():
    header = Header.of(POKER, "random")
    Player(Job(POKER, header, "random", 1, None))
    with pytest.raises(ValueError, match="has the digest None, not v1"):
        Player(Job(POKER, dataclasses.replace(header, agent_digest="v1"), "random", 1, None))


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"score": 300}, VerificationError, r"\(deal 1\) claims score 300"),
        ({"assisted": True}, ValueError, r"an assisted game \(deal 1\)"),
    ],
)
def test_an_edited_game_is_not_reported_as_the_agents(change, error, message, out):
    evaluate("random", POKER, 2, out=out)
    *lines, last = out.read_text().splitlines()
    out.write_text(edited := "\n".join([*lines, json.dumps(json.loads(last) | change)]))
    with pytest.raises(error, match=message):
        evaluate("random", POKER, 3, out=out)
    assert out.read_text() == edited


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_games_are_not_added_to_a_record_in_another_encoding(encoding, out):
    evaluate("random", POKER, 2, out=out)
    out.write_bytes(saved := out.read_text().replace("\n", "\r\n").encode(encoding))
    with pytest.raises(ValueError, match=f"is {encoding.upper()} text.*save it as UTF-8"):
        evaluate("random", POKER, 3, out=out)
    assert out.read_bytes() == saved
