"""The Inspect tasks, found by their entry point, on Inspect's mock model."""

import itertools

import pytest

from harness.models import first_listed
from solitaire_agents import evaluate
from solitaire_agents.language import LanguageAgent, puzzles

inspect_ai = pytest.importorskip("inspect_ai")
pytestmark = pytest.mark.slow

POKER = "PokerSlide-v0"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The log of a task, and its metrics by name."""
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))

    def run(task, ask, stop_reason="stop", limits=None, **arguments):
        def generate(messages, *_):
            reply = ask([{"role": each.role, "content": each.text} for each in messages])
            output = ModelOutput.from_content("mock", reply, stop_reason)
            output.usage = ModelUsage(total_tokens=1)  # Or Inspect downloads a tokenizer.
            return output

        (log,) = inspect_ai.eval(
            f"solitaire_agents/{task}",
            get_model("mockllm/model", custom_outputs=generate, memoize=False),
            task_args=arguments,
            log_dir=str(tmp_path),
            display="none",
            **limits or {},
        )
        scores = log.results.scores if log.results else []
        metrics = {f"{s.name} {name}": m.value for s in scores for name, m in s.metrics.items()}
        return log, metrics

    return run


def test_puzzles_are_asked_as_they_are_and_graded(run):
    rows = puzzles("Spider-4Suit-v0", count=4)
    worst = rows[2]["moves"][rows[2]["values"].index(min(rows[2]["values"]))]
    replies = [f"Move: {rows[0]['best']}", f"[{rows[1]['best']}]", worst, ""]
    prompts = [row["prompt"] for row in rows]

    def ask(messages):
        return replies[prompts.index(messages)]

    _, metrics = run("puzzles", ask, env_id="Spider-4Suit-v0", count=4)
    means = [metrics[f"{name} mean"] for name in ("reward", "solved", "legal")]
    assert means == pytest.approx([2.05 / 4, 0.5, 0.75])
    _, metrics = run("puzzles", ask, "max_tokens", env_id="Spider-4Suit-v0", count=1)
    assert metrics["legal mean"] == 0


def test_whole_games_score_as_in_an_evaluation(run):
    _, metrics = run("games", first_listed, count=2, deals="validation")
    expected = evaluate(LanguageAgent(POKER, first_listed), POKER, 2, deals="validation")
    assert metrics["score mean"] == expected.mean_score > 0
    assert (metrics["calls mean"], metrics["cut_short mean"], metrics["won mean"]) == (27, 0, 0)

    replies = itertools.cycle(["l0", "r3", "", "t1"])
    assert run("games", lambda _: next(replies), count=1)[1]["result refused_rate"] == 0.25


def test_a_game_that_a_limit_stops_is_cut_short_and_a_failing_model_is_an_error(run):
    _, metrics = run("games", first_listed, limits={"token_limit": 3}, count=1)
    assert (metrics["cut_short mean"], metrics["score mean"]) == (1, 0)
    log, metrics = run("games", lambda _: 1 / 0, count=1)
    assert (log.status, metrics) == ("error", {})
