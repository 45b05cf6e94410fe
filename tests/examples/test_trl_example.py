"""The TRL example. `make test-trl` installs what it needs, and downloads a model of 270 MB."""

import re
import sys
from pathlib import Path

import pytest

from harness.examples import run_on_terminal

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(Path(sys.prefix).name != ".venv-trl", reason="run `make test-trl`"),
]


def test_it_trains_on_the_puzzles_reward_and_saves_the_model(tmp_path):
    briefly = ["--steps=2", "--group=2", "--max-tokens=8", "--graded=1"]
    output = run_on_terminal("train_trl.py", briefly, tmp_path)
    assert len(re.findall(r"rewards/puzzle_reward/mean", output)) == 2, output
    assert re.search(r"scored [01]\.\d+ before, and scored [01]\.\d+ after", output), output
    assert (tmp_path / "runs" / "grpo" / "model.safetensors").exists()
