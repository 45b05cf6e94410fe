import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import safetensors.torch
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, PPO

from solitaire_agents import GameDescription, evaluate, make
from solitaire_agents.cli import main
from solitaire_agents.learning import (
    PokerSlideRawNetwork,
    PokerSlideRawPolicy,
    QLambda,
    SpiderRawNetwork,
    SpiderRawPolicy,
    load_weights,
    train,
)
from solitaire_agents.learning.agent import PolicyAgent
from solitaire_agents.learning.features import NEVER
from solitaire_agents.learning.models import make_policy
from solitaire_agents.learning.settings import choose
from solitaire_agents.learning.weights import read_weights
from solitaire_agents.registry.descriptions import DESCRIPTIONS
from solitaire_envs import poker_slide, sample_actions, spider
from solitaire_envs.cards import FIRST_CARD
from solitaire_envs.errors import InputError
from solitaire_envs.sb3 import make_vec_env
from solitaire_envs.spider.actions import DEAL, FIRST_SPLIT

# Written by the first release with raw policies. Later ones must open them: never remake them.
RUNS = Path(__file__).parents[2] / "fixtures" / "run-format-1"
SPIDER, POKER = "Spider-4Suit-v0", "PokerSlide-v0"
NETWORKS = {SPIDER: SpiderRawNetwork, POKER: PokerSlideRawNetwork}
STORED = {SPIDER: "spider-raw", POKER: "poker-slide-raw"}
each_game = pytest.mark.parametrize("env_id", NETWORKS)


def positions(env_id, steps=14):
    envs = gym.make_vec(env_id, 24, obs_type="cards")
    (observations, info), rng = envs.reset(seed=0), np.random.default_rng(0)
    for _ in range(steps):
        observations, *_, info = envs.step(sample_actions(info["action_mask"], rng))
    return torch.tensor(observations), torch.tensor(info["action_mask"])


def network_of(env_id):
    """With every weight random, so that no symmetry holds only because some start at 0."""
    torch.manual_seed(0)
    network = NETWORKS[env_id](width=8).double()
    for weight in network.parameters():
        weight.requires_grad_(False).normal_(0, 0.3)
    return network


@each_game
def test_exactly_the_legal_actions_are_scored_whatever_the_types(env_id):
    network, (observations, masks) = network_of(env_id), positions(env_id)
    logits, values = network(observations, masks)
    assert torch.equal(logits > NEVER, masks != 0)
    assert values.shape == (24,)
    assert len(logits[masks != 0].unique()) > 24
    assert torch.equal(network(observations.float(), masks.bool())[0], logits)
    assert torch.equal(network(observations)[1], values)


@each_game
def test_a_batch_with_no_legal_action_is_no_error(env_id):
    observations, masks = positions(env_id)
    assert (network_of(env_id)(observations, 0 * masks)[0] == NEVER).all()


@each_game
def test_features_and_a_misshapen_mask_are_refused(env_id):
    network, (observations, masks) = network_of(env_id), positions(env_id)
    with pytest.raises(InputError, match="another game or obs_type"):
        network(torch.tensor(gym.make_vec(env_id, 2).reset(seed=0)[0]))
    with pytest.raises(InputError, match=r"observation\[None\]"):
        network(observations[0], masks[0])
    with pytest.raises(InputError, match="masks must have shape"):
        network(observations, masks[:3])


@each_game
@pytest.mark.parametrize(
    "spoil", [lambda x: 2 * x, lambda x: -x, lambda x: x + 256, lambda x: x / 2, lambda x: x / 0]
)
def test_observations_outside_the_space_are_refused(env_id, spoil):
    with pytest.raises(InputError, match="as the env does"):
        network_of(env_id)(spoil(positions(env_id)[0].long()))


@pytest.mark.parametrize(
    ("actions", "cause"),
    [(np.zeros(24, int), "takes tensors")]
    + [(torch.full((24,), action), "whole numbers from 0 to 80") for action in (-1, 0.5, 81)],
)
def test_only_real_actions_are_valued(actions, cause):
    with pytest.raises(InputError, match=cause):
        network_of(POKER).value_of(positions(POKER)[0], actions)


