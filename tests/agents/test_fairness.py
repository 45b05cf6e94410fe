"""The agents that search play alike on two decks until a card that differs shows."""

import gymnasium as gym
import numpy as np
import pytest

from solitaire_agents import make
from solitaire_envs import deck

# The places in a deck of cards that a game shows late: in Spider, the lowest face-down cards and
# the last two deals.
SHOWN_LATE = {
    "Spider-2Suit-v0": [*range(10), *range(84, 104)],
    "PokerSlide-v0": [*range(40, 52)],
}


def play(agent, env_id, cards):
    """Each observation, with the action that the agent takes there."""
    env = gym.make(env_id, on_illegal="raise", **agent.env_kwargs)
    observation, info = env.reset(options={"deck": cards})
    first, over = True, False
    while not over:
        (action,) = agent.act(observation[None], info["action_mask"][None], np.array([first]))
        yield observation, action
        observation, _, over, _, info = env.step(action)
        first = False


def moves_in_common(name, env_id, deal):
    """Every move must be the same until a card that differs shows."""
    cards, late = np.array(deck(env_id, deal)), SHOWN_LATE[env_id]
    others = cards.copy()
    others[late] = np.roll(cards[late], 1)
    games = (play(make(name, env_id, effort=0.3), env_id, d.tolist()) for d in (cards, others))
    for moves, ((seen, action), (also_seen, other)) in enumerate(zip(*games, strict=True)):
        if not np.array_equal(seen, also_seen):
            return moves
        assert action == other
    pytest.fail("no card that differs was shown")


@pytest.mark.slow
@pytest.mark.parametrize("env_id", SHOWN_LATE)
@pytest.mark.parametrize("name", ["planner", "search"])
def test_play_does_not_depend_on_unseen_cards(name, env_id):
    # A good player may dig straight down one column, so a single deal can show too little.
    common = [moves_in_common(name, env_id, deal) for deal in range(1_000_000, 1_000_004)]
    assert sum(moves >= 10 for moves in common) >= 2
