import copy
import functools
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest

from reference import poker_slide as reference
from solitaire_agents import evaluate, make
from solitaire_agents.games.poker_slide.planner import rollouts
from solitaire_agents.games.poker_slide.planner.agent import GAME, PokerSlidePlanner
from solitaire_agents.games.poker_slide.planner.orientations import TRANSPOSED, both_orientations
from solitaire_agents.games.poker_slide.planner.planner import Planner, exact_nodes
from solitaire_agents.games.poker_slide.planner.value import features
from solitaire_agents.games.poker_slide.planner.value import weights as storage
from solitaire_agents.records import read_games
from solitaire_envs import deck
from solitaire_envs.cards import CODES
from solitaire_envs.core.reading import read_states
from solitaire_envs.poker_slide import CARDS

POKER = "PokerSlide-v0"
VALIDATION = 1_000_000
OBJECTIVES = ["win", "points"]


@pytest.fixture
def remembered_hands(monkeypatch):
    hand = functools.cache(reference.hand)
    monkeypatch.setattr(reference, "hand", lambda cards: hand(tuple(cards)))


def start(cards, actions=()):
    env = gym.make(POKER, obs_type="cards", on_illegal="raise")
    observation, info = env.reset(options={"deck": cards})
    for action in actions:
        observation, _, _, _, info = env.step(action)
    return env, observation, info


def table_of(observation, seed=0):
    return read_states(GAME, observation[None], seed)["table"][0]


def play(agent, cards, opening=()):
    """The agent's observations and actions, and the final score."""
    env, observation, info = start(cards, opening)
    steps = []
    while info["action_mask"].any():
        action = int(agent.act(observation[None], info["action_mask"][None])[0])
        steps.append((observation.tobytes(), action))
        observation, _, _, _, info = env.step(action)
    return steps, info["score"]


def follow(cards, actions):
    game = reference.PokerSlide(list(cards))
    for action in actions:
        game.play(game.plays()[action])
    return game


def expected(game, worth, action=None):
    """The mean worth of the final score under perfect play, after `action` if one is given."""
    if action is None:
        if game.ended:
            return worth(game.score)
        return max(expected(game, worth, action) for action in game.plays())
    outcomes = []
    for place in range(1, len(game.stock)) or [0]:
        after = copy.copy(game)
        after.stock, after.reserves = list(game.stock), list(game.reserves)
        after.stock.insert(1, after.stock.pop(place))
        after.play(game.plays()[action])
        outcomes.append(expected(after, worth))
    return np.mean(outcomes)


@pytest.mark.slow
@pytest.mark.parametrize("objective", OBJECTIVES)
def test_it_wins_with_scores_far_above_150(objective):
    result = evaluate(
        "planner", POKER, 30, deals="validation", agent_kwargs={"objective": objective}
    )
    assert result.wins == 30
    assert result.mean_score > 360


@pytest.mark.slow
def test_search_beats_the_value_alone():
    shallow, deep = (
        evaluate(
            make("planner", POKER, objective="points", effort=effort),
            POKER,
            100,
            deals="validation",
        )
        for effort in (0.001, 0.5)
    )
    assert deep.mean_score > shallow.mean_score + 5


@pytest.mark.slow
@pytest.mark.parametrize(("objective", "effort"), [("win", 1), ("points", 1), ("points", 3)])
@pytest.mark.parametrize("same", [26, 31, 40, 47, 49])
def test_play_is_the_same_until_a_differing_card_shows(objective, effort, same):
    cards = deck(POKER, VALIDATION + same)
    other = cards[:same] + cards[same + 1 :] + [cards[same]]
    agent = PokerSlidePlanner("PokerSlide-v0", objective=objective, effort=effort)
    ours, theirs = play(agent, cards)[0], play(agent, other)[0]
    turns = np.cumsum([action < 20 or action == 80 for _, action in ours]).tolist()
    blind = turns.index(same - 25) + 1
    assert ours[:blind] == theirs[:blind]
    assert ours[blind][0] != theirs[blind][0]


def test_play_is_the_same_alone_as_in_a_batch_and_for_any_seed(tmp_path):
    evaluate("planner", POKER, 9, deals="validation", seed=5, out=tmp_path / "games")
    games = list(read_games(tmp_path / "games"))
    assert len(games) == 9
    for game in games[::-4]:
        steps, _ = play(make("planner", POKER), deck(POKER, game.deal))
        assert [action for _, action in steps] == game.actions


def test_threads_that_share_a_planner_get_the_plays_that_each_gets_alone():
    agent = make("planner", POKER, effort=0.5)
    decks = [deck(POKER, VALIDATION + game) for game in range(4)]
    alone = [play(agent, cards) for cards in decks]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(functools.partial(play, agent), decks)) == alone


