"""The pages of the manual, and the code in them."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
# By their paths from `docs/`.
PAGES = ["../README.md", *sorted(page.relative_to(DOCS).as_posix() for page in DOCS.rglob("*.md"))]


def text_of(page):
    return (DOCS / page).read_text("utf-8")


def blocks_of(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)


def commands_of(page):
    """The arguments of each `solitaire` command in the page's shell blocks."""
    lines = "".join(blocks_of(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("solitaire ")]
