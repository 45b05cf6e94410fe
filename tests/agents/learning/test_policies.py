import base64
import json
import zipfile

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO

from solitaire_agents.games.poker_slide.policy import describe as poker
from solitaire_agents.games.spider.policy import describe as spider
from solitaire_agents.learning import PokerSlidePolicy, SpiderPolicy, load_weights
from solitaire_envs import poker_slide, sample_actions
from solitaire_envs.cards import CODES
from solitaire_envs.sb3 import make_vec_env
from solitaire_envs.spider import CARDS
from solitaire_envs.spider.actions import DEAL, RESIGN

SPIDER, POKER = "Spider-2Suit-v0", "PokerSlide-v0"
GAMES = [(SPIDER, SpiderPolicy), (POKER, PokerSlidePolicy)]


def model_of(env_id, policy, **keywords):
    envs = make_vec_env(env_id, 16, obs_type="cards")
    return MaskablePPO(policy, envs, n_steps=8, batch_size=64, n_epochs=2, seed=0, **keywords)


def spider_position(*columns, deals_left=0):
    """Columns as text, with ## for a face-down card; the others hold a king each."""
    observation = np.zeros((1, CARDS.size), np.int8)
    fields = CARDS.split(observation)
    for index, text in enumerate([*columns, *["KC"] * (10 - len(columns))]):
        cards = [CODES.get(card, 1) for card in text.split()]
        fields["columns"][0, index, : len(cards)] = cards
    fields["deals_left"][0] = deals_left
    return observation


def spider_moves(*columns):
    _, _, moves, actions = spider.describe(spider_position(*columns), np.ones((1, 212), bool))
    return dict(zip(actions.tolist(), moves, strict=True))


def top_row(cards, discarded=""):
    """The network's row for a top line of these cards, in a grid of low clubs and diamonds."""
    observation = np.zeros((1, poker_slide.CARDS.size), np.int8)
    fields = poker_slide.CARDS.split(observation)
    filler = [rank + suit for rank in "23456789TJQ" for suit in "CD"]
    fields["grid"][0].flat = [CODES[card] for card in cards.split() + filler[:20]]
    fields["hand"][0], fields["turns_left"][0] = CODES["QC"], 27 - len(discarded.split())
    for card in discarded.split():
        fields["discarded"][0].flat[CODES[card] - 4] = 1
    lines, plays = poker.describe(observation, np.eye(81, dtype=bool)[[80]])
    return lines[plays["lines"][0, 0]]


@pytest.mark.parametrize(("env_id", "policy"), GAMES)
def test_it_trains_saves_and_loads_in_a_stock_call(env_id, policy, tmp_path):
    model = model_of(env_id, policy, policy_kwargs={"width": 8})
    before = [weight.clone() for weight in model.policy.parameters()]
    model.learn(256).save(tmp_path / "model")
    assert not any(map(torch.equal, before, model.policy.parameters()))
    model.policy.save(tmp_path / "policy")
    observations, masks = model.env.reset(), model.env.action_masks()
    expected, _ = model.predict(observations, action_masks=masks, deterministic=True)
    for loaded in MaskablePPO.load(tmp_path / "model"), policy.load(tmp_path / "policy"):
        action, _ = loaded.predict(observations[3], action_masks=masks[3], deterministic=True)
        assert action == expected[3]


@pytest.mark.parametrize(("env_id", "policy"), GAMES)
def test_a_zip_that_names_the_policy_as_the_first_release_did_loads(
    env_id, policy, tmp_path, monkeypatch
):
    model, module = model_of(env_id, policy), "solitaire_agents.learning.policies"
    with monkeypatch.context() as patch:
        patch.setattr(policy, "__module__", module)
        model.save(tmp_path / "model.zip")
    stored = json.loads(zipfile.Path(tmp_path / "model.zip", "data").read_bytes())
    pickled = base64.b64decode(stored["policy_class"][":serialized:"])
    assert module.encode() in pickled and len(pickled) < 100  # By name, and not by value.
    loaded = MaskablePPO.load(tmp_path / "model.zip").policy
    assert type(loaded) is policy
    assert all(map(torch.equal, loaded.parameters(), model.policy.parameters()))


