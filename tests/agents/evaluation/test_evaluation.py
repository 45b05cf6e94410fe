import dataclasses
import time

import numba
import numpy as np
import pytest

from solitaire_agents import evaluate, make
from solitaire_agents.records import read_games, read_header, verify

POKER, SPIDER = "PokerSlide-v0", "Spider-1Suit-v0"


def first_legal(observation, mask):
    return mask.argmax()


def figures(result):
    return dataclasses.replace(result, cpu_seconds=0, resumed=0)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "games.jsonl"


def test_the_figures_are_those_of_the_games(out):
    result = evaluate("greedy", POKER, 150, deals="validation", out=out)
    games = list(read_games(out))
    scores = np.array([game.score for game in games])
    assert [game.deal for game in games] == list(range(1_000_000, 1_000_150))
    assert verify(out) == result.games == 150
    assert 0 < result.wins == (scores >= 150).sum() == round(result.win_rate * 150)
    assert result.mean_score == pytest.approx(scores.mean())
    low, high = result.mean_score_ci
    error = scores.std(ddof=1) / np.sqrt(150)
    assert 1.8 * error < scores.mean() - low < 3 * error
    assert 1.8 * error < high - scores.mean() < 3 * error
    # Wilson's ends are the rates from which the result lies 1.96 of their standard errors.
    for end in result.win_rate_ci:
        distance = abs(result.win_rate - end) / np.sqrt(end * (1 - end) / 150)
        assert distance == pytest.approx(1.96, abs=0.001)


def test_cpu_seconds_leave_out_compiling_and_the_games_played_again(out, monkeypatch):
    spent = []
    monkeypatch.setattr(time, "process_time", lambda: sum(spent))

    def zero():
        raise NotImplementedError

    @numba.extending.overload(zero)
    def compile_slowly():
        spent.append(1000)
        return lambda: 0

    compiled = numba.njit(lambda: zero())

    def policy(observation, mask):
        spent.append(1)
        return compiled()

    assert evaluate(policy, POKER, 2, out=out).cpu_seconds == pytest.approx(2 * 27)
    assert 1000 in spent
    assert evaluate(policy, POKER, 3, out=out).cpu_seconds == pytest.approx(27)


def test_test_deals_are_the_default(out):
    assert evaluate(first_legal, POKER, 2, out=out).agent == "first_legal"
    assert [game.deal for game in read_games(out)] == [0, 1]


def test_a_name_and_the_agent_made_from_it_give_the_same_record(tmp_path):
    evaluate("random", POKER, 5, seed=4, out=tmp_path / "named")
    evaluate(make("random", POKER, seed=4), POKER, 5, out=tmp_path / "made")
    assert (tmp_path / "named").read_bytes() == (tmp_path / "made").read_bytes()


def test_a_function_sees_one_running_game_at_a_time(out):
    shapes = []

    def policy(observation, mask):
        shapes.append((observation.ndim, mask.shape, mask.any()))
        return mask.argmax()

    evaluate(policy, POKER, 35, env_kwargs={"obs_type": "cards"}, out=out)
    assert shapes == [(1, (81,), True)] * 35 * 27
    assert read_header(out).env_kwargs["obs_type"] == "cards"


def test_an_unfinished_poker_slide_game_counts_nothing(out):
    stall = evaluate(lambda observation, mask: 79, POKER, 3, out=out)
    assert (stall.truncated, stall.wins, stall.mean_score) == (3, 0, 0)
    assert {(len(game.actions), game.end) for game in read_games(out)} == {(200, "truncated")}
    assert verify(out) == 3


def test_a_game_that_ends_on_its_last_allowed_step_has_ended():
    assert evaluate(first_legal, POKER, 2, env_kwargs={"max_episode_steps": 27}).truncated == 0
    assert evaluate(first_legal, POKER, 2, env_kwargs={"max_episode_steps": 26}).truncated == 2


