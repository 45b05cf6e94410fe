import re
from pathlib import Path

import pytest

from solitaire_agents.games.poker_slide.solver import agent as poker_slide
from solitaire_agents.games.spider.solver import agent as spider

PAGE = (Path(__file__).parents[2] / "docs" / "solver.md").read_text("utf-8")


def test_the_code_of_the_page_wins_its_game():
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)), names)
    assert names["terminated"] and names["info"]["score"] == 8


@pytest.mark.parametrize(
    "words",
    [
        f"The {spider.POSITIONS // 10**6} million positions",
        f"Attempts have {spider.SMALLEST_ATTEMPT:,} positions",
        f"The {poker_slide.WIDTH} positions",
        f"at most {spider.MAX_EFFORT}.",
        f"at most {poker_slide.MAX_EFFORT}.",
    ],
)
def test_its_figures_are_the_solvers_own(words):
    assert words in PAGE