@pytest.mark.parametrize(("env_id", "policy"), GAMES)
def test_draws_are_legal_and_agree_with_sb3s_distribution(env_id, policy):
    model = model_of(env_id, policy)
    load_weights(model.policy, env_id)
    observations = model.env.reset()
    for _ in range(60):
        seen, masks = torch.as_tensor(observations), model.env.action_masks()
        actions, _, log_probs = model.policy(seen, action_masks=masks)
        assert masks[np.arange(16), actions].all()
        stock = model.policy.get_distribution(seen, masks)
        _, again, entropy = model.policy.evaluate_actions(seen, actions, torch.tensor(masks * 1.0))
        for ours, theirs in (
            (log_probs, again),
            (again, stock.log_prob(actions)),
            (entropy, stock.entropy()),
        ):
            torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=0)
        observations, *_ = model.env.step(actions.numpy())


def test_draws_follow_the_chances():
    policy = model_of(SPIDER, SpiderPolicy).policy
    seen = torch.as_tensor(spider_position("5S", "6H", "6S", deals_left=1)).repeat(4000, 1)
    masks = np.isin(np.arange(212), [1, 2, DEAL]) * np.ones((4000, 1))
    chances = policy.get_distribution(seen[:1], masks[:1]).distribution.probs[0].detach()
    drawn = policy(seen, action_masks=masks)[0].bincount(minlength=212) / 4000
    torch.testing.assert_close(drawn, chances, atol=0.03, rtol=0)


def test_an_impossible_poker_observation_is_refused():
    with pytest.raises(ValueError, match="shows twice"):
        top_row("KS KS KH KD KC")


def test_any_spider_observation_of_the_space_and_any_mask_give_finite_numbers():
    model = model_of(SPIDER, SpiderPolicy)
    space, rng = model.observation_space, np.random.default_rng(0)
    observations = np.array(
        [space.low, space.high, *rng.integers(0, space.high + 1, (30, *space.shape))]
    )
    for share in 0, 0.5, 1:
        masks = rng.random((32, model.action_space.n)) < share
        assert all(
            part.isfinite().all()
            for part in model.policy(torch.tensor(observations), action_masks=masks)
        )


def test_a_value_alone_is_the_one_that_comes_with_the_logits():
    policy, seen = model_of(SPIDER, SpiderPolicy).policy, spider_position("## 5S", "6H", "")
    torch.testing.assert_close(policy.predict_values(seen), policy.logits_and_values(seen)[1])


def test_a_new_policy_is_unlikely_to_resign():
    policy = model_of(SPIDER, SpiderPolicy).policy
    masks = np.isin(np.arange(212), [1, RESIGN])
    chances = policy.get_distribution(spider_position("5S", "6H"), masks).distribution.probs
    assert 0 < chances[0, RESIGN] < 0.01


@pytest.mark.parametrize(("env_id", "obs_type"), [(SPIDER, "features"), (POKER, "cards")])
def test_the_wrong_observation_is_refused_with_the_way_out(env_id, obs_type):
    with pytest.raises(ValueError, match='obs_type="cards"'):
        MaskablePPO(SpiderPolicy, make_vec_env(env_id, 2, obs_type=obs_type))


def test_a_spider_move_is_described_by_what_it_leaves():
    moves = spider_moves("## ## 7S 6S", "9H 8S", "7H", "")
    assert sorted(moves)[:5] == [1, 2, 3, 13, 21]
    whole, part, split = moves[1], moves[2], moves[100]
    assert (whole["count"], whole["in_suit"], whole["splits_run"]) == (2, 1, 0)
    assert (whole["source"]["turns_up"], whole["source"]["last_rank"]) == (1, 0)
    assert (whole["target"]["run"], whole["target"]["ordered"], whole["target"]["runs"]) == (
        3,
        4,
        2,
    )
    assert (part["count"], part["in_suit"], part["splits_run"]) == (1, 0, 1)
    assert (split["to_empty"], split["change"]["empty"]) == (1, -1)
    assert moves[21]["change"]["empty"] == 1