def test_spider_keeps_its_foundations_when_truncated_and_says_why_games_end(out):
    evaluate(
        "greedy", SPIDER, 100, deals="validation", env_kwargs={"max_episode_steps": 110}, out=out
    )
    games = list(read_games(out))
    assert {game.end for game in games} == {"won", "resigned", "truncated"}
    assert any(game.score > 0 for game in games if game.end == "truncated")
    assert verify(out) == 100


def test_a_record_cut_anywhere_is_finished_to_the_same_bytes(out):
    whole_result = evaluate("random", POKER, 6, out=out)
    whole = out.read_bytes()
    line_ends = [at + 1 for at, byte in enumerate(whole) if byte == ord("\n")]
    for size in [0, 1, *(end + shift for end in line_ends for shift in (-2, -1, 0, 1))]:
        out.write_bytes(whole[:size])
        result = evaluate("random", POKER, 6, out=out)
        assert out.read_bytes() == whole
        assert figures(result) == figures(whole_result)
        assert result.resumed == sum(end - 1 <= size for end in line_ends[1:])


def test_an_interrupted_evaluation_keeps_its_games(out):
    def interrupt(done, total):
        if done >= 10:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluate("greedy", POKER, 80, out=out, progress=interrupt)
    assert evaluate("greedy", POKER, 80, out=out).resumed == 10


def test_a_record_grows_to_more_games_and_stays_whole_for_fewer(out):
    few = evaluate("greedy", POKER, 5, out=out)
    assert evaluate("greedy", POKER, 40, out=out).resumed == 5
    assert figures(evaluate("greedy", POKER, 5, out=out)) == figures(few)
    assert verify(out) == 40


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "seed is 0 against 1"),
        ({"agent": "random"}, "agent is 'greedy' against 'random'"),
        ({"env_id": "Spider-2Suit-v0"}, "env_id is"),
        ({"env_kwargs": {"deal_on_empty": True}}, "deal_on_empty is False against True"),
        ({"env_kwargs": {"max_episode_steps": 9}}, "max_episode_steps is 1000 against 9"),
        ({"first_deal": 1}, "has deal 0 where deal 1 belongs"),
    ],
)
def test_other_settings_are_refused_and_the_record_stays(change, message, out):
    settings = {"agent": "greedy", "env_id": SPIDER, "games": 3, "out": out}
    evaluate(**settings)
    out.write_bytes(before := out.read_bytes()[:-9])
    with pytest.raises(ValueError, match=message):
        evaluate(**settings | change)
    assert out.read_bytes() == before


def test_two_functions_of_one_name_do_not_share_a_record(out):
    evaluate(lambda observation, mask: 0, POKER, 1, out=out)
    with pytest.raises(ValueError, match="another player"):
        evaluate(lambda observation, mask: 1, POKER, 2, out=out)


@pytest.mark.parametrize("content", [b"notes", b"notes\n", b'{"mine": 1', b"\xff\xfe\x00"])
def test_another_file_is_never_overwritten(content, out):
    out.write_bytes(content)
    with pytest.raises(ValueError, match="write to another file"):
        evaluate("greedy", POKER, 1, out=out)
    assert out.read_bytes() == content


