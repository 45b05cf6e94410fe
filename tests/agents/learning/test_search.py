import pickle
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch

from solitaire_agents import evaluate, make
from solitaire_agents.learning import train
from solitaire_agents.learning.agent import load_policy
from solitaire_agents.learning.evaluator import Evaluator
from solitaire_agents.learning.lookahead import Lookahead
from solitaire_agents.learning.threads import torch_threads
from solitaire_agents.learning.weights import shipped_path
from solitaire_agents.records import read_header, to_arrays
from solitaire_envs import Simulator
from solitaire_envs.errors import InputError

SPIDER, POKER = "Spider-2Suit-v0", "PokerSlide-v0"
DEAL = 1_000_000
EFFORT = 0.25  # The least that compares two lines.


def moves(agent, env_id, deals, count, **rules):
    """The agent's first actions, a row for each deal."""
    envs = gym.make_vec(env_id, len(deals), on_illegal="raise", **agent.env_kwargs | rules)
    (observations, info), played = envs.reset(options={"deal": deals}), []
    for step in range(count):
        played.append(agent.act(observations, info["action_mask"], [step == 0] * len(deals)))
        observations, *_, info = envs.step(played[-1])
    return np.transpose(played).tolist()


class KnowsNothing:
    """A network that leaves a search only the rewards."""

    def log_probs_and_values(self, observations, masks):
        return np.where(masks, 0.0, -np.inf), self.values(observations, masks)

    def values(self, observations, masks):
        return np.zeros(len(masks))


@pytest.mark.slow
def test_it_beats_the_policy_that_it_searches_with():
    # A barely trained policy leaves so much to gain that a few games show it.
    run, options = (
        Path(__file__).parents[2] / "fixtures/run-format-1/poker-slide",
        {"deals": "validation", "batch_size": 8},
    )
    policy = evaluate(run, POKER, 8, **options)
    search = evaluate("search", POKER, 8, agent_kwargs={"weights": run, "rollout": 1}, **options)
    assert search.mean_score > policy.mean_score + 15


def test_with_no_network_it_finds_the_best_last_play():
    simulator, greedy = Simulator(POKER, obs_type="cards", reward="points"), make("greedy", POKER)
    states = simulator.deal(range(DEAL, DEAL + 8))
    while True:
        children, _ = simulator.step(states, greedy.act(simulator.observe(states), states.masks))
        if children.over.any():
            break
        states = children
    states = states[children.over]
    parents, actions = states.masks.nonzero()
    ends, rewards = simulator.step(states[parents], actions)
    masks = np.zeros_like(states.masks)
    masks[parents, actions] = ends.over
    lookahead = Lookahead(simulator, KnowsNothing(), gamma=1, move_cost=0, effort=12, rollout=0)
    lines = lookahead.best_lines(states, masks, np.arange(len(states), dtype=np.uint64))
    _, found = simulator.step(states, [line[0] for line in lines])
    assert found.tolist() == [rewards[ends.over & (parents == p)].max() for p in range(len(states))]


@pytest.mark.slow
def test_a_line_runs_until_a_card_shows():
    simulator = Simulator(SPIDER, obs_type="cards", reward="shaped", no_repeats=True)
    network = Evaluator(load_policy(shipped_path(SPIDER), SPIDER)[0])
    states, greedy = simulator.deal(range(DEAL, DEAL + 8)), make("greedy", SPIDER)
    for _ in range(25):
        states, _ = simulator.step(states, greedy.act(simulator.observe(states), states.masks))
    lookahead = Lookahead(simulator, network, gamma=0.99, move_cost=0.005, effort=0.5, rollout=1)
    lines = lookahead.best_lines(states, states.masks, np.zeros(len(states), np.uint64))
    lengths_to_a_card = []
    for game, line in enumerate(lines):
        state, hidden = states[game], []
        for action in line:
            hidden.append(simulator.unseen(state).sum())
            state, _ = simulator.step(state, [action])
        assert len(set(hidden)) == 1
        if simulator.unseen(state).sum() < hidden[0]:
            lengths_to_a_card.append(len(line))
        elif not state.over[0]:
            assert len(line) == 16
    assert len(lengths_to_a_card) > len(lines) / 2 and max(lengths_to_a_card) > 1


@pytest.mark.slow
@pytest.mark.parametrize("env_id", [SPIDER, POKER])
def test_play_depends_on_the_seed_and_the_game_alone(env_id):
    agent = make("search", env_id, effort=0.5, rollout=1)
    deals = [DEAL, DEAL + 1, DEAL + 2]
    together = moves(agent, env_id, deals, 25)
    assert moves(agent, env_id, deals[::-1], 25) == together[::-1]
    assert moves(agent, env_id, deals[1:2], 25) == together[1:2]
    assert (
        moves(make("search", env_id, seed=1, effort=0.5, rollout=1), env_id, deals, 25) != together
    )


