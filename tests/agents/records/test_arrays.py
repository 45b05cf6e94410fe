import warnings
from pathlib import Path

import numpy as np
import pytest

from solitaire_agents import evaluate, make, records
from solitaire_envs import poker_slide, spider

POKER, SPIDER = "PokerSlide-v0", "Spider-1Suit-v0"
FIXTURES = Path(__file__).parents[2] / "fixtures" / "records"
FIRST_TRAINING_DEAL = 2**32


@pytest.fixture
def out(tmp_path):
    return tmp_path / "games.jsonl"


def test_the_rows_are_what_the_agent_saw_and_did(out):
    seen = []

    def policy(observation, mask):
        seen.append((observation.copy(), mask.copy(), np.flatnonzero(mask)[len(seen) % 3]))
        return seen[-1][-1]

    evaluate(policy, POKER, 3, first_deal=FIRST_TRAINING_DEAL, batch_size=1, out=out)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        arrays = records.to_arrays(out)
    for name, rows in zip(
        ("observations", "masks", "actions"), zip(*seen, strict=True), strict=True
    ):
        np.testing.assert_array_equal(arrays[name], np.array(rows), strict=True)
    assert np.flatnonzero(arrays["ends"]).tolist() == [26, 53, 80]
    assert (arrays["terminated"] == arrays["ends"]).all()
    env = records.read_header(out).make_env()
    for game, rewards in zip(
        records.read_games(out), arrays["rewards"].reshape(3, 27), strict=True
    ):
        assert rewards.sum() == game.score - env.reset(options=game.options)[1]["score"]


def test_another_observation_and_reward_can_be_chosen():
    path = FIXTURES / "format-1-spider.jsonl"
    cards = records.to_arrays(path)
    first = cards["observations"][:1], cards["masks"][:1]
    assert make("greedy", SPIDER).act(*first) == cards["actions"][0]
    other = records.to_arrays(path, obs_type="features", reward="win", open_cards=True)
    assert other["observations"].shape == (len(cards["actions"]), spider.OPEN_FEATURES.size)
    assert other["rewards"][other["ends"]].tolist() == [0, 1, 1, 1]


def test_an_unfinished_game_ends_without_terminating():
    arrays = records.to_arrays(FIXTURES / "format-1-poker-slide.jsonl")
    assert arrays["terminated"][arrays["ends"]].tolist() == [True, True, False]


def test_open_cards_can_be_left_out(out):
    evaluate("random", POKER, 1, deals="validation", env_kwargs={"open_cards": True}, out=out)
    opened, fair = (records.to_arrays(out, open_cards=x)["observations"] for x in (None, False))
    assert opened.shape[1] == poker_slide.OPEN_FEATURES.size
    np.testing.assert_array_equal(fair, opened[:, : poker_slide.FEATURES.size])


def test_test_deals_get_a_warning(out):
    evaluate("random", POKER, 1, out=out)
    with pytest.warns(UserWarning, match="test deals: do not train on them"):
        records.to_arrays(out)


def test_a_record_of_no_games_gives_no_rows(out):
    records.RecordWriter(out, records.Header.of(POKER, "mine")).close()
    assert records.to_arrays(out)["masks"].shape == (0, 81)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"obs_type": "pixels"}, "obs_type must be"),
        ({"reward": "fame"}, "reward must be"),
        ({"max_bytes": 1000}, "over the limit of 1,000; raise max_bytes"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        records.to_arrays(FIXTURES / "format-1-spider.jsonl", **arguments)


def test_a_false_record_gives_no_arrays(out):
    out.write_text(
        (FIXTURES / "format-1-spider.jsonl").read_text().replace('"score":4', '"score":5')
    )
    with pytest.raises(records.VerificationError, match="line 2"):
        records.to_arrays(out)
