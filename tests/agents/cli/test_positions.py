"""`solitaire hint` and `solve`, and `--position` on `play` and `watch`."""

import json
import re
import sys

import gymnasium as gym
import numpy as np
import pytest

from harness import POKER_SLIDE, stacked
from harness.positions import label, relabelled, written
from solitaire_agents import Line, analyse
from solitaire_agents.interface.analyst import Scale
from solitaire_agents.registry import analysts, factories
from solitaire_agents.solution import Solution
from solitaire_envs import deck, text

SPIDER = "Spider-2Suit-v0"
DEAL, KEEP = 210, 80
QUICK = "--effort", 0.05


@pytest.fixture
def saved(tmp_path):
    def save(position):
        (tmp_path / "position.txt").write_text(position, "utf-8")
        return tmp_path / "position.txt"

    return save


def answer(solitaire, *arguments):
    status, shown, errors = solitaire(*arguments, "--json")
    assert (status, errors) == (0, "")
    return json.loads(shown)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env_id", "before"), [(SPIDER, [DEAL] * 2), (POKER_SLIDE, [KEEP] * 3 + [0] * 22)]
)
def test_a_hint_is_the_planners_play_as_far_as_a_new_card(solitaire, saved, env_id, before):
    env = gym.make(env_id, obs_type="cards").unwrapped
    env.reset(options={"deal": 3})
    observation, *_ = [env.step(action) for action in before][-1]
    found = analyse(env_id, observation[None], effort=0.05)
    (best, *others), hidden, moves = found.lines[0], env.hidden_cards(), []
    for action in (actions := best.actions):
        assert np.array_equal(env.hidden_cards(), hidden)
        moves.append(text.move_name(env_id, observation, action))
        observation, *_ = env.step(action)
    assert len(actions) > 1 and others and not np.array_equal(env.hidden_cards(), hidden)
    points = ["--objective=points"] * (env_id == POKER_SLIDE)

    for open_cards in (False, False, True):
        position = saved(written(env_id, open_cards, before, deal=3))
        hint = answer(solitaire, "hint", env_id, "--position", position, *QUICK, *points)
        assert (hint["moves"], hint["actions"], hint["value"]) == (moves, actions, found.values[0])
        assert [Line(each["actions"], each["value"]) for each in hint["alternatives"]] == others
    shown = solitaire("hint", env_id, "--position", position, *QUICK, *points)[1]
    said, table, alternatives = shown.split("\n\n")
    assert said.endswith(f": {best.value:{'.1%' if env_id == SPIDER else '.1f'}}")
    assert hint["alternatives"][0]["moves"][0] in alternatives.splitlines()[1]
    *lines, last = table.splitlines()
    assert [line.split("  ")[0] for line in lines] == moves and "a new card" in last


@pytest.mark.slow
def test_a_poker_slide_hint_plays_for_a_win_that_is_in_doubt(solitaire, saved):
    pushes = [12, 18, 1, 0, KEEP, 3, KEEP, KEEP, 2, 9, 18, 13, 14, 19, 77, 13, 19, 14, 7, 4, 38]
    pushes += [58, 18, 19, 16]
    game = (
        "hint",
        POKER_SLIDE,
        "--position",
        saved(written(POKER_SLIDE, False, pushes, deal=1_000_000)),
    )
    win, points = answer(solitaire, *game), answer(solitaire, *game, "--objective=points")
    assert win["value"] < points["value"] < 150 and "plays for a win" in win["assumptions"][-1]
    assert win["alternatives"][0]["actions"] == points["actions"] != win["actions"]


def test_a_hint_is_in_the_users_suits(solitaire, saved):
    position = written(SPIDER, deal=3)
    own, other = (
        solitaire("hint", SPIDER, "--position", saved(text), *QUICK)[1]
        for text in (position, position.replace("S", "C").replace("H", "D"))
    )
    assert other == own.replace("♠", "♣").replace("♥", "♦").replace("(S H)", "(C D)")
    assert "♠" in own or "♥" in own


