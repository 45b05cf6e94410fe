import functools
import weakref

import gymnasium as gym
import numpy as np
import pytest

from harness import POKER_SLIDE
from solitaire_agents import analyse, evaluate, make, records
from solitaire_agents.games.spider.analyst import advice
from solitaire_agents.games.spider.analyst.calibration import IDENTITY, SUFFIX, load_calibration
from solitaire_agents.games.spider.planner.planner import Planner
from solitaire_agents.games.spider.planner.tree import NO_LEAF
from solitaire_agents.games.spider.planner.value.weights import weights_path
from solitaire_agents.registry.analysts import make_analyst
from solitaire_envs import Simulator, text
from solitaire_envs.errors import InputError
from solitaire_envs.spider import CARDS
from solitaire_envs.spider.actions import DEAL, RESIGN

pytestmark = pytest.mark.slow
ONE_SUIT, SPIDER = "Spider-1Suit-v0", "Spider-2Suit-v0"
QUICK = 0.01


@functools.cache
def positions(env_id, deal=1_000_001, every=9, **rules):
    """Some observations and masks of a game of the planner's, and then its last."""
    env, agent = gym.make(env_id, obs_type="cards", **rules), make("planner", env_id, effort=QUICK)
    (seen, info), rows, over = env.reset(options={"deal": deal}), [], False
    while not over:
        rows.append((seen, info["action_mask"]))
        seen, _, over, _, info = env.step(agent.act(seen[None], info["action_mask"][None])[0])
    return tuple(map(np.array, zip(*rows[::every], (seen, info["action_mask"]), strict=True)))


@functools.cache
def analysed(env_id):
    return analyse(env_id, *positions(env_id), effort=QUICK)


def after(env_id, observation, actions, **rules):
    """The observation after the actions, and after which of them a card showed."""
    simulator = Simulator(env_id, obs_type="cards", **rules)
    states, shown = simulator.from_observations(observation[None], seed=0), []
    for action in actions:
        unseen, (states, _) = simulator.unseen(states).sum(), simulator.step(states, [action])
        shown.append(simulator.unseen(states).sum() < unseen or states.over[0])
    return simulator.observe(states)[0], shown, states.masks[0]


def columns_of(observation):
    return sorted(map(bytes, CARDS.split(observation)["columns"]))


@pytest.mark.parametrize("env_id", [SPIDER, POKER_SLIDE])
def test_every_legal_action_has_a_value_and_the_choice_the_highest(env_id):
    (seen, masks), found = positions(env_id), analysed(env_id)
    assert np.array_equal(np.isfinite(found.action_values), masks != 0)
    for game in range(len(seen) - 1):
        values, (best, *others) = found.action_values[game], found.lines[game]
        assert found.values[game] == np.nanmax(values) == values[found.actions[game]] == best.value
        assert best.actions[0] == found.actions[game]
        assert [line.value for line in others] == sorted((x.value for x in others), reverse=True)
        for line in best, *others:
            assert line.value <= values[line.actions[0]]
            assert not any(after(env_id, seen[game], line.actions)[1][:-1])
        assert after(env_id, seen[game], best.actions)[1][-1]
    assert np.nanmin(found.action_values) < 0.8 * found.values.max()


@pytest.mark.parametrize("env_id", [SPIDER, POKER_SLIDE])
def test_an_ended_game_is_worth_its_result(env_id):
    states = Simulator(env_id, obs_type="cards").from_observations(positions(env_id)[0][-1:], 0)
    found = analysed(env_id)
    assert found.values[-1] == (states.won if env_id == SPIDER else states.scores)[0]
    assert (found.lines[-1], found.actions[-1]) == ([], 0)


@pytest.mark.parametrize("env_id", [SPIDER, POKER_SLIDE])
def test_an_answer_depends_on_its_own_position_alone(env_id):
    seen, found = positions(env_id)[0], analysed(env_id)
    again = analyse(env_id, seen[[3, 1]].astype(np.float32), effort=QUICK)
    assert np.array_equal(again.action_values, found.action_values[[3, 1]], equal_nan=True)
    assert again.lines == [found.lines[3], found.lines[1]]


def test_a_move_that_can_be_taken_back_ties_exactly():
    (seen, masks), found, ties, losses = positions(SPIDER), analysed(SPIDER), 0, 0
    for game in range(0, len(seen) - 1, 3):
        for action in np.flatnonzero(masks[game, :DEAL])[:6]:
            moved, _, mask = after(SPIDER, seen[game], [action])
            back = (after(SPIDER, moved, [each])[0] for each in np.flatnonzero(mask[:DEAL]))
            if columns_of(seen[game]) in map(columns_of, back):
                assert found.action_values[game, action] == found.values[game]
                ties += 1
            else:
                losses += found.action_values[game, action] < found.values[game]
    assert ties > 10 and losses > 3


