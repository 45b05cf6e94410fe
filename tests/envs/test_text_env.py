"""`TextEnv`: alone, in a batch, and what its instructions say."""

import copy
import pickle
import random
import re

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from harness import ONE_ID_A_GAME
from harness.stacked import with_columns
from reference.poker_slide import POINTS
from solitaire_envs import ENV_IDS, text
from solitaire_envs.wrappers import TextEnv

POKER, SPIDER = "PokerSlide-v0", "Spider-2Suit-v0"


@pytest.mark.parametrize("arguments", [{}, {"obs_type": "cards", "open_cards": True}])
@pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
def test_a_game_in_text_is_the_envs_own(env_id, arguments):
    env = gym.make(TextEnv(gym.make(env_id, max_episode_steps=40, **arguments)).spec)
    plain = gym.make(env_id, max_episode_steps=40, **arguments | {"obs_type": "cards"})
    (position, info), (observation, _) = env.reset(seed=0), plain.reset(seed=0)
    rng, outcome = np.random.default_rng(0), [0, False, False]
    while not any(outcome[1:]):
        assert position == text.describe(env_id, observation)
        assert position in env.observation_space and info["reason"] == ""
        choices = list(zip(info["legal_moves"], np.flatnonzero(info["action_mask"]), strict=True))
        move, action = choices[rng.integers(len(choices))]
        assert move in env.action_space
        (position, *outcome, info), (observation, *expected, _) = env.step(move), plain.step(action)
        assert outcome == expected


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        ("0 1", "TS does not go on 4D: a card goes only on the next higher rank."),
        ("pass", "'pass' is not a move; write one like "),
        ("", "'' is not a move"),
    ],
)
def test_a_refused_move_is_an_illegal_action_with_a_reason(move, reason):
    script = with_columns("TS", "4D")
    env = TextEnv(gym.make(script.env_id, obs_type="cards", max_episode_steps=1, illegal_reward=-3))
    before, _ = env.reset(options={"deck": script.deck})
    after, *outcome, info = env.step(move)
    assert (after, outcome, info["illegal"]) == (before, [-3, False, True], True)
    assert info["reason"].startswith(reason)

    env = TextEnv(gym.make(script.env_id, obs_type="cards", on_illegal="raise"))
    env.reset(options={"deck": script.deck})
    with pytest.raises(ValueError, match=reason):
        env.step(move)


def test_a_split_into_a_further_column_is_one_move():
    script = with_columns("9S 8S 7S", "", "")
    env = TextEnv(gym.make(script.env_id, obs_type="cards"))
    env.reset(options={"deck": script.deck})
    for action in script.actions:
        env.step(f"{action:02}")
    assert " 9S\n1:\n2: 8S 7S\n" in env.step("0 2 2")[0]


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_text_passes_gymnasiums_checker_and_needs_a_single_env():
    check_env(TextEnv(gym.make(POKER, obs_type="cards")), skip_render_check=True)
    with pytest.raises(ValueError, match="a single env"):
        TextEnv(gym.make_vec(POKER, 2))