ALMOST_WON = """\
0: {}
1: 2D AD
2:\n3:\n4:\n5:\n6:\n7:\n8:\n9:
stock: 0
foundations: D D D D D D D
""".format(" ".join(stacked.descending("D", low="3")))


@pytest.mark.slow
@pytest.mark.parametrize("command", ["hint", "solve"])
def test_with_no_hidden_card_both_go_to_the_end(solitaire, saved, command):
    shown = solitaire(command, "Spider-1Suit-v0", "--position", saved(ALMOST_WON), *QUICK)[1]
    assert shown.endswith("\n\n1 0   2♦–A♦ onto 3♦\nWon after 1 move, with a score of 8.\n")


@pytest.mark.parametrize("command", ["hint", "play"])
def test_a_game_that_is_over_is_refused(solitaire, saved, command):
    position = saved(written(POKER_SLIDE, False, [0] * 27, deal=0))
    status, _, errors = solitaire(command, POKER_SLIDE, "--position", position)
    assert status == 2 and "the game is over, with a score of" in errors


@pytest.mark.slow
@pytest.mark.parametrize("env_id", ["Spider-1Suit-v0", POKER_SLIDE])
def test_a_solved_line_replays_and_is_the_same_for_each_way_to_give_the_game(
    solitaire, saved, env_id
):
    solved = answer(solitaire, "solve", env_id, "--deal", 1_000_000, *QUICK)
    env = gym.make(env_id, obs_type="cards", on_illegal="raise")
    observation, _ = env.reset(options={"deal": 1_000_000})
    for move, action in zip(solved["moves"], solved["actions"], strict=True):
        assert text.parse_move(env_id, observation, move) == action
        observation, *_, info = env.step(action)
    assert (solved["won"], solved["score"], info["is_success"]) == (True, info["score"], True)
    for option, game in {
        "--deck": " ".join(deck(env_id, 1_000_000)),
        "--position": written(env_id, True, deal=1_000_000),
    }.items():
        assert answer(solitaire, "solve", env_id, option, saved(game), *QUICK) == solved


def solver_that_answers(monkeypatch, *solution):
    solver = type("Scripted", (), {"solve": lambda self, observation: Solution(*solution)})
    monkeypatch.setattr(factories, "make_from", lambda *arguments: solver())


@pytest.mark.parametrize("exhaustive", [False, True])
def test_only_an_exhaustive_search_says_that_a_game_cannot_be_won(
    solitaire, monkeypatch, exhaustive
):
    solver_that_answers(monkeypatch, [DEAL] * 5 + [211], exhaustive)
    status, shown, _ = solitaire("solve", SPIDER, "--deal", 0)
    assert (status, "cannot be won" in shown, "not found" in shown) == (
        0,
        exhaustive,
        not exhaustive,
    )
    solved = answer(solitaire, "solve", SPIDER, "--deal", 0)
    assert (solved["won"], solved["score"], solved["exhaustive"]) == (False, 0, exhaustive)


def test_a_line_that_does_not_replay_is_never_shown(solitaire, monkeypatch, capsys):
    solver_that_answers(monkeypatch, [DEAL] * 6, False)
    with pytest.raises(RuntimeError, match="action 210 is illegal"):
        solitaire("solve", SPIDER, "--deal", 0)
    assert capsys.readouterr().out == ""


def test_a_position_with_every_card_is_watched_as_its_deal_is(solitaire, saved):
    game = "watch", SPIDER, "--agent", "greedy", "--max-episode-steps", 20
    by_position = solitaire(*game, "--position", saved(written(SPIDER, True, deal=2)))[1]
    assert "given position · greedy · move 20\n" in by_position
    assert by_position.replace("given position", "deal 2") == solitaire(*game, "--deal", 2)[1]