@pytest.mark.parametrize(
    ("deals", "games", "numbers"),
    [
        ((7, 3), None, [7, 8, 9]),
        ((7, 3), 2, [7, 8]),
        ([7, 3], None, [7, 3]),
        (np.array([9, 2**40, 1]), None, [9, 2**40, 1]),
        (range(4, 0, -2), None, [4, 2]),
        ("train", 2, [2**32, 2**32 + 1]),
    ],
)
def test_chosen_deals_are_played_and_resumed(deals, games, numbers, out):
    result = evaluate("greedy", POKER, games, deals=deals, out=out)
    alone = [evaluate("greedy", POKER, 1, first_deal=deal).mean_score for deal in numbers]
    assert [(game.deal, game.score) for game in read_games(out)] == [
        *zip(numbers, alone, strict=True)
    ]
    assert (result.games, result.first_deal) == (len(numbers), numbers[0])
    assert evaluate("greedy", POKER, games, deals=deals, out=out).resumed == len(numbers)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"games": 0}, "games must be"),
        ({"games": 1_000_001}, "games must be .* to 1,000,000"),
        ({"deals": "testing"}, "deals must be one of 'train', 'validation', 'test', a tuple"),
        ({"deals": []}, "deals must be one of"),
        ({"deals": (1, 2, 3)}, "deals must be one of"),
        ({"deals": (5, 0)}, "count of deals must be"),
        ({"deals": [4, -1]}, "deal must be"),
        ({"deals": range(-1, 4)}, "deal must be"),
        ({"deals": [4, 5, 4]}, "repeats deal 4"),
        ({"deals": [4, 5], "games": 3}, "games must be .* to 2"),
        ({"deals": "test", "first_deal": 3}, "only one of"),
        ({"first_deal": -1}, "first deal must be"),
        ({"first_deal": 2**63 - 1, "games": 2}, "games must be"),
        ({"batch_size": 65_537}, "batch size must be .* to 65,536"),
        ({"env_kwargs": {"open_cards": "yes"}}, "open_cards must be True or False"),
        ({"jobs": 0}, "jobs must be"),
        ({"jobs": 2, "ray": "auto"}, "not both"),
        ({"env_kwargs": {"obs_type": "features"}}, "the agent needs obs_type='cards'"),
        ({"env_kwargs": {"deal_on_empty": True}}, "not 'deal_on_empty'"),
        ({"env_kwargs": {"max_episode_steps": -1}}, "max_episode_steps must be"),
        ({"env_kwargs": "cards"}, "env_kwargs must be a dict"),
        ({"agent": 7}, "not an agent"),
        ({"agent_kwargs": "effort=2"}, "agent_kwargs must be a dict"),
        ({"agent_kwargs": {"seed": 1}}, "give it as --seed or seed="),
        ({"agent_kwargs": {"jobs": 2}}, "greedy takes no argument 'jobs'"),
        ({"agent": first_legal, "agent_kwargs": {"effort": 2}}, "already made.*'effort'"),
    ],
)
def test_a_bad_argument_is_named_before_any_file_is_made(arguments, message, out):
    with pytest.raises(ValueError, match=message):
        evaluate(**{"agent": "greedy", "env_id": POKER, "out": out} | arguments)
    assert not out.exists()


@pytest.mark.parametrize(
    ("action", "message"), [(81, "from 0 to 80"), (1.5, "whole numbers"), (None, "whole numbers")]
)
def test_a_bad_action_is_named(action, message):
    with pytest.raises(ValueError, match=message):
        evaluate(lambda observation, mask: action, POKER, 1)


@pytest.mark.slow
def test_no_other_slot_shows_a_running_games_cards():
    copies, spare_slots = [], []

    class Spy:
        def __init__(self):
            self.env_kwargs = {}

        def act(self, observations, masks, first=None):
            copies.append(len(observations) - len(np.unique(observations, axis=0)))
            spare_slots.append(first.all() and masks[0].any() and not masks[-1].any())
            return masks.argmax(axis=1)

    evaluate(Spy(), POKER, 17)
    assert any(spare_slots)
    assert not any(copies)


def test_an_answer_of_the_wrong_shape_is_named():
    with pytest.raises(ValueError, match=r"one action a game, of shape \(1,\), not \(1, 2\)"):
        evaluate(lambda observation, mask: (0, None), POKER, 1)


@pytest.mark.parametrize(("name", "env_id"), [("random", POKER), ("greedy", SPIDER)])
def test_the_batch_size_changes_no_result(name, env_id, tmp_path):
    for size in (None, 1, 7, 1000):
        evaluate(name, env_id, 20, batch_size=size, out=tmp_path / str(size))
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1


@pytest.mark.parametrize(("given", "expected"), [(None, 7), (80, 80), (1000, 100)])
def test_the_batch_size_is_what_act_gets(given, expected):
    sizes = set()

    class Spy:
        def __init__(self):
            self.env_kwargs = {}

        def act(self, observations, masks, first=None):
            sizes.add(len(observations))
            return masks.argmax(axis=1)

    evaluate(Spy(), POKER, 100, batch_size=given)
    assert sizes == {expected}
