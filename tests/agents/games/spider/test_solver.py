import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest

from reference.spider import Spider
from solitaire_agents import make
from solitaire_agents.games.spider.solver import agent as solver
from solitaire_agents.games.spider.solver.replay import played_to_the_end
from solitaire_envs.cards import CODES, FACE_DOWN, RANKS, SUITS
from solitaire_envs.core.reading import read_states
from solitaire_envs.errors import InputError
from solitaire_envs.registry.ids import load_game
from solitaire_envs.spider import OPEN_CARDS
from solitaire_envs.spider.actions import DEAL, RESIGN

FOUR_SUITS = "Spider-4Suit-v0"
VALIDATION = 1_000_000
DEAD_STOCK = "KS KH KD KC AS AH AD AC 7S 7H"  # Nothing can move once it is dealt.


def opened(env_id=FOUR_SUITS, deal=VALIDATION, **rules):
    env = gym.make(env_id, obs_type="cards", open_cards=True, **rules)
    return env, *env.reset(options={"deal": deal})


def outcome(env, actions):
    """The last info of a line that must be legal and must end the game in time."""
    for action in actions:
        _, _, over, truncated, info = env.step(action)
        assert not info["illegal"] and not truncated
    assert over
    return info


def descending(suit, high, low):
    return " ".join(rank + suit for rank in RANKS[RANKS.index(low) : RANKS.index(high) + 1][::-1])


def position(columns, stock="", suits=SUITS, deal_on_empty=False):
    """A reference game with one set of each of the suits left. Cards not named lie face down."""
    game = Spider([], deal_on_empty=deal_on_empty)
    game.up = [column.split() for column in columns] + [[] for _ in range(10 - len(columns))]
    game.stock = stock.split()
    named = {*game.stock, *(card for column in game.up for card in column)}
    rest = [rank + suit for suit in suits for rank in RANKS if rank + suit not in named]
    game.down = [rest[index :: len(columns)] if index < len(columns) else [] for index in range(10)]
    game.foundations = [[rank + suit for rank in RANKS] for suit in SUITS * 2]
    for suit in suits:
        game.foundations.remove([rank + suit for rank in RANKS])
    return game


def observation_of(game):
    observation = np.zeros(OPEN_CARDS.size, np.int8)
    fields = OPEN_CARDS.split(observation)
    for index, (down, up) in enumerate(zip(game.down, game.up, strict=True)):
        shown = [FACE_DOWN] * len(down) + [CODES[card] for card in up]
        fields["columns"][index, : len(shown)] = shown
        fields["hidden"][5 * index :][: len(down)] = [CODES[card] for card in down]
    fields["hidden"][100 - len(game.stock) :] = [CODES[card] for card in game.stock]
    fields["deals_left"][...] = len(game.stock) // 10
    for cards in game.foundations:
        fields["foundations"][SUITS.index(cards[0][1])] += 1
    return observation


def after(game, *actions):
    game = copy.copy(game)
    game.down, game.up = [list(cards) for cards in game.down], list(game.up)
    game.stock, game.foundations, game.met = list(game.stock), list(game.foundations), []
    for action in actions:
        game.play(game.plays()[action])
    return game


def reachable(game):
    """Every position, by the reference's rules. Column order counts while there is stock."""

    def key(game):
        columns = [(tuple(down), tuple(up)) for down, up in zip(game.down, game.up, strict=True)]
        return tuple(columns if game.stock else sorted(columns))

    games, keys = [game], {key(game)}
    for parent in games:
        for child in (after(parent, action) for action in parent.plays() if action != RESIGN):
            if key(child) not in keys:
                keys.add(key(child))
                games.append(child)
        assert len(games) < 3000
    return games


@pytest.mark.parametrize("suits", [1, 2, 4])
def test_a_win_replays_in_the_env(suits):
    env_id = f"Spider-{suits}Suit-v0"
    for deal in range(VALIDATION, VALIDATION + 3):
        env, observation, _ = opened(env_id, deal)
        solution = make("solver", env_id).solve(observation)
        assert outcome(env, solution.actions)["is_success"]
        assert len(solution.actions) < 300


def test_it_wins_from_the_middle_of_a_game():
    env, observation, _ = opened()
    agent = make("solver", FOUR_SUITS)
    line = agent.solve(observation).actions
    for step, action in enumerate(line[:-1]):
        observation, *_ = env.step(action)
        if action == DEAL or step == len(line) - 2:
            assert outcome(copy.deepcopy(env), agent.solve(observation).actions)["is_success"]
    assert agent.solve(env.step(line[-1])[0]).actions == []


def test_shortening_drops_detours():
    _, observation, _ = opened()
    states = read_states(load_game(FOUR_SUITS), observation[None], open_cards=True)
    workspaces = solver.new_workspaces()
    attempt = solver.Attempt(200_000, 0.0, np.uint64(0), False)
    assert solver._attempt(workspaces, states, False, attempt) == (8, False)
    search = workspaces[0]["search"]
    found = int(search["tree"]["nodes"][search["best"]]["depth"])
    assert solver._best_line(workspaces, states) < 0.97 * found


LOST = {
    "runs that can be broken": (
        ["KS 9S 8S 7S", "KH 9H", "KD 9D 8D", "KC 9C", "2S", "2H", "2D", "2C", "4S", "4H"],
        "",
    ),
    "one more foundation": (
        [
            "KH " + descending("S", "K", "2"),
            "KD AS",
            "KC",
            "9H",
            "9D",
            "9C",
            "7H",
            "7D",
            "5H",
            "5D",
        ],
        "",
    ),
    "an empty column and a deal": (
        ["QS 9S 8S", "QH 9H", "QD 9D", "2S 2H", "2D 2C", "4S 4H", "4D 4C", "6S 6H", "6D 6C"],
        DEAD_STOCK,
    ),
}


