import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest

from solitaire_agents import evaluate, make
from solitaire_agents.solution import Solution, Solver
from solitaire_envs.errors import InputError
from solitaire_envs.spider.actions import DEAL, RESIGN

ENV_ID = "Spider-4Suit-v0"
DEALS = [1_000_000, 1_000_001]


class Dealer(Solver):
    """Deals the stock out and resigns."""

    solved = 0

    def solve(self, observation):
        self.solved += 1
        deals_left = int(self._layout.split(observation)["deals_left"])
        return Solution([DEAL] * deals_left + [RESIGN], exhaustive=False)


def opened(open_cards=True):
    envs = gym.make_vec(ENV_ID, 2, obs_type="cards", open_cards=open_cards)
    observations, info = envs.reset(options={"deal": DEALS})
    return envs, observations, info["action_mask"]


@pytest.mark.slow
def test_each_game_is_solved_once_and_a_copy_goes_on_with_its_line():
    envs, observations, masks = opened()
    agent = Dealer(ENV_ID)
    for action in [DEAL] * 5 + [RESIGN]:
        assert agent.act(observations, masks).tolist() == [action] * 2
        observations, *_, info = envs.step([action] * 2)
        agent, masks = pickle.loads(pickle.dumps(agent)), info["action_mask"]
    assert agent.solved == 2


def test_a_game_that_leaves_its_line_is_solved_again():
    envs, observations, masks = opened()
    agent = Dealer(ENV_ID)
    agent.act(observations, masks)
    observations, *_, info = envs.step([DEAL, masks[1].argmax()])
    assert info["action_mask"][:, DEAL].all()  # So the mask alone does not give it away.
    agent.act(observations, info["action_mask"])
    assert agent.solved == 3


def test_a_game_with_an_empty_mask_is_not_solved():
    _, observations, masks = opened()
    agent = Dealer(ENV_ID)
    agent.act(observations, 0 * masks)
    assert agent.act(observations, masks * [[0], [1]])[1] == DEAL
    assert agent.solved == 1


def test_bad_batches_are_refused():
    _, observations, masks = opened()
    agent = Dealer(ENV_ID)
    with pytest.raises(InputError, match="observations must have shape"):
        agent.act(opened(open_cards=False)[1], masks)
    with pytest.raises(InputError, match="masks must have shape"):
        agent.act(observations, masks[:1])
    masks[1, DEAL] = 0
    with pytest.raises(InputError, match="mask 1 forbids the solver's line"):
        agent.act(observations, masks)


def test_a_second_thread_is_refused():
    inside, refused = threading.Event(), threading.Event()

    class Slow(Dealer):
        def solve(self, observation):
            inside.set()
            refused.wait()
            return super().solve(observation)

    _, observations, masks = opened()
    agent = Slow(ENV_ID)
    with ThreadPoolExecutor(1) as pool:
        acting = pool.submit(agent.act, observations, masks)
        acting.add_done_callback(lambda _: inside.set())
        inside.wait()
        try:
            with pytest.raises(RuntimeError, match="one for each thread"):
                agent.act(observations, masks)
        finally:
            refused.set()
    assert np.array_equal(acting.result(), [DEAL, DEAL])


def test_a_solver_is_evaluated_with_open_cards_only():
    agent = make("solver", ENV_ID)
    assert evaluate(agent, ENV_ID, 2, deals="validation", env_kwargs={"open_cards": True}).wins == 2
    with pytest.raises(InputError, match="--open-cards"):
        evaluate(agent, ENV_ID, 2, deals="validation")
