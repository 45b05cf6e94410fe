import json

import numpy as np
import pytest
import scipy

from solitaire_agents import compare, evaluate
from solitaire_agents.cli import main
from solitaire_agents.records import GameRecord, Header, RecordWriter, Referee, VerificationError

A = [200, 160, 170, 150, 155, 180, 90, 100, 40, 152]
B = [100, 120, 140, 149, 100, 190, 151, 100, 30, 20]


@pytest.fixture
def record(tmp_path, monkeypatch):
    """Writes records of chosen scores, which are taken on trust so that the figures are known."""
    monkeypatch.setattr(Referee, "check", lambda self, claim, place: claim)

    def write(name, scores, deals=None, agent="x", env_id="PokerSlide-v0", helped=False, **rules):
        with RecordWriter(tmp_path / name, Header.of(env_id, agent, rules)) as writer:
            for deal, score in zip(deals or range(len(scores)), scores, strict=True):
                end = "won" if score >= 150 else "lost"
                writer.write(GameRecord(deal, None, [], score, end, helped))
        return str(tmp_path / name)

    return write


def least_mean(gaps):
    """The lower limit as the manual defines it, found by a general optimiser."""
    values = np.append(gaps, gaps.min() - 100)

    def room(logits):
        return 3.8415 + 2 * np.log(len(values) * scipy.special.softmax(logits)).sum()

    return scipy.optimize.minimize(
        lambda logits: scipy.special.softmax(logits) @ values,
        np.zeros(len(values)),
        constraints={"type": "ineq", "fun": room},
    ).fun


def test_games_are_paired_by_deal_not_by_line(record, capsys):
    a, b = record("a", [*A, 999]), record("b", B[::-1], deals=range(9, -1, -1), helped=True)
    assert main(["compare", a, b, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    wins, score = found["win_rate"], found["mean_score"]
    assert (found["games"], found["a"]["unpaired"], found["b"]["assisted"]) == (10, 1, 10)
    assert (wins["a"], wins["b"], wins["difference"]) == (0.7, 0.2, 0.5)
    assert (wins["a_better"], wins["b_better"]) == (6, 1)
    assert wins["p_value"] == pytest.approx(2 * (1 + 7) / 2**7)
    # 5/12, and 1.96 times the root of (9/12 - 25/144) / 12 either way.
    assert wins["difference_ci"] == pytest.approx([-0.0129, 0.8462], abs=1e-4)
    assert score["difference"] == pytest.approx(29.7)
    gaps = np.subtract(A, B)
    assert score["difference_ci"] == pytest.approx([least_mean(gaps), -least_mean(-gaps)], abs=0.01)
    assert score["p_value"] == pytest.approx(2 * (1 + 9 + 36) / 2**9)


def test_a_keyword_that_is_not_finite_is_printed_as_strict_json(record, tmp_path, capsys):
    header = Header.of("PokerSlide-v0", "x", agent_kwargs={"depth": float("inf")})
    with RecordWriter(tmp_path / "a", header) as writer:
        writer.write(GameRecord(0, None, [], 0, "lost"))
    assert main(["compare", str(tmp_path / "a"), record("b", B), "--json"]) == 0
    found = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert found["a"]["agent_kwargs"] == {"depth": {"$float": "Infinity"}}


def test_equal_records_differ_by_nothing_but_leave_room_for_doubt(record):
    found = compare(record("a", A), record("b", A))
    wins, score = found.win_rate, found.mean_score
    assert (wins.difference, wins.p_value) == (0, 1)
    assert wins.difference_ci[0] < -0.1 < 0.1 < wins.difference_ci[1]
    # 11 * w * (1.1 * (1 - w)) ** 10 falls to exp(-3.84 / 2) at a share w = 34.4% of 100 points.
    assert score.difference_ci == pytest.approx((-34.4, 34.4), abs=0.1)


def test_the_interval_of_a_difference_stays_on_the_scale(record):
    spider = {"env_id": "Spider-1Suit-v0"}
    worst = record("worst", [0] * 20, **spider)
    lows = []
    for last in 0, 7, 8:
        better = record(str(last), [8] * 19 + [last], **spider)
        low, high = compare(better, worst).mean_score.difference_ci
        assert -8 < low < high <= 8
        assert compare(worst, better).mean_score.difference_ci == pytest.approx((-high, -low))
        lows.append(low)
    assert lows == sorted(lows)


@pytest.mark.slow
def test_an_edited_score_is_caught(tmp_path, solitaire):
    true, edited = tmp_path / "true", tmp_path / "edited"
    evaluate("random", "PokerSlide-v0", 2, out=true)
    assert compare(true, true).games == 2
    *lines, last = true.read_text().splitlines()
    edited.write_text("\n".join([*lines, json.dumps(json.loads(last) | {"score": 149})]))
    for pair in (true, edited), (edited, true):
        with pytest.raises(VerificationError, match=r"edited, line 3 .* claims score 149"):
            compare(*pair)
    assert solitaire("compare", true, edited)[:2] == (1, "")


@pytest.mark.parametrize("form", [[], ["--markdown"]])
def test_tables_show_the_figures_and_what_was_left_out(form, record, capsys):
    assert main(["compare", record("a", [*A, 1]), record("b", B, helped=True), *form]) == 0
    output = capsys.readouterr().out
    assert "+50.0% [-1.3%, +84.6%]" in output
    assert "only A has them: 1\n" in output
    assert "B was assisted: 10\n" in output
    assert ("| A | 70.0% | 139.70 |" in output) == bool(form)


def test_an_agents_name_stays_text(record, capsys):
    a, b = record("a", A, agent="\x1b[2J[red]<b>*x*|\n# y"), record("b", B)
    main(["compare", a, b])
    assert r"A is \x1b[2J[red]<b>*x*|\n# y (" in capsys.readouterr().out
    main(["compare", a, b, "--markdown"])
    assert r"A is \\x1b\[2J\[red\]\<b\>\*x\*\|\\n\# y (" in capsys.readouterr().out


def test_what_an_agent_may_choose_is_no_rule(record):
    spider = {"env_id": "Spider-1Suit-v0"}
    a, b = record("a", [8], **spider), record("b", [3], no_repeats=True, obs_type="cards", **spider)
    assert compare(a, b).mean_score.difference == 5
    with pytest.raises(ValueError, match="deal_on_empty is False against True"):
        compare(a, record("c", [3], deal_on_empty=True, **spider))


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"max_episode_steps": 50}, "different rules: max_episode_steps is 200 against 50"),
        ({"env_id": "Spider-1Suit-v0"}, "different rules: env_id"),
        ({"deals": range(10, 20)}, "no deal in common"),
        ({"deals": [*range(9), 0]}, "line 11 repeats deal 0"),
    ],
)
def test_records_that_cannot_be_paired_are_refused(other, cause, record, capsys):
    assert main(["compare", record("a", A), record("b", B, **other)]) == 2
    assert cause in capsys.readouterr().err
