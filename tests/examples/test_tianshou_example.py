"""In a file of its own, so that another process can run it beside the other examples."""

import pytest

from harness.examples import ROOT, run_on_terminal, scores_in

TIANSHOU = ROOT / ".venv-tianshou"


@pytest.mark.slow
@pytest.mark.skipif(not TIANSHOU.exists(), reason="needs the venv that `make test` sets up")
def test_the_tianshou_example_learns_with_what_it_names(tmp_path, monkeypatch):
    (packages,) = TIANSHOU.glob("lib/*/site-packages")
    monkeypatch.syspath_prepend(packages)  # To read what Tianshou requires.
    output = run_on_terminal(
        "train_tianshou.py", ["8000"], tmp_path, python=TIANSHOU / "bin" / "python"
    )
    before, after = scores_in(output)
    assert after > 1.5 * before, output