def player_of(monkeypatch, *actions):
    """Stands in for the planner, its analyst, the solver and the agent on show."""

    class Scripted:
        def __init__(self, *arguments):
            self.env_kwargs, self._actions = {"obs_type": "cards"}, list(actions)

        def act(self, observations, masks, first):
            return [self._actions.pop(0)]

        def solve(self, observation):
            return Solution(self._actions, False)

        scale = Scale("win", (), 0, 1)

        def advise(self, observation, mask):
            return Line(self._actions, 1.0)

        def lines(self, observation, mask):
            return []

    monkeypatch.setattr(analysts, "make_analyst", Scripted)
    for factory in ("make", "make_from"):
        monkeypatch.setattr(factories, factory, Scripted)


ONE_SUIT = "Spider-1Suit-v0"


@pytest.mark.parametrize("command", ["hint", "solve"])
@pytest.mark.parametrize(("counts_from", "moves"), [(0, ["1 9", "9 0"]), (1, ["2 10", "10 1"])])
def test_advice_is_in_the_files_numbers_and_says_so(
    solitaire, saved, monkeypatch, command, counts_from, moves
):
    player_of(monkeypatch, 19, 90)
    game = ONE_SUIT, "--position", saved(relabelled(ALMOST_WON, "Column {}:", counts_from))
    advice = answer(solitaire, command, *game)
    assert (advice["moves"], advice["actions"]) == (moves, [19, 90])
    assert advice["counts_from"] == counts_from
    said, table = solitaire(command, *game)[1].split("\n\n")
    assert f"numbered {counts_from} to {9 + counts_from}, from the left" in said
    assert [line.split("  ")[0] for line in table.splitlines()[:-1]] == moves
    assert "Won after 2 moves" in solitaire("play", *game, typed=moves)[1]


def test_spider_is_shown_and_played_in_the_files_numbers(solitaire, saved, monkeypatch):
    player_of(monkeypatch, 19, 90)
    position = relabelled(ALMOST_WON)
    game = ONE_SUIT, "--position", saved(position)
    played = solitaire("play", *game, typed=["p", "1 0", "10", "3 1", "h", ""])[1]
    assert position in played and played.count("no column 0: they run from 1 to 10") == 2
    assert "Column 3 is empty" in played and "Hint: 2 10 " in played
    for shown in played, solitaire("watch", *game)[1]:
        assert re.search(r"\n +1 +2 +3 +4 +5 +6 +7 +8 +9 +10\n", shown)
        assert "Moved 2♦–A♦ from column 2 to 10" in shown


def test_so_is_poker_slide(solitaire, saved, monkeypatch):
    player_of(monkeypatch, 19)
    game = POKER_SLIDE, "--position", saved(relabelled(written(POKER_SLIDE, deal=0), "Row {}:"))
    hint = answer(solitaire, "hint", *game)
    assert (hint["moves"], hint["descriptions"]) == (["b5"], ["8D into column 5 from the bottom"])
    played = solitaire("play", *game, typed=["l0", "b5"])[1]
    assert "Rows and columns run from 1 to 5" in played
    for shown in played, solitaire("watch", *game, "--max-episode-steps", 1)[1]:
        assert "l5 →" in shown and "l0 →" not in shown
        assert f"column 5 from the bottom; {label(deck(POKER_SLIDE, 0)[4])} dropped" in shown


def test_a_hint_says_what_it_assumed(solitaire, saved, monkeypatch):
    def assumed(env_id, position, *options):
        game = "hint", env_id, "--position", saved(position), *options
        assumptions = answer(solitaire, *game)["assumptions"]
        assert solitaire(*game)[1].splitlines()[: len(assumptions)] == assumptions
        return " ".join(assumptions)

    player_of(monkeypatch, 0)
    grid = written(POKER_SLIDE, False, [0, 0], deal=0)
    assert "25 turns left" in assumed(POKER_SLIDE, grid)
    assert "reserves" not in assumed(POKER_SLIDE, grid)
    careless = assumed(POKER_SLIDE, re.sub("(reserves:|discards:).*", r"\1", grid))
    assert "27 turns left" in careless and "not listed are free" in careless

    player_of(monkeypatch, DEAL)
    table = assumed(SPIDER, written(SPIDER, False, [DEAL], deal=0).replace("H", "D"))
    assert "2 suits (S D)" in table and "4 deals" in table and "blocks a deal" in table
    assert "new deal" not in table and "does not look" not in table
    unmarked = re.sub(r"[\[\]]", "", written(SPIDER, True, deal=0))
    opening = assumed(SPIDER, unmarked, "--deal-on-empty")
    assert "new deal" in opening and "does not look" in opening and "blocks" not in opening


