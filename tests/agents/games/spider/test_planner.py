import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest

import solitaire_agents
import solitaire_envs
from harness import stacked
from solitaire_agents.games.spider.planner.candidates import MAX_CANDIDATES
from solitaire_agents.games.spider.planner.config import Config
from solitaire_agents.games.spider.planner.plan import Plan
from solitaire_agents.games.spider.planner.planner import Planner
from solitaire_agents.games.spider.planner.tree import BEFORE_DEAL
from solitaire_agents.games.spider.planner.value.weights import load_weights, weights_path
from solitaire_agents.games.spider.planner.workspace import gather_candidates
from solitaire_envs.checks.arguments import DEAL_SETS
from solitaire_envs.spider import CARDS
from solitaire_envs.spider.actions import DEAL as DEAL_ACTION
from solitaire_envs.spider.actions import RESIGN

IDS = {1: "Spider-1Suit-v0", 2: "Spider-2Suit-v0", 4: "Spider-4Suit-v0"}
DEAL = DEAL_SETS["validation"][0]
EFFORT = 0.03


def play(env_id, options, opening=(), agent=None, **arguments):
    """The observations and actions of the planner's game, and its last info."""
    agent = agent or solitaire_agents.make("planner", env_id, effort=EFFORT)
    env = gym.make(env_id, on_illegal="raise", **agent.env_kwargs, **arguments)
    observation, info = env.reset(options=options)
    for action in opening:
        observation, _, _, _, info = env.step(action)
    seen, actions, terminated = [], [], False
    while not terminated:
        seen.append(observation.tobytes())
        actions.append(agent.act(observation[None], info["action_mask"][None], [not actions])[0])
        observation, _, terminated, truncated, info = env.step(actions[-1])
        assert not truncated
    return seen, actions, info


@pytest.mark.slow
@pytest.mark.parametrize("env_id", IDS.values())
def test_it_plays_the_same_until_a_differing_card_shows(env_id):
    rng, shared_moves = np.random.default_rng(0), []
    for deal in range(DEAL, DEAL + 6):
        deck = solitaire_envs.deck(env_id, deal)
        # The two lowest rows, and in every other game the whole stock, else its last three deals.
        places = [*range(20), *range(54 if deal % 2 else 74, 104)]
        other = np.array(deck)
        other[places] = rng.permutation(other[places])
        (seen, actions, _), (other_seen, other_actions, _) = (
            play(env_id, {"deck": cards}) for cards in (deck, other.tolist())
        )
        same = next(step for step in range(len(seen)) if seen[step] != other_seen[step])
        assert actions[:same] == other_actions[:same]
        shared_moves.append(same)
    assert sum(shared_moves) > 40


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [{}, {"no_repeats": True}, {"deal_on_empty": True}])
def test_it_never_loops_and_resigns_only_when_the_stock_is_gone(arguments):
    resigned = 0
    for deal in range(DEAL, DEAL + 15):
        seen, actions, _ = play(IDS[4], {"deal": deal}, **arguments)
        assert len(set(seen)) == len(seen)
        if actions[-1] == RESIGN:
            resigned += 1
            assert CARDS.split(np.frombuffer(seen[-1], np.int8))["deals_left"] == 0
    assert resigned > 0


@pytest.mark.slow
@pytest.mark.parametrize(("suits", "wins"), [(1, 36), (2, 24), (4, 6)])
def test_it_wins(suits, wins):
    result = solitaire_agents.evaluate(
        "planner", IDS[suits], 40, deals="validation", agent_kwargs={"effort": 0.1}
    )
    assert result.wins >= wins
    assert result.truncated == 0


def test_the_budget_grows_with_the_uncertainty_of_the_outcome():
    sure, hopeless, likely, even = (Config().scaled(1, 3, chance) for chance in (1, 0, 0.9, 0.5))
    assert 0 < sure.nodes < hopeless.nodes < likely.nodes < even.nodes == Config().nodes
    assert sure.last_chance_nodes == even.last_chance_nodes
    assert Config().scaled(1e-9, 3, 1) == Config(*[1] * 8)


def test_the_budget_grows_as_the_stock_runs_out():
    config = Config(nodes=1000, nodes_after_card=100, nodes_after_deal=100, uncertainty_power=0)
    planner, budgets = Planner(4, load_weights(weights_path(4)), config), []
    env = gym.make(IDS[4], obs_type="cards")
    seen = [env.reset(options={"deal": DEAL})[0]] + [env.step(DEAL_ACTION)[0] for _ in range(5)]
    for observation in seen:
        planner.read(CARDS.records(observation[None]))
        budgets.append(planner.budget_for(Plan.zeros()[0], effort=1))
    for before, after in itertools.pairwise(budgets):
        assert before.nodes < after.nodes and before.nodes_after_deal == after.nodes_after_card


