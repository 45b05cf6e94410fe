"""A typed move is played whole, as typed, or refused with a reason and nothing changed."""

import itertools
import random

import gymnasium as gym
import pytest

from harness import POKER_SLIDE
from harness.typist import GAPS, SPIDER, typist_for
from solitaire_envs import text
from solitaire_envs.errors import InputError
from solitaire_envs.wrappers import TextEnv

RULES = [(POKER_SLIDE, {})] + [
    (SPIDER, {"no_repeats": no_repeats, "deal_on_empty": deal_on_empty})
    for no_repeats, deal_on_empty in itertools.product([False, True], repeat=2)
]


@pytest.mark.slow
@pytest.mark.parametrize("on_illegal", ["ignore", "raise"])
@pytest.mark.parametrize(("env_id", "rules"), RULES, ids=str)
def test_against_the_reference_rules(env_id, rules, on_illegal):
    lengths = set()
    for seed, steps_left in enumerate([1, 1, 1, 2, 2, 3, 25, 25]):
        cards, opening, typist = typist_for(env_id, random.Random(seed), **rules)
        limit = len(opening) + steps_left
        env = TextEnv(gym.make(env_id, on_illegal=on_illegal, max_episode_steps=limit, **rules))
        plain = gym.make(env_id, obs_type="cards", on_illegal="raise", **rules).unwrapped
        env.reset(options={"deck": cards}), plain.reset(options={"deck": cards})
        for move in opening:
            env.step(move), plain.step(int(move))
        while steps_left and not typist.game.ended:
            typed, actions = typist.move(steps_left)
            lengths.add(len(actions))
            observation, info = plain.observe()
            if len(actions) == 1:
                assert text.parse_move(env_id, observation, typed, info["action_mask"]) in actions
            else:
                with pytest.raises(InputError):
                    text.parse_move(env_id, observation, typed, info["action_mask"])
            if on_illegal == "raise" and not actions:
                before = env.unwrapped.clone_state()
                with pytest.raises(InputError):
                    env.step(typed)
                assert env.unwrapped.clone_state() == before
                continue
            position, reward, _, truncated, info = env.step(typed)
            rewards = [plain.step(action)[1] for action in actions] or [-1]
            steps_left -= len(rewards)
            assert position == text.describe(env_id, plain.observe()[0]), typed
            assert (reward, truncated) == (sum(rewards), steps_left == 0)
            assert info["illegal"] == bool(info["reason"]) == (not actions)
            assert info["action_mask"].nonzero()[0].tolist() == sorted(typist.game.plays())
    assert lengths == ({0, 1} if rules.get("no_repeats", True) else {0, 1, 2})


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"no_repeats": True}, "0 1 1 and then 1 3, and the last is refused. With no_repeats"),
        ({"max_episode_steps": len(GAPS.actions) + 1}, "2 steps, and the step limit leaves 1"),
    ],
)
def test_a_split_whose_second_action_cannot_follow_is_refused(arguments, reason):
    env = TextEnv(gym.make(SPIDER, **arguments))
    for _ in range(2):  # A reset gives the steps back.
        env.reset(options={"deck": GAPS.deck})
        before = [env.step(f"{action:02}")[0] for action in GAPS.actions][-1]
        after, *_, info = env.step("0 3 1")
        assert after == before and reason in info["reason"]


def test_column_10_is_not_taken_for_a_move_from_1_to_0():
    env = TextEnv(gym.make("Spider-2Suit-v0"))
    before, info = env.reset(options={"deal": 21})
    assert "1 0" in info["legal_moves"]
    after, *_, info = env.step("10 1")
    assert after == before and "no column 10" in info["reason"]