@pytest.mark.parametrize("deal_on_empty", [False, True])
@pytest.mark.parametrize("name", LOST)
def test_a_lost_position_is_proved_so_by_visiting_all_that_it_can_reach(name, deal_on_empty):
    game = position(*LOST[name], deal_on_empty=deal_on_empty)
    games = reachable(game)
    agent = make("solver", FOUR_SUITS, deal_on_empty=deal_on_empty)
    solution = agent.solve(observation_of(game))
    end = after(game, *solution.actions)
    assert solution.exhaustive and end.ended
    assert end.score == max(other.score for other in games) < 8

    states = read_states(load_game(FOUR_SUITS), observation_of(game)[None], open_cards=True)
    workspaces = solver.new_workspaces()
    solver._attempt(
        workspaces, states, deal_on_empty, solver.Attempt(9000, 0.0, np.uint64(0), True)
    )
    assert workspaces[0]["search"]["tree"]["count"] == len(games)


def test_a_proof_that_is_cut_short_is_not_exhaustive():
    game = position(*LOST["an empty column and a deal"])
    solution = make("solver", FOUR_SUITS, effort=1e-6).solve(observation_of(game))
    assert not solution.exhaustive
    assert after(game, *solution.actions).ended


@pytest.mark.parametrize("deal_on_empty", [False, True])
def test_runs_are_broken_to_fill_the_columns_only_if_the_deal_needs_it(deal_on_empty):
    columns = [descending("S", "K", "2"), descending("H", "K", "T")]
    game = position(columns, "AS " + descending("H", "9", "A"), "SH", deal_on_empty)
    agent = make("solver", FOUR_SUITS, deal_on_empty=deal_on_empty)
    actions = agent.solve(observation_of(game)).actions
    assert after(game, *actions).won
    assert (actions.index(DEAL) < 8) == deal_on_empty


@pytest.mark.parametrize("effort", [1e-9, 1e-6, 1e-5])
def test_out_of_effort_it_ends_the_game_and_claims_nothing(effort):
    env, observation, _ = opened()
    solution = make("solver", FOUR_SUITS, effort=effort).solve(observation)
    assert not outcome(env, solution.actions)["is_success"]
    assert not solution.exhaustive


@pytest.mark.parametrize("columns", [["KS QS JS"], ["KS 5S", "QS 9S"]])
def test_giving_up_fills_the_empty_columns_for_the_deal(columns):
    game = position(
        [*columns, "KH 2H", "KD 2D", "KC 2C", "4H 4D", "6H 6D", "8H 8D"],
        "AS AH AD AC 3S 3H 3D 3C 7S 7H",
    )
    actions = make("solver", FOUR_SUITS, effort=1e-9).solve(observation_of(game)).actions
    assert actions.index(DEAL) == 4 - len(columns)
    assert after(game, *actions).ended


def test_a_win_that_is_too_long_is_not_played(monkeypatch):
    monkeypatch.setattr(gym.spec(FOUR_SUITS), "max_episode_steps", 40)
    env, observation, _ = opened()
    solution = make("solver", FOUR_SUITS, effort=1e-3).solve(observation)
    assert not outcome(env, solution.actions)["is_success"]
    assert not solution.exhaustive


def test_the_replay_refuses_a_wrong_line():
    _, observation, _ = opened()
    game = load_game(FOUR_SUITS)
    states = read_states(game, observation[None], open_cards=True)
    with pytest.raises(RuntimeError, match=f"illegal action {RESIGN}"):
        played_to_the_end(game, states, [RESIGN], 0)
    with pytest.raises(RuntimeError, match="scores 0, not 8"):
        played_to_the_end(game, states, [DEAL], 8)


def test_attempts_use_the_effort_exactly_and_fit_the_memory():
    sizes = [attempt.nodes for attempt in solver.attempts(solver.POSITIONS, seed=0)]
    assert sum(sizes) == solver.POSITIONS
    assert max(sizes) == solver.MAX_NODES
    assert solver.Workspace.dtype.itemsize <= 140_000_000  # As the manual states.


def test_a_used_agent_pickles_small_and_finds_the_same_line():
    _, observation, _ = opened()
    agent = make("solver", FOUR_SUITS)
    solution = agent.solve(observation)
    agent.solve(opened(deal=VALIDATION + 1)[1])
    assert len(pickle.dumps(agent)) < 10_000
    assert pickle.loads(pickle.dumps(agent)).solve(observation) == solution
    assert agent.solve(observation) == solution


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"effort": 0}, "effort must be above 0"),
        ({"effort": 101}, "at most 100"),
        ({"effort": "much"}, "effort must be a finite number"),
        ({"deal_on_empty": "no"}, "deal_on_empty must be True or False"),
        ({"objective": "win"}, "takes no argument 'objective'"),
    ],
)
def test_bad_arguments_are_refused(keywords, message):
    with pytest.raises(InputError, match=message):
        make("solver", FOUR_SUITS, **keywords)


def test_bad_observations_are_refused():
    _, observation, _ = opened()
    agent = make("solver", FOUR_SUITS)
    hidden = OPEN_CARDS.slices["hidden"].start

    def changed(place, value):
        return np.where(np.arange(len(observation)) == place, value, observation)

    for bad, message in [
        (observation[:hidden], "open_cards=True"),
        (observation[None], "one observation"),
        (None, "one observation"),
        (changed(0, 99), "outside its space"),
        (changed(0, 0), "impossible: column 0 has a gap"),
        (changed(hidden, FACE_DOWN), "must know every card"),
        (opened("Spider-1Suit-v0")[1], "impossible"),
    ]:
        with pytest.raises(InputError, match=message):
            agent.solve(bad)