def test_legal_moves_serve_as_a_list():
    env = TextEnv(gym.make(POKER))
    env.reset(seed=0)
    moves = env.step("k")[-1]["legal_moves"]
    pushes = [f"{side}{line}" for side in "lrtb" for line in range(5)]
    expected = [*pushes, *(f"1 {push}" for push in pushes), "k"]
    for same in moves, copy.deepcopy(moves), pickle.loads(pickle.dumps(moves)):
        assert (list(same), len(same), same[-1], same[:2]) == (expected, 41, "k", ["l0", "l1"])
    assert " / ".join(moves) == " / ".join(expected) and moves.index("r0") == 5
    assert "1 l0" in moves and "1 l" not in moves
    assert random.Random(0).choice(moves) == random.Random(0).choice(expected)
    at_the_end = [env.step("l0") for _ in range(26)][-1][-1]["legal_moves"]
    assert not at_the_end and at_the_end == [] and moves == expected and moves != []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env_id", "move", "options"),
    [
        (POKER, "t2", {}),
        (SPIDER, "d", {"autoreset_mode": "SameStep"}),
        (POKER, "t2", {"copy": False}),
        (POKER, "t2", {"shared_memory": False}),
        (POKER, "t2", {"context": "spawn"}),
    ],
)
def test_workers_give_the_single_envs_text(env_id, move, options):
    def batch(mode, **options):
        return gym.make_vec(
            f"solitaire_envs:{env_id}", 2, mode, options, [TextEnv], max_episode_steps=2
        )

    alone = TextEnv(gym.make(env_id))
    opening, after = alone.reset(seed=5)[0], alone.step(move)[0]
    same_reset = {name: options[name] for name in options.keys() & {"autoreset_mode"}}
    workers, in_process = batch("async", **options), batch("sync", **same_reset)
    try:
        first, _ = workers.reset(seed=5)
        assert tuple(first) == in_process.reset(seed=5)[0] and first[0] == opening
        for step in range(4):
            (seen, *_, info), (expected, *_, expected_info) = (
                envs.step((move, "pass")) for envs in (workers, in_process)
            )
            assert tuple(seen) == expected and (step > 0 or seen[0] == after)
            assert info["legal_moves"].tolist() == expected_info["legal_moves"].tolist()
        if options.get("copy", True):
            assert type(first) is tuple and first[0] == opening
            assert seen in workers.observation_space
    finally:
        workers.close()


def told(env_id, **arguments):
    """The instructions on one line, which an env and its arguments must agree on."""
    instructions = TextEnv(gym.make(env_id, **arguments)).instructions
    assert instructions == text.instructions(env_id, **arguments) and instructions.isascii()
    return " ".join(instructions.split())


@pytest.mark.parametrize(
    ("option", "with_it", "without_it"),
    [
        ({"deal_on_empty": True}, "may deal while a column is empty", "fewer than ten cards"),
        ({"no_repeats": True}, "After 256 moves", "takes two steps"),
        ({"no_repeats": True}, "only into the leftmost empty column", "takes two steps"),
        ({"open_cards": True}, "names every card", "does not name"),
        ({"max_episode_steps": 77}, "after 77 steps", "after 1000 steps"),
    ],
)
def test_instructions_follow_each_option(option, with_it, without_it):
    usual, changed = told(SPIDER), told(SPIDER, **option)
    assert with_it in changed and with_it not in usual
    assert without_it in usual and without_it not in changed


def test_instructions_name_the_envs_suits_and_only_a_limit_that_it_has():
    for suits, letters in {1: "(S)", 2: "(S H)", 4: "(S H D C)"}.items():
        assert f"{letters}, with 104 cards: {8 // suits} copies" in told(f"Spider-{suits}Suit-v0")
    assert "unfinished" not in told(SPIDER, max_episode_steps=-1)
    assert "still takes a step" not in told(SPIDER, on_illegal="raise")
    nested = gym.wrappers.TimeLimit(gym.make(SPIDER, max_episode_steps=9), 50)
    assert "after 9 steps" in TextEnv(nested).instructions


def test_instructions_give_poker_slides_points():
    points = re.findall(r"(?m)^- ([a-z ]+): (\d+) ", TextEnv(gym.make(POKER)).instructions)
    assert {hand: int(worth) for hand, worth in points} == POINTS
    assert "final score counts, and 150 or more wins" in told(POKER)


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_instructions_are_the_same_for_every_deal_and_refuse_a_wrong_option(env_id):
    assert told(env_id, deals=(2**40, 1), obs_type="cards", render_mode="ansi") == told(env_id)
    with pytest.raises(ValueError, match="argument 'repeats'"):
        text.instructions(env_id, repeats=True)
