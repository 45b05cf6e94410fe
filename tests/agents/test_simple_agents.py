import zlib
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
import scipy

from solitaire_agents import evaluate, make
from solitaire_agents.records import read_games
from solitaire_envs import ENV_IDS
from solitaire_envs.spider import CARDS
from solitaire_envs.spider.actions import DEAL, FIRST_SPLIT, RESIGN

POKER, SPIDER = "PokerSlide-v0", "Spider-1Suit-v0"


def play_alone(agent, env, deal):
    observation, info = env.reset(options={"deal": deal})
    steps, ended = [], False
    while not ended:
        first = np.array([not steps])
        action = int(agent.act(observation[None], info["action_mask"][None], first)[0])
        steps.append((observation, action))
        observation, _, terminated, truncated, info = env.step(action)
        ended = terminated or truncated
    return steps


@pytest.mark.parametrize("env_id", [POKER, "Spider-2Suit-v0"])
@pytest.mark.parametrize("name", ["random", "greedy"])
def test_play_is_legal_and_the_same_alone_as_in_a_batch(name, env_id, tmp_path):
    evaluate(name, env_id, 33, deals="validation", seed=5, out=tmp_path / "games")
    agent = make(name, env_id, seed=5)
    env = gym.make(env_id, on_illegal="raise", **agent.env_kwargs)
    games = list(read_games(tmp_path / "games"))
    assert len(games) == 33
    for game in games[::-8]:
        assert [action for _, action in play_alone(agent, env, game.deal)] == game.actions


@pytest.mark.parametrize("env_id", ENV_IDS)
@pytest.mark.parametrize("name", ["random", "greedy"])
def test_agents_play_on_through_autoreset_without_first(name, env_id):
    agent = make(name, env_id)
    envs = gym.make_vec(env_id, 4, on_illegal="raise", max_episode_steps=90, **agent.env_kwargs)
    observations, info = envs.reset(seed=0)
    endings = 0
    for _ in range(200):
        actions = agent.act(observations, info["action_mask"])
        observations, _, terminated, truncated, info = envs.step(actions)
        endings += (terminated | truncated).sum()
    assert endings >= 8


@pytest.mark.parametrize("env_id", [POKER, SPIDER])
@pytest.mark.parametrize("name", ["random", "greedy"])
def test_a_batch_of_the_wrong_shape_is_refused(name, env_id):
    agent = make(name, env_id)
    observations, info = gym.make_vec(env_id, 2, **agent.env_kwargs).reset(seed=0)
    with pytest.raises(ValueError, match="masks must have shape"):
        agent.act(observations, info["action_mask"][:, :50])
    with pytest.raises(ValueError, match="must have shape"):
        agent.act(observations[0], info["action_mask"][0])


def test_random_is_uniform_and_follows_its_seed():
    observations, info = gym.make_vec(POKER, 50).reset(seed=0)

    def draws(seed):
        agent = make("random", POKER, seed=seed)
        return np.ravel([agent.act(observations, info["action_mask"]) for _ in range(100)]).tolist()

    counts = Counter(draws(0))
    assert sorted(counts) == [*range(20), 80]
    assert scipy.stats.chisquare(list(counts.values())).pvalue > 0.001
    assert draws(0) == draws(0) != draws(1)


@pytest.mark.parametrize(
    ("env_id", "checksum"),  # From the release 0.1.0.
    list(zip(ENV_IDS, [2035587189, 3983531890, 4070226452, 4197872934], strict=True)),
)
def test_greedy_plays_the_moves_that_it_always_has(env_id, checksum):
    agent = make("greedy", env_id)
    envs = gym.make_vec(env_id, 50, **agent.env_kwargs)
    observations, info = envs.reset(options={"deal": range(1_000_000, 1_000_050)})
    running, moves = np.ones(50, bool), []
    while running.any():
        actions = agent.act(observations, info["action_mask"])
        moves += actions[running].tolist()
        observations, _, terminated, truncated, info = envs.step(actions)
        running &= ~(terminated | truncated)
    assert zlib.crc32(bytes(moves)) == checksum


def test_greedy_meets_its_floors():
    spider = evaluate("greedy", SPIDER, 1000)
    assert spider.win_rate >= 0.45
    assert spider.truncated == 0
    assert evaluate("greedy", POKER, 1000).mean_score >= 105


def test_greedy_poker_slide_takes_the_best_score_on_offer():
    agent = make("greedy", POKER)
    env = gym.make(POKER, **agent.env_kwargs).unwrapped
    observation, info = env.reset(seed=1)
    while info["action_mask"].any():
        position, scores = env.clone_state(), {}
        for action in np.flatnonzero(info["action_mask"]):
            scores[action] = env.step(action)[4]["score"]
            env.restore_state(position)
        observation, *_, info = env.step(agent.act(observation[None], info["action_mask"][None])[0])
        assert info["score"] == max(scores.values())


@pytest.mark.parametrize("deal_on_empty", [False, True])
@pytest.mark.parametrize("env_id", ENV_IDS[:3])
def test_greedy_spider_never_meets_a_position_twice(env_id, deal_on_empty):
    agent = make("greedy", env_id)
    env = gym.make(env_id, on_illegal="raise", deal_on_empty=deal_on_empty, **agent.env_kwargs)
    actions = []
    for deal in range(1_000_000, 1_000_020):
        steps = play_alone(agent, env, deal)
        assert len({observation.tobytes() for observation, _ in steps}) == len(steps) < 1000
        actions += [action for _, action in steps]
        if actions[-1] == RESIGN:
            assert CARDS.split(steps[-1][0])["deals_left"] == 0
    assert RESIGN in actions


def test_greedy_spider_splits_runs_to_fill_columns_and_then_deals(tmp_path):
    evaluate("greedy", SPIDER, 500, deals="validation", out=tmp_path / "games")
    games = [game.actions for game in read_games(tmp_path / "games")]
    splits = [(g, at) for g in games for at, action in enumerate(g) if FIRST_SPLIT <= action < DEAL]
    assert splits
    assert all(DEAL in actions[at : at + 10] for actions, at in splits)
