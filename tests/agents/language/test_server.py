"""`solitaire eval --agent language`, through the official client and a stand-in on loopback."""

import contextlib
import itertools
import json
import pickle
import threading

import pytest

from harness.models import completion, first_listed, stand_in_server
from solitaire_agents import evaluate, make, records

pytest.importorskip("openai")

KEY = "sk-made-up-for-this-test"
COMMAND = "eval", "PokerSlide-v0", "--agent=language", "--deals=validation", "--set=model=m"


@pytest.fixture
def serve(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with contextlib.ExitStack() as servers:
        yield lambda respond: monkeypatch.setenv(
            "OPENAI_BASE_URL", servers.enter_context(stand_in_server(respond))
        )


def plays(request, _):
    return completion(first_listed(request["messages"]))


def test_games_are_in_flight_together_and_the_key_reaches_no_file(serve, solitaire, tmp_path):
    together, seen = threading.Barrier(3, timeout=60), set()

    def respond(request, headers):
        together.wait()
        seen.add((request["model"], request["temperature"], request["k"], headers["Authorization"]))
        return plays(request, headers)

    serve(respond)
    settings = "--set=temperature=0.5", '--set=extra_body={"k": 3}'
    status, output, errors = solitaire(*COMMAND, *settings, "--games=3", "--out=a.jsonl")
    assert status == 0, errors
    assert "Calls: 81, of which 0.0% were refused. Games cut short: 0" in output
    assert seen == {("m", 0.5, 3, f"Bearer {KEY}")}
    digest = records.read_header("a.jsonl").agent_digest
    assert digest.startswith("m ") and '"temperature": 0.5' in digest and "prompt 1" in digest
    files = [file.read_text() for file in tmp_path.rglob("*.jsonl")]
    assert len(files) == 4 and KEY not in "".join(files) and "127.0.0.1" not in "".join(files)


@pytest.mark.parametrize(
    "failure",
    [
        (500, {"error": "down"}),
        (401, {"error": f"wrong key {KEY}"}),
        (200, {"error": "no provider"}),
        (200, b"<html>"),
        completion("", "error"),
    ],
)
def test_a_failing_server_is_an_error_and_another_carries_on(failure, serve, solitaire):
    command = *COMMAND, "--games=2", "--out=a.jsonl", "--json"
    calls = itertools.count()
    serve(lambda *asked: plays(*asked) if next(calls) < 9 else failure)
    status, output, errors = solitaire(*command)
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert "server failed" in errors and KEY not in errors
    assert records.verify("a.jsonl") == 0

    calls = itertools.count(1)
    serve(lambda *asked: next(calls) and plays(*asked))
    result = json.loads(solitaire(*command)[1])
    assert (result["calls"], result["refused_rate"], result["truncated"]) == (54, 0, 0)
    assert next(calls) - 1 == 54 - 9


@pytest.mark.parametrize("answer", [completion(None), completion("l0", "length")])
def test_an_empty_or_cut_off_reply_is_refused(answer, serve, monkeypatch):
    serve(lambda *_: answer)
    monkeypatch.delenv("OPENAI_API_KEY")  # A local server needs none.
    agent = pickle.loads(pickle.dumps(make("language", "PokerSlide-v0", model="m", tries=2)))
    result = evaluate(agent, "PokerSlide-v0", 1)
    assert (result.calls, result.refused_rate, result.forfeited) == (2, 1, 1)


def test_a_reply_may_come_in_parts(serve):
    parts = [{"type": "thinking", "thinking": "l9"}, {"type": "text", "text": "l0, " * 27}]
    serve(lambda *_: completion(parts))
    result = evaluate("language", "PokerSlide-v0", 1, agent_kwargs={"model": "m"})
    assert (result.calls, result.truncated) == (1, 0)


def test_mistakes_are_named_before_any_call_or_file(serve, solitaire, tmp_path, monkeypatch):
    serve(lambda *_: (400, {}))
    status, _, errors = solitaire(*COMMAND, f"--set=api_key={KEY}", "--out=a.jsonl")
    assert status == 2 and "OPENAI_API_KEY" in errors and KEY not in errors
    assert "--set model=NAME" in solitaire(*COMMAND[:-1], "--out=a.jsonl")[2]
    assert list(tmp_path.iterdir()) == []

    for address in ("127.0.0.1:8000/v1", "http://127.0.0.1:80o0", ""):
        monkeypatch.setenv("OPENAI_BASE_URL", address)
        with pytest.raises(ValueError, match="must be an address such as"):
            make("language", "PokerSlide-v0", model="m")
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.delenv("OPENAI_BASE_URL")
    with pytest.raises(ValueError, match="set OPENAI_BASE_URL"):
        make("language", "PokerSlide-v0", model="m")