class Spy:
    sizes = None

    def __init__(self, env_id, seed, move=0):
        self.env_kwargs, self._move = {"obs_type": "cards"}, move

    def act(self, observations, masks, first):
        self.sizes.append(observations.shape[1])
        return [self._move]


def test_an_agent_sees_the_cards_that_a_position_knows_only_with_open_cards(
    solitaire, saved, monkeypatch
):
    monkeypatch.setattr(Spy, "sizes", [])
    monkeypatch.setitem(sys.modules, "my", sys.modules[__name__])
    position = saved(written(POKER_SLIDE, True, deal=2))
    game = "watch", POKER_SLIDE, "--position", position, "--agent=my:Spy", "--set=move=80"
    fair = solitaire(*game, "--max-episode-steps", 1)[1]
    opened = solitaire(*game, "--max-episode-steps", 1, "--open-cards")[1]
    assert "Kept " in fair and fair == opened.replace(", open cards", "") != opened
    assert Spy.sizes == [85, 85 + 27]


def test_play_keeps_the_known_cards_draws_the_others_and_undoes_to_the_same(solitaire, saved):
    known = deck(POKER_SLIDE, 2)[26]
    position = saved(written(POKER_SLIDE, deal=2) + f"stock: {known}" + " ??" * 25)
    draws = set()
    for _ in range(8):
        typed = ["l0", "l0", "u", "l1"]
        shown = solitaire("play", POKER_SLIDE, "--position", position, typed=typed)[1]
        _, second, drawn, _, again = re.findall(r"In hand +(\S+)", shown)
        assert (second, again) == (label(known), drawn)
        draws.add(drawn)
    assert len(draws) > 1  # Eight equal draws of 25 cards happen once in six billion.


def test_play_writes_the_position_in_the_users_suits(solitaire, saved):
    game = "play", "Spider-1Suit-v0", "--position", saved(ALMOST_WON)
    assert f"> \n\n{ALMOST_WON}\nPress Enter" in solitaire(*game, typed=["p"])[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("hint ID", "give --position FILE, --deal N or --deck FILE"),
        ("solve ID", "give --position FILE, --deal N or --deck FILE"),
        ("solve ID --position FILE", "does not name 94 of them"),
        ("solve ID --deal 0 --set deal_on_empty=true", "give --deal-on-empty"),
        ("hint ID --position FILE --deal 1", "--deal or --position, not both"),
        ("hint ID --position FILE --set depth=1", "depth"),
        ("hint Spider-1Suit-v0 --position FILE", "position.txt: line "),
        ("hint PokerSlide-v0 --position FILE", "line 7: '6:' is no label"),
        ("hint ID --position nowhere.txt", "nowhere.txt: No such file"),
        ("watch ID --deck FILE", "--position"),
        ("watch ID --position FILE --agent solver", "--open-cards"),
        ("play ID --position FILE --out FILE.jsonl", "--out with --deal or --deck"),
    ],
)
def test_a_mistake_gets_one_line(solitaire, saved, arguments, cause):
    path = saved(written(SPIDER, deal=0))
    words = (word.replace("ID", SPIDER).replace("FILE", str(path)) for word in arguments.split())
    status, shown, errors = solitaire(*words)
    assert (status, shown, errors.count("\n")) == (2, "", 1)
    assert cause in errors and list(path.parent.iterdir()) == [path]
