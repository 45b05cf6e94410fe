import pickle
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest

import solitaire_agents
import solitaire_envs
from harness import stacked
from solitaire_agents.games.spider.planner import budget
from solitaire_agents.games.spider.planner.budget import ONE_SUIT, SEVERAL_SUITS, budget_of
from solitaire_agents.games.spider.planner.candidates import MOST_CANDIDATES
from solitaire_envs import text
from solitaire_envs.checks.arguments import DEAL_SETS
from solitaire_envs.spider import CARDS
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


# The stock is 2 4 6 6 6 T T K K K, so none of the dealt cards will fit another.
BEFORE_A_BLOCKING_DEAL = """
0: 3S AS
1: QS JS TS 9S 8S QS
2: 3S 4S
3: 4S 7S
4: 9S 5S
5: AS QS JS 8S
6: JS 2S
7: 3S AS 5S
8: 5S 7S
9: 9S 8S 7S 2S
stock: 10
foundations: S S S S S
"""


@pytest.mark.slow
def test_at_one_suit_it_keeps_the_last_deal_from_blocking_a_won_game(monkeypatch):
    simulator = solitaire_envs.Simulator(IDS[1], obs_type="cards")
    seen = text.parse_position(IDS[1], BEFORE_A_BLOCKING_DEAL)

    def share_won(style):
        monkeypatch.setattr(budget, "ONE_SUIT", style)
        agent = solitaire_agents.make("planner", IDS[1])
        states = simulator.from_observations(seen[None], seed=0)
        while CARDS.records(simulator.observe(states))["deals_left"].any():
            before = states
            action = agent.act(simulator.observe(states), states.masks)
            states = simulator.step(states, action)[0]
        states = simulator.resample_hidden(before[[0] * 200], seed=0)
        states = simulator.step(states, action.repeat(200))[0]
        agent = solitaire_agents.make("planner", IDS[1], effort=EFFORT)
        while not states.over.all():
            actions = agent.act(simulator.observe(states), states.masks)
            states = simulator.step(states, actions)[0]
        return states.won.mean()

    assert share_won(ONE_SUIT) > 0.7
    assert share_won(ONE_SUIT._replace(last_deal=None)) < 0.4


@pytest.mark.parametrize("style", [ONE_SUIT, SEVERAL_SUITS])
def test_a_decision_gets_more_time_the_more_the_game_is_in_doubt(style):
    sure, hopeless, likely, even = (budget_of(1, chance, style) for chance in (1, 0, 0.9, 0.5))
    assert 0 < sure.usual < hopeless.usual < likely.usual < even.usual
    assert sure.last_chance == even.last_chance
    assert budget_of(1e-9, 1, style) == tuple(min(number, 1) for number in style.even)
    assert budget_of(100, 0.5, style).card_candidates <= MOST_CANDIDATES


def test_a_record_is_not_carried_on_in_another_style(monkeypatch, tmp_path):
    given = {"deals": "validation", "agent_kwargs": {"effort": EFFORT}, "out": tmp_path / "a.jsonl"}
    with monkeypatch.context() as earlier:
        earlier.setattr(budget, "ONE_SUIT", SEVERAL_SUITS)
        solitaire_agents.evaluate("planner", IDS[1], 1, **given)
    with pytest.raises(ValueError, match="agent_digest"):
        solitaire_agents.evaluate("planner", IDS[1], 2, **given)


def test_the_first_search_is_smaller_in_the_easier_game():
    def first_search(env_id):
        agent = solitaire_agents.make("planner", env_id, effort=EFFORT)
        observations, info = gym.make_vec(env_id, 1, **agent.env_kwargs).reset(seed=0)
        agent.act(observations, info["action_mask"])
        with agent._planner as planner:
            return planner.budget.usual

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
