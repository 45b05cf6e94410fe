"""What a reply plays, seen through the agent."""

import gymnasium as gym
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.models import REPLY_FORMS, Scripted
from solitaire_agents.language import CutOff, LanguageAgent
from solitaire_envs import Simulator, text

POKER, SPIDER = "PokerSlide-v0", "Spider-1Suit-v0"
# Column 3 has a run of three, and 7 and 9 are empty.
TABLE = """
0: KS
1: 5S
2: 6S
3: 9S 8S 7S
4: 2S AS
5: QS JS
6: 4S 3S
7:
8: TS
9:
stock: 0
foundations: S S S S S S S
"""


def played(reply, env_id=POKER):
    """The moves that a reply makes. They are all read in one position."""
    if env_id == POKER:
        observation, info = gym.make(POKER, obs_type="cards").reset(options={"deal": 2**32})
        mask = info["action_mask"]
    else:
        observation = text.parse_position(SPIDER, TABLE)
        mask = Simulator(SPIDER).from_observations(observation[None], 0).masks[0]
    agent, moves = LanguageAgent(env_id, Scripted([reply, None]), tries=1), []
    while mask[action := agent.act(observation[None], mask[None])[0]]:
        moves.append(text.move_name(env_id, observation, action))
    return moves


@pytest.mark.parametrize("form", REPLY_FORMS)
def test_each_form_is_read_in_both_games(form):
    assert played(form.format("l2")) == played(form.format("L2")) == ["l2"]
    for written in ("3 7", "3 to 7", "3->7", "3 → 7", "3, 7", "37", "from column 3 to column 7"):
        assert played(form.format(written), SPIDER) == ["3 7"], written
    assert played(form.format("3 to 7, 1 2"), SPIDER) == ["3 7", "1 2"]


@pytest.mark.parametrize(
    "reply",
    [
        "<think>Row 2 is weak.</think>l2",
        "<THINKING>Move: b4</THINKING>\r\n\r\nMove: l2\r\n",
        "[THINK]b4[/THINK]l2",
        "<think>b4</think>Move: t1<think>No.</think>Move: l2",
        "Move: l2\n<think>Or was it\nMove: b4",
        "Move: b4\nNo, that breaks a pair.\nMove: l2",
        "<answer>b4</answer> Wait. \\boxed{\\text{l2}}",
        "Move: b4\nOn second thoughts:\n**l2**",
        "Move: l2\nThat is better than **b4** or `t1`.",
        "l2\nThis makes a pair.",
        "Move: l2 (a pair of queens, and no loss)",
        "Move: l2 because it makes a pair.",
        "**Move**: `l2`",
        "### Final answer:\n\nl2\n\nGood luck!",
        "Final Answer: The final answer is $\\boxed{l2}$. I hope it is correct.",
        "The best move is l2.",
        '{"reason": "a pair", "move": "l2"}',
        "<answer>\nMove: l2\n</answer>",
        "Move: l2\nLegal moves: l0, l1",
        pytest.param("Move: " * 100_000 + "\nl2", id="a long repetition"),
    ],
)
def test_the_last_answer_outside_thinking_counts(reply):
    assert played(reply) == ["l2"]


@pytest.mark.parametrize(
    "reply",
    [
        None,
        "",
        " \n",
        "<think>Bad ideas first:\nb4",
        "<think>Move: b4</think>",
        "Move: b4\n</think>",
        "<think>a<think>b</think>\nb4\n</think>",
        CutOff("Bad ideas first:\nb4"),
        "I would not play b4",
        "Legal moves: l0, l1, l2",
        "Move: l0 or l1",
        "l0 l1 l2",
        "Move: l0\nNo.\nMove: l9",
        "Move: l0\nFinal Answer: none of them",
        "<answer>l0</answer><answer>the red one</answer>",
        "Move: 1 l0",
    ],
)
def test_a_reply_without_a_legal_last_answer_plays_nothing(reply):
    assert played(reply) == []


@pytest.mark.parametrize(
    "reply",
    [
        "l0, r1, k",
        "l0\nr1\nk",
        "Moves: l0; r1, then k.",
        "Moves:\n1. l0\n2. r1 (a pair)\n3. k",
        "<answer>\n- l0\n- r1\n- k\n</answer>",
        "I play [l0] [r1], [k]",
    ],
)
def test_several_moves_are_played_in_order(reply):
    assert played(reply) == ["l0", "r1", "k"]


def test_a_count_of_cards_is_kept():
    assert played("Move: 3 to 7 (2 cards)", SPIDER) == played("3 7 2", SPIDER) == ["3 7 2"]


PIECES = ["<think>", "</think>", "<answer>", "\\boxed{", "}", "[", "]", "Move:", "\n", "l2", "\x00"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_whatever_was_thought_the_answer_after_it_is_played(thought):
    played(thought)
    assert played(f"{thought}</think>t1") == ["t1"]
