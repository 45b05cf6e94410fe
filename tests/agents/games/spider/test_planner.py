import pickle

import gymnasium as gym
import numpy as np
import pytest

import solitaire_agents
import solitaire_envs
from harness import stacked
from solitaire_agents.games.spider.planner import evaluators, train, tune
from solitaire_agents.games.spider.planner.gradient import add_gradient, expected_gain
from solitaire_agents.games.spider.planner.network import NETWORK, UNITS
from solitaire_agents.games.spider.planner.plan import effort_of
from solitaire_agents.games.spider.planner.selfplay import SelfPlay
from solitaire_envs.core.arguments import DEAL_SETS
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


@pytest.mark.parametrize(("suits", "wins"), [(1, 36), (2, 24), (4, 6)])
def test_it_wins(suits, wins):
    result = solitaire_agents.evaluate(
        "planner", IDS[suits], 40, deals="validation", agent_kwargs={"effort": 0.1}
    )
    assert result.wins >= wins
    assert result.truncated == 0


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


def test_bad_input_is_refused():
    for keywords in ({"effort": 0}, {"effort": 1e9}, {"effort": "high"}, {"objective": "win"}):
        with pytest.raises(ValueError, match=next(iter(keywords))):
            solitaire_agents.make("planner", IDS[1], **keywords)
    agent = solitaire_agents.make("planner", IDS[1])
    observations, info = gym.make_vec(IDS[4], 1, obs_type="cards").reset(seed=0)
    with pytest.raises(ValueError, match="not a position of Spider-1Suit-v0"):
        agent.act(observations, info["action_mask"])
    with pytest.raises(ValueError, match="obs_type"):
        agent.act(gym.make_vec(IDS[1], 1).reset(seed=0)[0], info["action_mask"])
    assert agent.act(observations, np.zeros_like(info["action_mask"])).shape == (1,)


def test_self_play_is_the_agents_play():
    evaluator, player = evaluators.load_evaluator(evaluators.shipped_path("2-suit"), 2), SelfPlay(2)
    agent = solitaire_agents.make("planner", IDS[2], effort=EFFORT)
    for deal in range(DEAL, DEAL + 3):
        _, actions, info = play(IDS[2], {"deal": deal}, agent=agent)
        assert player.play(deal, evaluator, agent._efforts) == info["score"]
        assert player.steps == len(actions)


def test_a_step_down_the_gradient_brings_the_network_nearer_its_target():
    evaluator, player = evaluators.load_evaluator(evaluators.shipped_path("4-suit"), 4), SelfPlay(4)
    player.play(DEAL, evaluator, effort_of(200))
    ends, nets = player.ends[:1].copy(), evaluator["nets"][0].copy()
    scratch = np.zeros(2 * UNITS, np.float32)

    def gain():
        end, net = ends.view(np.recarray)[0], nets.view(np.recarray)[ends["kind"][0]]
        return expected_gain(net, end, scratch[:UNITS], scratch[UNITS:])

    before, slope = gain(), np.zeros(2, NETWORK)
    add_gradient(nets, slope, ends, float(ends["formula"][0] + before + 1), 1.0, 0.0, scratch)
    direction = slope.view(np.float32)
    nets.view(np.float32)[:] -= 0.01 * direction / (direction @ direction)
    assert gain() - before == pytest.approx(0.01, rel=0.05)


def test_tuning_and_training_carry_on_after_a_stop(tmp_path, monkeypatch):
    whole, stopped = tmp_path / "whole.safetensors", tmp_path / "stopped.safetensors"
    for path, generations in ((whole, 2), (stopped, 1), (stopped, 2)):
        tune.tune(path, generations=generations, games=1, positions=50)
    formula = evaluators.load_evaluator(whole, 4)["formula"]
    assert formula == evaluators.load_evaluator(stopped, 4)["formula"]
    assert formula != evaluators.first_evaluator(4)["formula"]

    monkeypatch.setattr(train, "GAMES_A_ROUND", 8)
    out, nets = tmp_path / "trained.safetensors", []
    for rounds in (1, 1, 2):
        train.train(whole, out, rounds=rounds, positions=50)
        nets.append(evaluators.load_evaluator(out, 4)["nets"].tobytes())
    assert nets[0] == nets[1] != nets[2]
    with pytest.raises(ValueError, match="write to another file"):
        train.train(whole, out, rounds=3, positions=60)