def test_a_completed_run_leaves_its_column():
    move = spider_moves("AS", "## " + " ".join(rank + "S" for rank in "KQJT98765432"))[1]
    assert (move["completes"], move["target"]["turns_up"], move["source"]["empty"]) == (1, 1, 1)


def test_the_order_of_the_columns_does_not_matter():
    policy = model_of(SPIDER, SpiderPolicy).policy
    columns = "## 7S 6S", "9H 8S", "7H"
    (one, value), (other, same) = (
        policy.logits_and_values(spider_position(*order)) for order in (columns, columns[::-1])
    )
    torch.testing.assert_close((one[0, [1, 2, 21]], value), (other[0, [21, 20, 1]], same))


def test_spider_scores_every_legal_move_but_those_to_a_second_empty_column():
    envs = gym.make_vec("Spider-1Suit-v0", 16, obs_type="cards", no_repeats=True)
    policy = model_of(SPIDER, SpiderPolicy).policy
    load_weights(policy, "Spider-1Suit-v0")
    (observations, info), mirrored = envs.reset(seed=0), 0
    for _ in range(120):
        masks = info["action_mask"] != 0
        empty = CARDS.split(observations)["columns"][:, :, 0] == 0
        expected = masks.copy()
        expected[:, :100] &= ~np.tile(empty & (empty.cumsum(1) > 1), 10)
        mirrored += (masks != expected).sum()
        logits = policy.logits_and_values(observations, masks)[0]
        np.testing.assert_array_equal(logits > -1e6, expected)
        observations, *_, info = envs.step(logits.argmax(1).numpy())
    assert mirrored


def test_a_poker_play_gains_what_the_env_pays():
    envs, rng = gym.make_vec(POKER, 32, obs_type="cards"), np.random.default_rng(0)
    observations, info = envs.reset(seed=0)
    for _ in range(27):
        masks = info["action_mask"] != 0
        _, plays = poker.describe(observations, np.ones_like(masks))
        np.testing.assert_array_equal(plays["place"], np.flatnonzero(masks))
        gains = np.zeros(masks.shape)
        gains[masks] = plays["gain"]
        actions = sample_actions(info["action_mask"], rng)
        observations, rewards, *_, info = envs.step(actions)
        np.testing.assert_array_equal(gains[np.arange(32), actions], rewards)


@pytest.mark.parametrize(
    ("cards", "discarded", "expected"),
    [
        ("AS KS QS JS 2H", "", {"draws_of_four": 1, "royal_draw": 4, "loose_draw_ends": 1}),
        ("AS KS 2H QS JS", "", {"four_of_suit": 1, "suit_outs": 9, "loose_draw_ends": 0}),
        ("AS KS QS JS 2H", "TS", {"draws_of_four": 0, "royal_draw": 0, "suit_outs": 8}),
        ("AS 2S 3S 4S KH", "", {"draws_of_four": 1, "draws_of_three": 1, "royal_draw": 0}),
        ("KS KH KD 2S 3H", "", {"three": 1, "three_outs": 1, "loose_rank_seconds": 1}),
        ("KS KH KD 2S 3H", "KC", {"three": 1, "three_outs": 0, "points": 10}),
        ("KS KH 2S 2H AS", "", {"pairs": 2, "pair_can_be_four": 1, "pair_in_grid": 2}),
    ],
)
def test_a_line_is_described_by_what_it_can_become(cards, discarded, expected):
    row = top_row(cards, discarded)
    assert {name: row[name] for name in expected} == expected
