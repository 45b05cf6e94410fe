"""What the simple agents do with observations that are not as the env gave them."""

from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest

from harness import ONE_ID_A_GAME, POKER_SLIDE
from solitaire_agents import evaluate, make, records
from solitaire_envs.cards import CODES, FIRST_CARD
from solitaire_envs.errors import InputError

SPIDER = "Spider-2Suit-v0"


def opening(name, env_id, **arguments):
    if name in ("ppo", "search"):
        pytest.importorskip("sb3_contrib")
    agent = make(name, env_id)
    envs = gym.make_vec(env_id, 3, **agent.env_kwargs, **arguments)
    observations, info = envs.reset(seed=0)
    return agent, envs.layout, observations, info["action_mask"]


@pytest.mark.slow
@pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
@pytest.mark.parametrize("name", ["greedy", "ppo"])
def test_rescaled_observations_are_refused_and_whole_floats_are_played(name, env_id):
    agent, layout, floats, masks = opening(name, env_id, obs_dtype="float32")
    with pytest.raises(InputError, match="neither rescaled nor normalised"):
        agent.act(floats / layout.high, masks)
    assert np.array_equal(agent.act(floats, masks), agent.act(floats.astype(np.int8), masks))


@pytest.mark.parametrize(
    ("name", "env_id", "field", "cause"),
    [
        ("greedy", SPIDER, "deals_left", "hold 84 cards, not 104"),
        ("greedy", POKER_SLIDE, "turns_left", "does not match the turns left"),
        ("ppo", POKER_SLIDE, "turns_left", "does not match the turns left"),
    ],
)
def test_an_impossible_running_game_is_refused_with_the_cause(name, env_id, field, cause):
    agent, layout, observations, masks = opening(name, env_id)
    layout.split(observations)[field][2] = 3
    with pytest.raises(InputError, match=f"position 2 is impossible: .*{cause}"):
        agent.act(observations, masks)
    masks[2] = 0
    assert masks[[0, 1], agent.act(observations, masks)[:2]].all()


def test_spiders_greedy_plays_the_cards_of_any_id_and_refuses_those_of_none():
    ids = [f"Spider-{suits}Suit-v0" for suits in (1, 2, 4)]
    for env_id in ids:
        agent, layout, observations, masks = opening("greedy", env_id)
        own = agent.act(observations, masks)
        for other in ids:
            assert np.array_equal(make("greedy", other).act(observations, masks), own)
        columns = layout.split(observations)["columns"][1]
        columns[columns >= FIRST_CARD] = CODES["KC"]
        with pytest.raises(InputError, match=r"position 1 is impossible: .* more of KC"):
            agent.act(observations, masks)


@pytest.mark.parametrize("name", ["greedy", pytest.param("search", marks=pytest.mark.slow)])
def test_an_agent_that_remembers_refuses_a_second_thread(name):
    agent, _, observations, masks = opening(name, SPIDER)
    refusals = []

    class Interrupting:
        """A `first` that calls the agent from another thread while it is being read."""

        def __array__(self, *arguments, **keywords):
            with ThreadPoolExecutor(1) as other:
                refusals.append(other.submit(agent.act, observations, masks).exception())
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        agent.act(observations, masks, Interrupting())
    assert isinstance(refusals[0], RuntimeError) and "one for each thread" in str(refusals[0])


def test_evaluations_and_replays_hand_agents_int8_features(tmp_path):
    dtypes = set()

    def first_legal(observation, mask):
        dtypes.add(observation.dtype)
        return mask.argmax()

    evaluate(first_legal, POKER_SLIDE, 1, deals="validation", out=(record := tmp_path / "r.jsonl"))
    header = records.read_header(record)
    dtypes |= {header.make_env().reset()[0].dtype, records.to_arrays(record)["observations"].dtype}
    assert dtypes == {np.dtype(np.int8)} and "obs_dtype" not in header.env_kwargs


def test_an_agent_plays_default_features_as_it_plays_int8():
    agent, _, floats, masks = opening("random", POKER_SLIDE)
    first = np.ones(len(masks), np.bool_)
    actions = [agent.act(seen, masks, first) for seen in (floats, floats.astype(np.int8))]
    assert floats.dtype == np.float32 and np.array_equal(*actions)