@pytest.mark.parametrize("env_id", [SPIDER, POKER])
def test_the_network_gives_a_position_the_same_bits_in_any_batch(env_id):
    simulator = Simulator(env_id, obs_type="cards")
    states = simulator.deal(range(DEAL, DEAL + 300))
    seen, network = (
        simulator.observe(states),
        Evaluator(load_policy(shipped_path(env_id), env_id)[0]),
    )
    together = network.log_probs_and_values(seen, states.masks)
    for rows in (slice(0, 1), slice(1, 4), slice(250, 267)):
        alone = network.log_probs_and_values(seen[rows], states.masks[rows])
        assert all(np.array_equal(a, b[rows]) for a, b in zip(alone, together, strict=True))
    assert np.array_equal(network.values(seen, states.masks), together[1])


def test_it_obeys_a_narrower_mask_and_plans_again_when_its_move_is_not_made():
    agent, rng = make("search", SPIDER, effort=EFFORT), np.random.default_rng(0)
    envs = gym.make_vec(SPIDER, 3, **agent.env_kwargs)
    observations, info = envs.reset(options={"deal": range(DEAL, DEAL + 3)})
    for _ in range(20):
        masks = info["action_mask"] * (rng.random(info["action_mask"].shape) < 0.7)
        actions = agent.act(observations, masks)
        assert masks[range(3), actions].tolist() == masks.any(axis=1).tolist()
        observations, *_, info = envs.step(info["action_mask"].argmax(axis=1))


def test_it_takes_an_action_that_only_the_envs_rules_allow():
    agent = make("search", SPIDER, effort=EFFORT)
    observations, info = gym.make_vec(SPIDER, 1, **agent.env_kwargs).reset(seed=0)
    masks = 1 - info["action_mask"]
    assert masks[0, agent.act(observations, masks)[0]]


@pytest.mark.slow
def test_it_finishes_a_game_of_spider_under_other_rules():
    result = evaluate(
        "search",
        "Spider-1Suit-v0",
        2,
        deals="validation",
        batch_size=2,
        agent_kwargs={"effort": EFFORT, "weights": SPIDER},
        env_kwargs={"deal_on_empty": True},
    )
    assert result.truncated == 0
    assert result.mean_score >= 4


@pytest.mark.slow
@pytest.mark.parametrize(
    "choice", [{}, {"policy": "mlp"}, {"algo": "a2c"}, {"algo": "dqn"}], ids=str
)
def test_it_plays_with_any_runs_weights_and_its_record_names_them(choice, tmp_path):
    run, record = tmp_path / "run", tmp_path / "games.jsonl"
    train(
        POKER,
        run,
        steps=64,
        checkpoint_every=64,
        validation_games=1,
        tuning={"n_envs": 2},
        **choice,
    )
    keywords = {"effort": EFFORT, "weights": run, "rollout": 1}
    result = evaluate("search", POKER, 1, deals="validation", agent_kwargs=keywords, out=record)
    assert result.truncated == 0
    assert read_header(record).agent_digest == make(run, POKER).digest != make("ppo", POKER).digest
    arrays = to_arrays(record)
    assert np.take_along_axis(arrays["masks"], arrays["actions"][:, None], axis=1).all()


def test_a_used_agent_plays_on_after_arriving_with_read_only_arrays_as_ray_sends_it():
    agent, buffers = make("search", POKER, effort=EFFORT), []
    played = moves(agent, POKER, [DEAL], 3)
    sent = pickle.dumps(agent, 5, buffer_callback=buffers.append)
    arrived = pickle.loads(sent, buffers=[buffer.raw().tobytes() for buffer in buffers])
    assert moves(arrived, POKER, [DEAL], 3) == played


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"effort": 0}, "effort must be above 0"),
        ({"effort": 101}, "at most 100"),
        ({"effort": "high"}, "effort must be a finite number"),
        ({"rollout": -1}, "rollout must be"),
        ({"weights": 3}, "weights must be the path"),
        ({"weights": "runs/none"}, "neither a weights file nor a run"),
        ({"weights": SPIDER}, f"trained on {SPIDER}, not on {POKER}"),
        ({"depth": 2}, "takes no argument 'depth'"),
    ],
)
def test_a_bad_keyword_is_refused_with_the_cause(keywords, cause):
    with pytest.raises(InputError, match=cause):
        make("search", POKER, **keywords)


def test_observations_and_masks_of_the_wrong_kind_are_refused():
    agent = make("search", POKER)
    features, info = gym.make_vec(POKER, 2).reset(seed=0)
    cards, _ = gym.make_vec(POKER, 2, **agent.env_kwargs).reset(seed=0)
    with pytest.raises(InputError, match="observations"):
        agent.act(features, info["action_mask"])
    with pytest.raises(InputError, match="masks must have shape"):
        agent.act(cards, info["action_mask"][:1])


@pytest.mark.parametrize("name", ["ppo", "search"])
def test_a_network_plays_on_one_thread_and_leaves_the_setting_as_it_was(name):
    used = set()
    hook = torch.nn.modules.module.register_module_forward_hook(
        lambda *_: used.add(torch.get_num_threads())
    )
    agent = make(name, "PokerSlide-v0")
    observations, info = gym.make_vec("PokerSlide-v0", 1, **agent.env_kwargs).reset(seed=0)
    with hook, torch_threads(2):
        agent.act(observations, info["action_mask"])
        assert (used, torch.get_num_threads()) == ({1}, 2)
