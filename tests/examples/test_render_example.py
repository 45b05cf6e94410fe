import numpy as np
import pytest
from PIL import Image

from harness.examples import ROOT, run_on_terminal


@pytest.mark.slow
def test_the_example_makes_the_pictures_of_the_manual(tmp_path):
    shown = run_on_terminal("render.py", ["made"], tmp_path)
    assert "Foundations" in shown and "Discards" in shown
    for name in ("board-spider.png", "board-poker-slide.png"):
        made, kept = (
            np.asarray(Image.open(folder / name), int)
            for folder in (tmp_path / "made", ROOT / "docs/images")
        )
        # Versions of FreeType differ at the letters' edges.
        assert np.abs(made - kept).mean() < 1