def test_the_order_of_the_columns_changes_no_value():
    seen = positions(SPIDER)[0][2:5].copy()
    fields = seen.view(CARDS.dtype)
    fields["columns"] = fields["columns"][:, :, ::-1]
    assert (
        analyse(SPIDER, seen, effort=QUICK).values.tolist() == analysed(SPIDER).values[2:5].tolist()
    )


@pytest.mark.parametrize("env_id", [SPIDER, POKER_SLIDE])
def test_what_the_mask_forbids_has_no_value_and_is_not_chosen(env_id):
    seen, masks = (rows[:4].copy() for rows in positions(env_id))
    masks[range(4), analysed(env_id).actions[:4]] = 0
    found = analyse(env_id, seen, masks, effort=QUICK)
    assert np.array_equal(np.isfinite(found.action_values), masks != 0)
    assert all(masks[game, line.actions[0]] for game in range(4) for line in found.lines[game])
    assert np.array_equal(found.values, np.nanmax(found.action_values, axis=1))


def test_any_one_action_that_a_mask_leaves_is_chosen():
    seen, masks = positions(SPIDER)
    game = np.flatnonzero(masks[:, RESIGN])[0]
    only = np.eye(masks.shape[1], dtype=np.int8)[np.flatnonzero(masks[game])[-6:]]
    found = analyse(SPIDER, seen[[game] * len(only)], only, effort=QUICK)
    assert found.actions.tolist() == only.argmax(axis=1).tolist()
    assert found.values[-1] == 0 < found.values.max()


def test_a_deal_on_an_empty_column_has_a_value_only_under_that_rule():
    seen, masks = positions(SPIDER, every=1, deal_on_empty=True)
    gaps = (CARDS.split(seen)["columns"][:, :, 0] == 0).any(axis=1) & (masks[:, DEAL] != 0)
    seen, masks = seen[gaps][:1], masks[gaps][:1]
    by_rule = analyse(SPIDER, seen, effort=QUICK, deal_on_empty=True).action_values
    assert 0 < by_rule[0, DEAL] == analyse(SPIDER, seen, masks, QUICK).action_values[0, DEAL]
    assert np.isnan(analyse(SPIDER, seen, effort=QUICK).action_values[0, DEAL])


def test_poker_slides_last_push_is_exact():
    env = gym.make(POKER_SLIDE, obs_type="cards").unwrapped
    env.reset(options={"deal": 1_000_000})
    seen, *_, info = [env.step(action) for action in [80, *range(20), *range(5)]][-1]
    values = analyse(POKER_SLIDE, seen[None], effort=QUICK).action_values[0]

    def best_score(action):
        before, (*_, over, _, info) = env.clone_state(), env.step(action)
        legal = np.flatnonzero(info["action_mask"])
        score = info["score"] if over else max(map(best_score, legal))
        env.restore_state(before)
        return score

    legal = np.flatnonzero(info["action_mask"])
    assert len(legal) == 41 and values[legal].tolist() == list(map(best_score, legal))
    assert len(set(values[legal])) > 3


def advised_game(env_id, deal, **rules):
    """Asked afresh at every move. Returns whether it won."""
    env = gym.make(env_id, obs_type="cards", on_illegal="raise", **rules)
    (seen, info), met, over = env.reset(options={"deal": deal}), set(), False
    analyst = make_analyst(env_id, {"effort": QUICK})
    while not over:
        key = tuple(columns_of(seen))
        assert key not in met
        met.add(key)
        action = analyst.best_line(seen, info["action_mask"]).actions[0]
        seen, _, over, cut, info = env.step(action)
        assert not cut
    return info["is_success"]


@pytest.mark.parametrize("no_repeats", [False, True])
def test_asked_afresh_at_every_move_it_never_repeats_a_position(no_repeats):
    assert sum(advised_game(ONE_SUIT, deal, no_repeats=no_repeats) for deal in (2, 1_000_000)) == 2


def test_even_if_every_attempt_fails_no_position_comes_twice(monkeypatch):
    monkeypatch.setattr(advice, "ATTEMPTS", [])
    advised_game(ONE_SUIT, 1_000_001)  # It asserts that, and that the game ends.


FAR_FROM_TIDY = """\
0: QC JC TC 9C 8C 7C 6C 5D 4S AH
1: 8D 9S
2: ?? ?? ?? ?? ?? QC JC JH TC
3: ?? ?? ?? ?? 4C 3H 2H AH 8S 5H 4H 5S 4D 3D 2D AD
4: 4H 3H KC KH QH JH TH 9H 8H 7H 6S 5D 4D 3S 2S KS QS JS TH
5: ?? ?? ?? KD QD JD TS 9D 8D
6: JS TS 9S 8S 7S KS
7: ?? ?? ?? KH QH JD TD 9D 8H 7D 8C 7C 7D 6S 5C 4C 3C 2C AC
8: 7S
9: 2D AD 3S
stock: 10
"""