def test_a_search_that_the_network_guides_finds_better_leaves():
    guided, unguided = (load_weights(weights_path(4)) for _ in range(2))
    unguided["heuristic"]["trust"] = 0
    planners, gains = [Planner(4, weights, Config()) for weights in (guided, unguided)], []
    for deal in range(DEAL, DEAL + 10):
        for seen in play(IDS[4], {"deal": deal})[0][::5]:
            for planner in planners:
                planner.read(CARDS.records(np.frombuffer(seen, np.int8)[None].copy()))
                planner.search_real(Plan.zeros()[0], 2000)
            gains.append(planners[0].chance - planners[1].chance)
    assert np.mean(gains) > np.std(gains) / np.sqrt(len(gains))


def test_no_configuration_gets_more_candidates_than_there_is_room_for():
    planner = Planner(4, load_weights(weights_path(4)), Config(leaf_margin=1000.0))
    env = gym.make(IDS[4], obs_type="cards")
    env.reset(options={"deal": DEAL + 1})
    for _ in range(4):
        observation, *_ = env.step(DEAL_ACTION)
    counts = []
    planner.read(CARDS.records(observation[None]))
    for room in (MAX_CANDIDATES - 1, 1000):
        planner.search_real(Plan.zeros()[0], 20_000)
        counts.append(gather_candidates(planner.workspaces, BEFORE_DEAL, room))
    assert counts == [MAX_CANDIDATES - 1, MAX_CANDIDATES]


def test_the_first_search_is_smaller_in_the_easier_game():
    def first_search(env_id):
        agent = solitaire_agents.make("planner", env_id, effort=EFFORT)
        observations, info = gym.make_vec(env_id, 1, **agent.env_kwargs).reset(seed=0)
        agent.act(observations, info["action_mask"])
        with agent._planner as planner:
            return planner.budget_for(agent._plans[0], EFFORT).nodes

    assert 2 * first_search(IDS[1]) < first_search(IDS[4])


def test_it_deals_onto_empty_columns_that_cannot_be_filled():
    script = stacked.two_cards_left(IDS[1])
    _, _, info = play(IDS[1], {"deck": script.deck}, script.actions)
    assert info["score"] > 4


def test_a_batch_a_used_agent_and_a_copy_all_play_like_a_fresh_agent():
    agent = solitaire_agents.make("planner", IDS[2], effort=EFFORT)
    deals = range(DEAL, DEAL + 3)
    envs = gym.make_vec(IDS[2], 3, **agent.env_kwargs)
    observations, info = envs.reset(options={"deal": deals})
    played = []
    for _ in range(40):
        played.append(agent.act(observations, info["action_mask"]))
        observations, _, _, _, info = envs.step(played[-1])
    assert len(pickle.dumps(agent)) < 1_000_000
    for deal, actions in zip(deals, np.transpose(played), strict=True):
        for player in (None, agent, pickle.loads(pickle.dumps(agent))):
            assert play(IDS[2], {"deal": deal}, agent=player)[1][:40] == actions.tolist()


@pytest.mark.slow
def test_bad_input_is_refused():
    for keywords in ({"effort": 0}, {"effort": 1e9}, {"effort": "high"}, {"objective": "win"}):
        with pytest.raises(ValueError, match=next(iter(keywords))):
            solitaire_agents.make("planner", IDS[1], **keywords)
    agent = solitaire_agents.make("planner", IDS[1])
    observations, info = gym.make_vec(IDS[4], 1, obs_type="cards").reset(seed=0)
    with pytest.raises(ValueError, match=r"impossible: .* more of .* than the game's deck"):
        agent.act(observations, info["action_mask"])
    with pytest.raises(ValueError, match="obs_type"):
        agent.act(gym.make_vec(IDS[1], 1).reset(seed=0)[0], info["action_mask"])
    assert agent.act(observations, np.zeros_like(info["action_mask"])).shape == (1,)


def test_a_second_thread_is_told_to_make_its_own():
    agent = solitaire_agents.make("planner", IDS[4], effort=EFFORT)
    observations, info = gym.make_vec(IDS[4], 1, obs_type="cards").reset(seed=0)

    def act():
        return agent.act(observations, info["action_mask"], [True]).tolist()

    alone = act()
    with ThreadPoolExecutor(1) as other_thread:
        with agent._planner, pytest.raises(RuntimeError, match="one for each thread"):
            other_thread.submit(act).result()
        assert other_thread.submit(act).result() == alone


@pytest.mark.slow
def test_it_plays_with_read_only_arrays():
    agent = solitaire_agents.make("planner", IDS[1], effort=EFFORT)
    _, actions, _ = play(IDS[1], {"deal": DEAL}, agent=agent)
    buffers = []
    pickled = pickle.dumps(agent, 5, buffer_callback=buffers.append)
    sent = pickle.loads(pickled, buffers=[bytes(buffer.raw()) for buffer in buffers])
    assert play(IDS[1], {"deal": DEAL}, agent=sent)[1] == actions
