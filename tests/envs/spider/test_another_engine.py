"""Spider games that PySolFC dealt and refereed."""

import json
from pathlib import Path

import pytest

from harness.match import Match
from reference.spider import DEAL

GAMES = Path(__file__).parents[4] / "shared" / "data" / "pysol_spider.jsonl"


def make_play(match, play):
    if play == "deal":
        return match.follow([DEAL])
    source, target, count = play
    action = match.game.action_of(source, target, count)
    if action is not None:
        return match.follow([action])
    leftmost = match.game.empty_columns()[0]
    return match.follow([match.game.action_of(source, leftmost, count), leftmost * 10 + target])


@pytest.mark.skipif(not GAMES.exists(), reason="the recorded games are not beside the checkout")
@pytest.mark.parametrize("number", range(15))
def test_legal_moves_and_positions_agree_at_every_step(number):
    record = json.loads(GAMES.read_text().splitlines()[number])
    match = Match(f"Spider-{record['suits']}Suit-v0", record["deck"])
    game = match.game
    for step in record["steps"]:
        assert sorted(game.legal_moves()) == sorted(map(tuple, step["legal"]))
        assert (DEAL in match.plays) == step["can_deal"]
        make_play(match, step["play"])
        assert [len(cards) for cards in game.down] == step["face_down"]
        assert [len(game.down[c] + game.up[c]) for c in range(10)] == step["heights"]
        assert game.score == step["foundations"]
    assert game.won == record["won"]
