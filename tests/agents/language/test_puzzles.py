import hashlib
import json
import runpy
import sys
from collections import Counter
from statistics import fmean

import numpy as np
import pytest

from harness.manual import ROOT, text_of
from harness.models import REPLY_FORMS
from solitaire_agents import analyse
from solitaire_agents.language import CutOff, puzzle_reward, puzzles
from solitaire_agents.language.puzzle_sets import frozen, selection
from solitaire_envs import ENV_IDS, Simulator, text
from solitaire_envs.errors import InputError

POKER, SPIDER = "PokerSlide-v0", "Spider-2Suit-v0"


def rewards(replies, rows):
    """As TRL calls it, with keywords of its own."""
    columns = {key: [row[key] for row in rows] for key in rows[0] if key != "prompt"}
    return puzzle_reward(completions=replies, prompts=[], trainer_state=None, **columns)


def observations(env_id, rows):
    return np.array([text.parse_position(env_id, row["position"]) for row in rows])


def test_the_test_sets_and_their_prompts_never_change_under_one_version():
    content = json.dumps([puzzles(env_id) for env_id in ENV_IDS]).encode()
    assert (frozen.VERSION, hashlib.sha256(content).hexdigest()[:8]) == (1, "19420df3")


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_a_test_set_has_clear_and_varied_puzzles_that_show_only_the_position(env_id):
    rows = puzzles(env_id)
    assert len({row["position"] for row in rows}) == len(rows) == 500
    assert puzzles(env_id, count=7) == rows[:7]
    seen = observations(env_id, rows)
    masks = Simulator(env_id).from_observations(seen, 0).masks
    for row, observation, mask in zip(rows, seen, masks, strict=True):
        assert " ".join(row) == "prompt env_id position best moves values stage difficulty"
        assert row["position"] == text.describe(env_id, observation)
        assert row["prompt"][0] == rows[0]["prompt"][0]
        assert row["prompt"][1]["content"].split("\n\nLegal moves: ") == [
            row["position"].rstrip(),
            ", ".join(row["moves"]),
        ]
        assert len(row["moves"]) == len(row["values"]) == mask.sum()
        second, best = sorted(set(row["values"]))[-2:]
        assert row["values"][row["moves"].index(row["best"])] == best
        assert best - second >= (6 if env_id == POKER else 0.01)
        assert row["values"].count(best) <= len(row["moves"]) / 2
    for key in ("stage", "difficulty"):
        counts = Counter(row[key] for row in rows)
        assert len(counts) >= 3 and max(counts.values()) <= 251


@pytest.mark.slow
@pytest.mark.parametrize("name", ["First move listed", "Last move listed", "random", "greedy"])
def test_no_cheap_rule_does_well_and_the_manual_has_its_scores(name):
    cell = runpy.run_path(ROOT / "benchmarks" / "puzzles.py")["cell"]
    cells = [cell(name, env_id) for env_id in ENV_IDS]
    assert f"{name} | {' | '.join(cells)} |" in text_of("results/puzzles.md").replace("`", "")
    assert all(int(each.split("(")[1][:-2]) <= (40 if name == "random" else 33) for each in cells)


@pytest.mark.parametrize("env_id", [POKER, SPIDER])
def test_a_best_move_earns_one_in_any_form_and_another_earns_by_its_value(env_id):
    rows = puzzles(env_id, count=len(REPLY_FORMS))
    replies = [form.format(row["best"]) for form, row in zip(REPLY_FORMS, rows, strict=True)]
    chats = [[{"role": "assistant", "content": reply}] for reply in replies]
    parts = [[{"role": "assistant", "content": [{"type": "text", "text": r}]}] for r in replies]
    assert rewards(replies + chats + parts, rows * 3) == [1] * (3 * len(rows))

    for row in rows:
        earned = rewards(row["moves"], [row] * len(row["moves"]))
        ranks = [np.unique(each, return_inverse=True)[1] for each in (earned, row["values"])]
        assert ranks[0].tolist() == ranks[1].tolist()
        assert min(earned) == 0.05 and sorted(set(earned))[-2] < 0.3 < max(earned) == 1


@pytest.mark.parametrize("env_id", [POKER, SPIDER])
def test_no_move_and_many_moves_earn_nothing(env_id):
    (row,) = puzzles(env_id, count=1)
    best, others = row["best"], [move for move in row["moves"] if move != row["best"]]
    replies = [None, "", [], [{"role": "assistant", "content": None}], "0 0", "l9", CutOff(best)]
    replies += [f"<think>{best}", f"<think>{best}</think>"]
    for moves in [best, *others], [*others, best]:
        replies += [between.join(moves) for between in (", ", " ", "\n", " or ")]
        replies += [f"Move: {', '.join(moves)}", " ".join(f"[{move}]" for move in moves)]
    assert rewards(replies, [row] * len(replies)) == [0] * len(replies)


@pytest.mark.slow
@pytest.mark.parametrize(("env_id", "count", "effort"), [(POKER, 5, 32), (SPIDER, 1, 1)])
def test_training_puzzles_have_the_values_of_analyse(env_id, count, effort):
    rows = puzzles(env_id, "train", count)
    found = analyse(env_id, observations(env_id, rows), effort=effort)
    for row, values in zip(rows, found.action_values, strict=True):
        assert row["values"] == pytest.approx(values[~np.isnan(values)], abs=1e-4)
    assert fmean(rewards([row["best"] for row in rows], rows)) == 1


@pytest.mark.slow
def test_each_set_and_seed_has_deals_of_its_own(monkeypatch, tmp_path):
    played, puzzles_of = [], selection._Selector.puzzles_of
    monkeypatch.setattr(
        selection._Selector,
        "puzzles_of",
        lambda self, deal: played.append(deal) or puzzles_of(self, deal),
    )
    asked = ("train", 0), ("train", 0), ("train", 2**32 - 1), ("validation", 9)
    made = [puzzles(POKER, deals, 1, seed) for deals, seed in asked]
    assert made[0] == made[1] != made[2]
    assert [1_000_000 <= deal < 2_000_000 for deal in played if not 2**32 <= deal < 2**63] == [True]

    played.clear()
    monkeypatch.setattr(sys, "argv", ["", POKER, f"--out={tmp_path}", "--count=1"])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_module("solitaire_agents.language.puzzle_sets", run_name="__main__")
    assert played[0] == 0 and (tmp_path / frozen.file_name(POKER)).exists()


def test_mistakes_are_named():
    (row,) = puzzles(POKER, count=1)
    for call, message in [
        (lambda: puzzles(POKER, count=501), "from 1 to 500"),
        (lambda: puzzles(POKER, "training"), "deals must be one of"),
        (lambda: puzzles(POKER, seed=1), "the seed of test puzzles"),
        (lambda: puzzle_reward(["l0"]), "needs env_id="),
        (lambda: puzzle_reward(["l0"], **row), "a list of one for each"),
        (lambda: rewards(["l0", "l1"], [row]), "a list of one for each"),
        (lambda: rewards([7], [row]), "text or a list of chat messages"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