@pytest.mark.parametrize("policy", ["MlpPolicy", SpiderRawPolicy])
def test_q_lambda_refuses_a_policy_with_no_action_values(policy):
    with pytest.raises(InputError, match="subclass of RawQPolicy"):
        QLambda(policy, make_vec_env(SPIDER, 2, obs_type="cards"))


def test_q_lambda_is_not_advised_for_a_game_without_a_q_network():
    with pytest.raises(InputError, match=f"{SPIDER} has none"):
        choose(SPIDER, algo="q-lambda")


@pytest.mark.parametrize(
    ("env_id", "game", "places"),
    [(SPIDER, spider, ["columns"]), (POKER, poker_slide, ["grid", "hand", "reserves"])],
)
def test_the_names_of_the_suits_do_not_matter(env_id, game, places):
    network, (observations, masks) = network_of(env_id), positions(env_id)
    renamed, suits = observations.clone(), torch.tensor([2, 0, 3, 1], dtype=torch.int8)
    for cards in map(game.CARDS.split(renamed).get, places):
        cards[:] = cards.where(cards < FIRST_CARD, cards - cards % 4 + suits[cards.long() % 4])
    if env_id == POKER:
        discarded = game.CARDS.split(renamed)["discarded"]
        discarded[..., suits.long()] = discarded.clone()
    assert not torch.equal(renamed, observations)
    torch.testing.assert_close(network(renamed, masks), network(observations, masks))


def test_the_order_of_spiders_columns_does_not_matter():
    network, (observations, _) = network_of(SPIDER), positions(SPIDER)
    order, shuffled = torch.randperm(10), observations.clone()
    spider.CARDS.split(shuffled)["columns"][:] = spider.CARDS.split(observations)["columns"][
        :, order
    ]
    moves = torch.arange(FIRST_SPLIT).view(10, 10)[order][:, order].flatten()
    splits = torch.arange(FIRST_SPLIT, DEAL).view(10, -1)[order].flatten()
    actions = torch.cat([moves, splits, torch.tensor([DEAL, DEAL + 1])])
    logits, values = network(observations)
    torch.testing.assert_close(network(shuffled), (logits[:, actions], values))


@pytest.mark.parametrize("mirrored", [False, True], ids=["transposed", "mirrored"])
def test_turns_and_mirrors_of_poker_slides_grid_do_not_matter(mirrored):
    """These two make all eight."""
    network, (observations, _) = network_of(POKER), positions(POKER)
    turned, grid = observations.clone(), poker_slide.CARDS.split(observations)["grid"]
    poker_slide.CARDS.split(turned)["grid"][:] = grid.flip(2) if mirrored else grid.mT
    left, right, top, bottom = torch.arange(80).view(4, 4, 5).unbind(1)
    sides = [right, left, top.flip(1), bottom.flip(1)] if mirrored else [top, bottom, left, right]
    actions = torch.cat([torch.stack(sides, 1).flatten(), torch.tensor([80])])
    action_values, values = network(observations)
    torch.testing.assert_close(network(turned), (action_values[:, actions], values))


@pytest.mark.parametrize(
    ("env_id", "measure", "most"),
    [("Spider-1Suit-v0", "win_rate", 0.05), (POKER, "mean_score", 25)],
)
@pytest.mark.slow
def test_an_untrained_network_has_no_skill(env_id, measure, most):
    """Spider goes by wins, since `no_repeats` alone leads to some foundations."""
    results = []
    for seed in range(4):
        torch.manual_seed(seed)
        settings = choose(env_id, policy="raw")
        agent = PolicyAgent(make_policy(settings), settings, 0)
        results.append(getattr(evaluate(agent, env_id, 8, deals="validation"), measure))
    assert np.mean(results) < most


def test_the_value_of_one_action_is_its_value_among_all():
    network, (observations, masks) = network_of(POKER), positions(POKER)
    action_values, values = network(observations, masks)
    for action, legal in enumerate(masks.T != 0):
        alone = network.value_of(observations, torch.full((24,), action))
        torch.testing.assert_close(alone[legal], action_values[legal, action])
    assert torch.equal(values, action_values.amax(1))


