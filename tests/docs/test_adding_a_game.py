"""The page's game, from its own code and commands, in a process of its own."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "adding-a-game.md").read_text("utf-8")
RUN = """
import contextlib, io, json, runpy, sys
from solitaire_agents import evaluate, records
from solitaire_agents.cli import main

outputs = {}
for _, command, *arguments in json.loads(sys.argv[1]):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert main([command, *arguments, *["--json"] * (command == "eval")]) == 0
    outputs[command] = output.getvalue()
runpy.run_path("check.py")
evaluate("greedy", "Higher-v0", 3, out="games.jsonl")
outputs["recorded"] = [game.score for game in records.read_games("games.jsonl")]
print(json.dumps(outputs))
"""


@pytest.mark.slow
def test_the_game_gets_its_own_agent_training_evaluation_and_play(tmp_path):
    pytest.importorskip("sb3_contrib")
    (tmp_path / "higher").mkdir()
    for name, code in re.findall(r"```python\n# (\S+)\n(.*?)```", PAGE, re.DOTALL):
        (tmp_path / name).write_text(code, "utf-8")
    commands = [line.split() for line in re.findall(r"^solitaire .*", PAGE, re.MULTILINE)]
    done = subprocess.run(
        [sys.executable, "-c", RUN, json.dumps(commands)],
        input="+\n" * 5,
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    outputs = json.loads(done.stdout)
    random, greedy, trained = (result["mean_score"] for result in json.loads(outputs["eval"]))
    assert random == pytest.approx(2.5, abs=0.15)
    assert greedy > 3.8 and trained > 3.2
    # Deal 0 begins 4, queen, 7, 6, 9, 8.
    assert outputs["play"].endswith("Lost after 5 moves, with a score of 2.\n")
    assert outputs["recorded"] == [5, 4, 5]
