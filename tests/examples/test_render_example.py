import runpy
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).parents[2]


def test_the_example_makes_the_pictures_of_the_manual(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["render.py", str(tmp_path)])
    runpy.run_path(str(ROOT / "examples" / "render.py"))
    shown = capsys.readouterr().out
    assert "Foundations" in shown and "Discards" in shown
    for name in ("board-spider.png", "board-poker-slide.png"):
        made, kept = (
            np.asarray(Image.open(folder / name), int)
            for folder in (tmp_path, ROOT / "docs/images")
        )
        # Versions of FreeType differ at the letters' edges.
        assert np.abs(made - kept).mean() < 1