@pytest.mark.parametrize("algorithm", [MaskablePPO, PPO, A2C])
def test_other_algorithms_refuse_a_policy_of_action_values(algorithm):
    with pytest.raises(InputError, match="QLambda"):
        algorithm(PokerSlideRawPolicy, make_vec_env(POKER, 2, obs_type="cards"))


def test_q_lambda_trains_saves_and_loads_in_a_stock_call(tmp_path):
    envs, arguments = make_vec_env(POKER, 8, obs_type="cards"), {"width": 4, "temperature": 2.0}
    model = QLambda(PokerSlideRawPolicy, envs, n_steps=8, n_epochs=1, policy_kwargs=arguments)
    before = [weight.clone() for weight in model.policy.parameters()]
    model.learn(128).save(tmp_path / "model")
    assert not any(map(torch.equal, before, model.policy.parameters()))
    model.policy.save(tmp_path / "policy")
    seen = positions(POKER)
    expected = model.policy.logits_and_values(*seen)
    loaded = QLambda.load(tmp_path / "model").policy, PokerSlideRawPolicy.load(tmp_path / "policy")
    for policy in loaded:
        torch.testing.assert_close(policy.logits_and_values(*seen), expected)


@pytest.mark.parametrize(
    ("env_id", "steps", "least"), [("Spider-1Suit-v0", 100_000, 4), (POKER, 60_000, 60)]
)
@pytest.mark.slow
def test_a_short_run_learns(env_id, steps, least, tmp_path):
    """Untrained networks score from 1 to 3.7 foundations."""
    options = {"steps": steps, "checkpoint_every": steps, "validation_games": 30}
    tuning = {"n_envs": 64, "batch_size": 128}
    assert train(env_id, tmp_path, policy="raw", tuning=tuning, **options)[-1]["mean_score"] > least


@each_game
def test_stored_weights_give_a_plain_network_the_logits_that_they_gave(env_id):
    probe = safetensors.torch.load_file(RUNS / f"{STORED[env_id]}-logits.safetensors")
    load_weights(network := NETWORKS[env_id](width=4), RUNS / STORED[env_id])
    logits, _ = network(probe["observations"], probe["masks"])
    torch.testing.assert_close(logits, probe["logits"], atol=1e-3, rtol=1e-4)
    with pytest.raises(InputError, match=r"do not fit here.*'raw' policy of width 4"):
        load_weights(NETWORKS[env_id](), RUNS / STORED[env_id])


@each_game
@pytest.mark.slow
def test_a_raw_run_plays_alike_in_any_batch_and_inside_a_search(env_id, tmp_path):
    run, brief = RUNS / STORED[env_id], {"env_kwargs": {"max_episode_steps": 60}}
    for size in (1, 3):
        out = tmp_path / str(size)
        evaluate(run, env_id, 3, deals="validation", batch_size=size, out=out, **brief)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()
    observations, masks = (part[:2].numpy() for part in positions(env_id, steps=0))
    assert masks[[0, 1], make("search", env_id, weights=run).act(observations, masks)].all()


@each_game
def test_a_raw_run_cannot_start_from_described_weights(env_id, tmp_path):
    with pytest.raises(InputError, match=r"do not fit here.*give --policy game"):
        train(env_id, tmp_path / "run", policy="raw", init="ppo")
    assert not (tmp_path / "run").exists()


@each_game
@pytest.mark.slow
def test_a_stored_raw_run_resumes(env_id, tmp_path):
    run = shutil.copytree(RUNS / STORED[env_id], tmp_path / "run")
    before = read_weights(run / "checkpoint.safetensors").curve
    assert train(env_id, run, resume=True, steps=before[-1]["steps"] + 1)[:-1] == before


def test_a_game_without_a_raw_network_says_so(monkeypatch, tmp_path, capsys):
    monkeypatch.setitem(DESCRIPTIONS, POKER, GameDescription())
    assert main(["train", POKER, "--policy=raw", f"--out={tmp_path / 'run'}"]) == 2
    assert "has no policy 'raw'" in capsys.readouterr().err