def test_a_used_planner_plays_on_after_a_pickle_that_makes_arrays_read_only():
    agent, cards = make("planner", POKER, effort=0.2), deck(POKER, VALIDATION)
    game, buffers = play(agent, cards), []
    pickled = pickle.dumps(agent, protocol=5, buffer_callback=buffers.append)
    arrived = pickle.loads(pickled, buffers=[bytes(buffer.raw()) for buffer in buffers])
    assert play(arrived, cards) == game


def test_a_transposed_grid_gets_the_transposed_play():
    cards = deck(POKER, VALIDATION)
    transposed = [cards[5 * (cell % 5) + cell // 5] for cell in range(25)] + cards[25:]
    agent = PokerSlidePlanner("PokerSlide-v0", effort=0.001)
    ours, theirs = ([a for _, a in play(agent, grid)[0][:15]] for grid in (cards, transposed))
    assert TRANSPOSED[ours].tolist() == theirs


@pytest.mark.slow
@pytest.mark.parametrize(
    ("turns_left", "opening"),
    [(1, [80, 80, 80, 20]), (1, [80]), (2, [80, 80, 80, 20, 40]), (2, [])],
)
def test_the_ending_is_exact(turns_left, opening, remembered_hands):
    rng = random.Random(turns_left)
    cards = deck(POKER, VALIDATION + len(opening))
    actions = opening + rng.choices(range(20), k=27 - turns_left - opening.count(80))
    game = follow(cards, actions)
    _, observation, info = start(cards, actions)
    (action,) = PokerSlidePlanner("PokerSlide-v0", objective="points", effort=3).act(
        observation[None], info["action_mask"][None]
    )
    values = {action: expected(game, float, action) for action in game.plays()}
    assert values[action] == max(values.values()) > min(values.values())


@pytest.mark.slow
def test_the_objectives_differ_and_each_is_met_exactly(remembered_hands):
    cards = deck(POKER, VALIDATION + 157)
    actions = [80, 20, 80, 40, 80, 60, *[7] * 10, 4, 11, 12, 11, 18, 11, 19, 18, 10, 12, 14]
    game = follow(cards, actions)
    _, observation, info = start(cards, actions)
    to_win, for_points = (
        PokerSlidePlanner("PokerSlide-v0", objective=objective).act(
            observation[None], info["action_mask"][None]
        )[0]
        for objective in OBJECTIVES
    )
    chances = [expected(game, lambda score: score >= 150, action) for action in range(20)]
    points = [expected(game, float, action) for action in range(20)]
    assert chances[to_win] == max(chances) > chances[for_points]
    assert points[for_points] == max(points) > points[to_win]


@pytest.mark.parametrize("turns_left", [25, 14, 5])
def test_a_push_is_rated_as_the_grid_after_it_is(turns_left):
    """A push's rating is worked out from changes; a play to a reserve rates the whole grid."""
    weights = storage.read_tables(storage.SHIPPED)
    for name in ("reserves", "reserves_inputs"):  # They count the reserve that is then used.
        features.split(weights)[name][:] = 0
    planner, cards = Planner(weights, 0.001, to_win=False), deck(POKER, VALIDATION)
    opening = [80, 80, *random.Random(0).choices(range(20), k=25 - turns_left)]

    def ratings(actions):
        _, observation, info = start(cards, actions)
        planner.choose(table_of(observation), info["action_mask"] != 0)
        return planner.ratings.copy()

    afresh = [ratings([*opening, action])[80] for action in range(20, 60)]
    assert ratings(opening)[20:60] == pytest.approx(afresh, abs=0.01)


@pytest.mark.parametrize("turns_left", [27, 14, 2])
def test_the_network_adds_its_rectified_units_to_a_rating(turns_left):
    """Where the embeddings of a table are all alike, the units are known for any position."""
    actions = random.Random(0).choices(range(20), k=27 - turns_left)
    _, observation, info = start(deck(POKER, VALIDATION), actions)
    weights, allowed = storage.read_tables(storage.SHIPPED), info["action_mask"] != 0

    def ratings():
        planner = Planner(weights, 0.001, to_win=False)
        planner.choose(table_of(observation), allowed)
        return planner.ratings[:81][allowed]

    weights[features.LINE_INPUTS_AT :] = 0
    without, tables = ratings(), features.split(weights)
    lines, reserves, spares = np.random.default_rng(0).normal(size=(3, 32))
    tables["line_inputs"][:], tables["reserves_inputs"][:] = lines, reserves
    tables["spares_inputs"][:] = spares
    units = np.maximum(10 * lines + reserves + spares, 0)
    assert ratings() - without == pytest.approx(units[:16].sum() - units[16:].sum(), abs=0.01)


def test_roll_outs_do_not_depend_on_the_order_of_the_stock():
    _, observation, info = start(deck(POKER, VALIDATION + 1))
    planner, allowed = Planner(storage.shipped_weights(), 5, to_win=False), info["action_mask"] != 0
    tables = [table_of(observation, seed) for seed in range(6)]
    assert len({table["stock"].tobytes() for table in tables}) == 6
    assert len({planner.choose(table, allowed) for table in tables}) == 1


@pytest.mark.parametrize("game", range(4))
def test_roll_outs_of_the_last_card_but_one_find_the_best_play(game, remembered_hands):
    cards, actions = deck(POKER, VALIDATION + game), random.Random(game).choices(range(20), k=22)
    actions = [80, 20, 80, 40, 80, 60, *actions]
    starts, candidates = both_orientations(table_of(start(cards, actions)[1])), np.arange(16)
    best = rollouts.best_by_rollouts(
        storage.shipped_weights(), starts, candidates, 100, lambda *_: None
    )
    values = [expected(follow(cards, actions), float, action) for action in range(16)]
    assert values[best] == max(values) > min(values)


@pytest.mark.slow
def test_roll_outs_beat_the_value_alone():
    shallow, deep = (
        evaluate(
            "planner", POKER, 25, deals="validation", agent_kwargs={"effort": effort}
        ).mean_score
        for effort in (0.001, 4)
    )
    assert deep > shallow + 15


def test_the_size_of_the_game_tree():
    assert exact_nodes(unseen=0, full=0, unused=3) == 1
    assert exact_nodes(unseen=0, full=2, unused=0) == 1 + 40 + 40 * 20
    assert exact_nodes(unseen=1, full=0, unused=1) == 1 + 20 + (1 + 20)


def test_ended_games_are_skipped_whatever_they_show():
    _, observation, info = start(deck(POKER, VALIDATION))
    mask, agent = info["action_mask"], PokerSlidePlanner("PokerSlide-v0")
    actions = agent.act(np.stack([observation * 0, observation]), np.stack([mask * 0, mask]))
    assert actions[1] == agent.act(observation[None], mask[None])[0]
    assert agent.act(observation[None][:0], mask[None][:0]).shape == (0,)


@pytest.mark.parametrize("played", [0, 26])
def test_a_narrower_mask_is_obeyed(played):
    _, observation, _ = start(deck(POKER, VALIDATION), [0] * played)
    agent, masks = PokerSlidePlanner("PokerSlide-v0"), np.eye(81, dtype=np.int8)
    for action in (3, 17, 80):
        assert agent.act(observation[None], masks[[action]])[0] == action
    with pytest.raises(ValueError, match="no action that is legal"):
        agent.act(observation[None], masks[[20]])


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("grid", 0, "a card is missing"),
        ("hand", 1, "the hand must hold a card"),
        ("reserve_state", 1, "reserve 1 must hold a card"),
        ("reserves", CODES["AS"], "and none otherwise"),
        ("reserve_state", [0, 2, 0], "used before the one to its left"),
        ("grid", CODES["AS"], "shows twice"),
        ("discarded", 1, "shows twice"),
        ("turns_left", 5, "does not match the turns left"),
        ("turns_left", 28, "outside its space"),
    ],
)
def test_an_impossible_observation_is_refused(field, value, message):
    _, observation, info = start(deck(POKER, VALIDATION))
    observation[CARDS.slices[field]] = value
    with pytest.raises(ValueError, match=message):
        PokerSlidePlanner("PokerSlide-v0").act(observation[None], info["action_mask"][None])


def test_an_ended_game_with_an_allowed_action_is_refused():
    _, observation, info = start(deck(POKER, VALIDATION), [0] * 27)
    with pytest.raises(ValueError, match="ended game"):
        PokerSlidePlanner("PokerSlide-v0").act(observation[None], info["action_mask"][None] + 1)


def test_wrong_shapes_are_refused():
    features, _ = gym.make(POKER).reset(seed=0)
    _, observation, info = start(deck(POKER, VALIDATION))
    with pytest.raises(ValueError, match="obs_type"):
        PokerSlidePlanner("PokerSlide-v0").act(features[None], info["action_mask"][None])
    with pytest.raises(ValueError, match="masks must have shape"):
        PokerSlidePlanner("PokerSlide-v0").act(observation[None], info["action_mask"])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("effort", value) for value in (0, -1, float("nan"), 1e9, "1")],
        ("objective", "score"),
        ("seed", -1),
        ("depth", 3),
    ],
)
def test_a_bad_keyword_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        make("planner", POKER, **{name: value})