def test_two_long_ways_to_one_goal_do_not_lead_through_each_other():
    env_id = "Spider-4Suit-v0"
    seen, analyst, met = text.parse_position(env_id, FAR_FROM_TIDY), make_analyst(env_id, {}), []
    for _ in range(3):
        met.append(seen.tobytes())
        mask = Simulator(env_id, obs_type="cards").from_observations(seen[None], 0).masks[0]
        seen, *_ = after(env_id, seen, analyst.best_line(seen, mask).actions[:1])
        assert seen.tobytes() not in met


def test_a_certain_win_is_worth_1_and_giving_it_up_nothing():
    columns = ["KS QS JS TS 9S 8S 7S 6S 5S 4S 3S", "2S AS", *[""] * 8]
    written = "".join(f"{place}: {cards}\n" for place, cards in enumerate(columns))
    seen = text.parse_position(ONE_SUIT, f"{written}stock: 0\nfoundations:{' S' * 7}")
    found = analyse(ONE_SUIT, seen[None], effort=QUICK)
    assert (found.values[0], found.action_values[0, RESIGN]) == (1, 0)
    assert [line.actions for line in found.lines[0]] == [[10]]
    assert analyse(ONE_SUIT, after(ONE_SUIT, seen, [10])[0][None]).values.tolist() == [1]


def test_with_stock_left_it_fills_the_columns_even_if_no_search_does(monkeypatch):
    written = "".join(f"{place}: {cards}\n" for place, cards in enumerate(["KS QS JS", *[""] * 9]))
    written = written.replace("1: ", "1: KS QS JS TS 9S 8S 7S 6S 5S 4S 3S 2S")
    seen = text.parse_position(ONE_SUIT, f"{written}stock: 50\nfoundations: S S S")
    monkeypatch.setattr(Planner, "decide", lambda *arguments: (NO_LEAF, []))
    found = analyse(ONE_SUIT, seen[None], effort=QUICK)
    actions = found.lines[0][0].actions
    assert after(ONE_SUIT, seen, actions)[1] == [False] * (len(actions) - 1) + [True]
    assert actions[-1] == DEAL and found.values[0] > 0.5
    only_resign = np.eye(len(found.action_values[0]), dtype=np.int8)[[RESIGN]]
    assert analyse(ONE_SUIT, seen[None], only_resign, QUICK).actions[0] == RESIGN


def test_a_finished_analyst_frees_its_memory_at_once():
    analyst = make_analyst(SPIDER, {"effort": QUICK})
    analyst.analyse(*(rows[1] for rows in positions(SPIDER)))
    memory = weakref.ref(analyst._planner)
    del analyst
    assert memory() is None


def twice_a_card(seen, masks):
    seen.view(CARDS.dtype)["columns"][0, 0, :5, 4] = 4
    seen.view(CARDS.dtype)["columns"][0, 0, :5, 5] = [4, 4, 4, 4, 0]
    return {"observations": seen}


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (twice_a_card, "position 0 is impossible: .* more of AS"),
        (lambda seen, masks: {"observations": seen[0]}, "must have shape"),
        (lambda seen, masks: {"observations": seen, "masks": masks[::-1]}, "illegal in position"),
        (lambda seen, masks: {"observations": seen, "effort": 0}, "effort"),
        (lambda seen, masks: {"observations": seen, "reward": "win"}, "not a rule option"),
    ],
)
def test_bad_input_is_refused_with_the_cause(spoil, cause):
    with pytest.raises(InputError, match=cause):
        analyse(SPIDER, **spoil(*(rows[:2].copy() for rows in positions(SPIDER))))


@pytest.mark.parametrize("suits", [1, 2, 4])
def test_the_shipped_calibration_is_of_the_shipped_weights(suits, tmp_path):
    assert not np.array_equal(load_calibration(weights_path(suits)), IDENTITY)
    other = tmp_path / "other.safetensors"
    other.write_bytes(weights_path(1 if suits > 1 else 2).read_bytes())
    assert np.array_equal(load_calibration(other), IDENTITY)
    other.with_suffix(SUFFIX).write_bytes(weights_path(suits).with_suffix(SUFFIX).read_bytes())
    with pytest.raises(InputError, match="not a calibration of"):
        load_calibration(other)


@pytest.mark.parametrize("open_cards", [False, True])
def test_a_records_labels_are_those_of_analyse(tmp_path, open_cards):
    path, rules = tmp_path / "games.jsonl", {"open_cards": open_cards, "max_episode_steps": 6}
    evaluate("greedy", POKER_SLIDE, 2, first_deal=2**32, env_kwargs=rules, out=path)
    arrays = records.to_arrays(path, "features", values=True, effort=QUICK)
    seen = records.to_arrays(path, "cards", open_cards=False)
    found = analyse(POKER_SLIDE, seen["observations"], effort=QUICK)
    assert "values" not in seen and len(found.values) == 12
    assert arrays["values"] == pytest.approx(found.values)
    assert arrays["action_values"] == pytest.approx(found.action_values, nan_ok=True)
    assert arrays["best_actions"].tolist() == found.actions.tolist()
