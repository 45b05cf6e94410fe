"""Positions and moves as text."""

import json
import re
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import POKER_SLIDE, stacked
from harness.positions import random_game, relabelled, written
from harness.stacked import with_columns
from solitaire_envs import ENV_IDS, deck, spider
from solitaire_envs.errors import InputError
from solitaire_envs.formats.decks import read_deck
from solitaire_envs.text import describe, load_position, move_name, parse_move, parse_position

ROOT = Path(__file__).parents[2]
LAYOUTS = ROOT.parent / "shared" / "data" / "layouts"
MANUAL = (ROOT / "docs" / "environments" / "text.md").read_text("utf-8")
TABLE, GRID = re.findall(r"```text\n(.*?)```", MANUAL, re.DOTALL)

SPIDER = "Spider-2Suit-v0"
CARDS = deck(SPIDER, 1)
COLUMNS, STOCK = [CARDS[column:54:10] for column in range(10)], CARDS[54:]
PLAIN = "".join(" ".join(pile) + "\n" for pile in [*COLUMNS, STOCK])


def opening(cards):
    return gym.make(SPIDER, obs_type="cards", open_cards=True).reset(options={"deck": cards})[0]


def solvitaire(columns=COLUMNS, stock=STOCK, **others):
    piles = [[card[0] + card[1].lower() for card in pile[:-1]] + pile[-1:] for pile in columns]
    parts = {"tableau piles": piles, "stock": stock[::-1]} | others
    return json.dumps(parts).replace("T", "10").replace("], ", "],\n")


@pytest.mark.slow
@pytest.mark.parametrize("open_cards", [False, True])
@pytest.mark.parametrize("env_id", ENV_IDS)
@given(deal=st.integers(0, 2**62))
def test_reading_inverts_writing_on_random_play(env_id, open_cards, deal):
    env = gym.make(env_id, obs_type="cards", open_cards=open_cards).unwrapped
    for step, _ in enumerate(random_game(env, deal, steps=60)):
        observation, info = env.observe()
        if step % 10 == deal % 10 or not info["action_mask"].any():
            read = parse_position(env_id, describe(env_id, observation))
            assert read.dtype == observation.dtype and np.array_equal(read, observation)
            for action in np.flatnonzero(info["action_mask"])[deal % 5 :: 5]:
                name = move_name(env_id, observation, action)
                assert parse_move(env_id, observation, name) == action


@pytest.mark.parametrize("open_cards", [False, True])
@pytest.mark.parametrize("script", [stacked.tallest_column(), stacked.spider_win(SPIDER)])
def test_so_it_does_with_the_tallest_column_and_with_no_card_left(script, open_cards):
    env = gym.make(script.env_id, obs_type="cards", open_cards=open_cards)
    env.reset(options={"deck": script.deck})
    observation = [env.step(action)[0] for action in script.actions][-1]
    text = describe(script.env_id, observation)
    assert np.array_equal(parse_position(script.env_id, text), observation)


def test_what_is_written():
    hidden = [f"{index}: {'?? ' * (len(pile) - 1)}{pile[-1]}" for index, pile in enumerate(COLUMNS)]
    assert written(SPIDER, deal=1).splitlines() == [*hidden, "stock: 50", "foundations:"]
    known = written(SPIDER, open_cards=True, deal=1).splitlines()
    assert known[9] == "9: [{}] [{}] [{}] [{}] {}".format(*COLUMNS[9])
    assert known[10] == f"stock: {' '.join(STOCK)}"

    cards = stacked.starting_with(stacked.GRID_OF_149, "3S 4S KH 6S")
    game = {"actions": [80, 80, 24, 9], "deck": cards}
    expected = GRID.replace("6S\n", "6S  # turns left: 24\n")
    assert written(POKER_SLIDE, **game) == expected
    assert written(POKER_SLIDE, True, **game) == f"{expected}stock: {' '.join(cards[29:])}\n"


def test_a_text_may_know_some_hidden_cards_and_not_others():
    observation = parse_position(SPIDER, TABLE)
    assert "\n1: ?? ?? [7H] QS JS\n" in describe(SPIDER, observation)
    assert np.array_equal(parse_position(SPIDER, describe(SPIDER, observation)), observation)
    fair = parse_position(SPIDER, TABLE, open_cards=False)
    assert describe(SPIDER, fair) == TABLE.split("\n", 1)[1].replace("[7H]", "??")
    assert np.array_equal(parse_position(SPIDER, TABLE.replace("[7H]", "??")), fair)
    assert parse_position(POKER_SLIDE, GRID, open_cards=True)[-24:].tolist() == [0] + [1] * 23


def in_symbols(text):
    return re.sub("(?<=[ATJQK2-9])[SHDC]", lambda suit: "♠♥♦♣"["SHDC".index(suit[0])], text)


SPELLINGS = {
    "lower case": str.lower,
    "upper case": str.upper,
    "ten": lambda text: text.replace("T", "10"),
    "symbols": in_symbols,
    "comments": lambda text: "# 0: KS\n\n" + text.replace("\n", " # [2C]\n\n"),
    "notepad": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "spreadsheet": lambda text: text.replace(" ", ",").replace("\n", ",,\n,,,\n"),
    "indented": lambda text: "\t" + text.replace("\n", "\n  ").replace(":", " :"),
    "from 1": relabelled,
    "from 1, with no colons": lambda text: relabelled(text).replace(":", ""),
    "a numbered list": lambda text: relabelled(text, "{}."),
    "numbers of two digits": lambda text: relabelled(text, "{:02})"),
    "a code fence": lambda text: f"```\n{text}```",
    "a code fence with a language": lambda text: f"\n  ~~~ text\r\n{relabelled(text)}~~~\r\n",
    "a code fence on the same lines": lambda text: f"```{text.strip()}```",
    "bullets and bold": lambda text: re.sub(r"(?m)^(\w+):", r"- **\1:**", text),
    "table rows": lambda text: re.sub(r"(?m)^(\w+):(.*)", r"| \1 |\2 |", text),
    "other marks for face down": lambda text: text.replace("??", "XX"),
    "labels in the singular": lambda text: text.replace("s:", ":"),
    "lines in another order": lambda text: "\n".join(text.splitlines()[::-1]),
}


@pytest.mark.parametrize("respell", SPELLINGS.values(), ids=SPELLINGS)
@pytest.mark.parametrize(("env_id", "text"), [(SPIDER, TABLE), (POKER_SLIDE, GRID)], ids=["S", "P"])
def test_spelling_makes_no_difference(env_id, text, respell, tmp_path):
    (tmp_path / "position").write_bytes(respell(text).encode("utf-16"))
    expected = parse_position(env_id, text, open_cards=True)
    assert np.array_equal(parse_position(env_id, respell(text), open_cards=True), expected)
    assert np.array_equal(load_position(env_id, tmp_path / "position").open_observation(), expected)


@pytest.mark.parametrize("counts_from", [0, 1])
@pytest.mark.parametrize(
    ("env_id", "label"),
    [(SPIDER, label) for label in ("Column {}:", "col. {} :", "C{}:", "Pile {} -", "column {}")]
    + [(SPIDER, label) for label in ("Column #{}:", "column_{}:", "({})", "[{}]", "{} ->")]
    + [(POKER_SLIDE, label) for label in ("Row {}:", "R{}:", "ROW {} =", "- **Row #{}:**")],
)
def test_a_label_may_name_what_it_numbers(env_id, label, counts_from):
    text = TABLE if env_id == SPIDER else GRID
    read = parse_position(env_id, relabelled(text, label, counts_from))
    assert np.array_equal(read, parse_position(env_id, text))


@pytest.mark.parametrize(
    ("env_id", "plain", "other"),
    [
        (SPIDER, "stock: 30", "Stock: 30 cards"),
        (SPIDER, "stock: 30", "stock:\n30"),
        (SPIDER, "0: ?? ?? ?? KS", "0: ## ## ## KS"),
        (SPIDER, "0: ?? ?? ?? KS 9H 8H", "0. ## ?? ## KS 9H 8H # A comment"),
        (SPIDER, "1: ?? ?? [7H]", "1: ## ## [7H]"),
        (SPIDER, "0: ??", "## My game\nTableau:\n0: ??"),
        (POKER_SLIDE, "0: TS", "Grid:\n#1: a comment\n0: TS"),
        (SPIDER, "9H 8H\n", '9H 8H ## KS "##" is a comment\n'),
        (POKER_SLIDE, "hand: 6S", "hand: 6S\nTurns left: 24"),
    ],
)
def test_other_ways_to_say_the_same(env_id, plain, other):
    text = TABLE if env_id == SPIDER else GRID
    assert plain in text
    read = parse_position(env_id, text.replace(plain, other))
    assert np.array_equal(read, parse_position(env_id, text))


def test_hashes_are_face_down_cards_in_plain_columns_and_in_the_stock():
    columns = "".join("## " * (len(pile) - 1) + f"{pile[-1]}\n" for pile in COLUMNS)
    read = parse_position(SPIDER, f"{columns}stock: {STOCK[0]}{' ##' * 49}", open_cards=False)
    assert np.array_equal(read, parse_position(SPIDER, PLAIN, open_cards=False))


@pytest.mark.parametrize("nothing", ["-", "—", "empty", "(Empty)", "none", "[]"])
def test_an_empty_line_may_say_so(nothing):
    script = with_columns("TS", "")
    for env_id, text in {
        script.env_id: written(script.env_id, False, script.actions, deck=script.deck),
        POKER_SLIDE: written(POKER_SLIDE, deal=0),
    }.items():
        read = parse_position(env_id, text.replace(":\n", f": {nothing}\n"))
        assert ":\n" in text and np.array_equal(read, parse_position(env_id, text))


@pytest.mark.parametrize(
    ("env_id", "text", "move", "action"),
    [(SPIDER, TABLE, "10 8", 97), (POKER_SLIDE, GRID, "2 t5", 54)],
)
def test_text_and_moves_can_count_from_1(env_id, text, move, action):
    observation = parse_position(env_id, text.replace("4H 2S", "2S 5H"))
    assert describe(env_id, observation, counts_from=1) == relabelled(describe(env_id, observation))
    assert parse_move(env_id, observation, move, counts_from=1) == action
    assert move_name(env_id, observation, action, counts_from=1) == move
    with pytest.raises(InputError, match="run from 1 to"):
        parse_move(env_id, observation, "0 1" if env_id == SPIDER else "l0", counts_from=1)


OPENINGS = {
    "solvitaire in a code fence": f"```json\n{solvitaire()}\n```\n",
    "lists in a code fence": f"```python\n{[*COLUMNS, STOCK]}\n```\n",
    "columns": PLAIN,
    "columns, a deal a line": PLAIN.replace(" ".join(STOCK[:10]), " ".join(STOCK[:10]) + "\n"),
    "numbered": "".join(map("{}: {}\n".format, [*range(10), "stock"], PLAIN.splitlines())),
    "json lists": json.dumps([*COLUMNS, STOCK], indent=2),
    "a python list a line": "\n".join(map(str, [*COLUMNS, STOCK])),
    "solvitaire": solvitaire(),
    "solvitaire, ranks as numbers": solvitaire().replace("A", "1").replace("K", "13"),
    "clubs and diamonds": PLAIN.replace("S", "C").replace("H", "D"),
    "two black suits": PLAIN.replace("H", "C"),
}


@pytest.mark.parametrize("text", OPENINGS.values(), ids=OPENINGS)
def test_each_layout_of_a_deal_is_the_same_game(text):
    assert np.array_equal(parse_position(SPIDER, text), opening(CARDS))


def test_the_long_columns_may_stand_anywhere():
    text = "\n".join(PLAIN.splitlines()[9::-1]) + "\nstock: 50"
    columns = spider.CARDS.split(parse_position(SPIDER, text, open_cards=False))["columns"]
    assert np.array_equal(columns[::-1], spider.OPEN_CARDS.split(opening(CARDS))["columns"])


def test_each_deal_can_leave_one_card_out_of_order():
    text = TABLE.replace("9S 8S 7S AH", "9S 8S AH 7S")
    assert "5: 9S 8S AH 7S\n" in describe(SPIDER, parse_position(SPIDER, text))


def test_solvitaire_in_mid_game():
    run = stacked.descending("S")
    piles = [["Kh", "2H"], stacked.descending("H", high="Q", low="3"), ["AH"], *[[]] * 7]
    foundations = run * 4 + stacked.descending("H") * 3
    text = json.dumps({"tableau piles": piles, "foundations": foundations, "waste": []})
    shown = describe(SPIDER, parse_position(SPIDER, text))
    assert shown.startswith("0: [KH] 2H\n1: QH JH")
    assert shown.endswith("9:\nstock:\nfoundations: S S S S H H H\n")


def test_solvitaire_as_it_prints_a_deal():
    piles = [["##"] * (len(pile) - 1) + pile[-1:] for pile in COLUMNS]
    parts = {"tableau piles": piles, "foundations": [""] * 8, "stock": STOCK[::-1]}
    read = parse_position(SPIDER, json.dumps(parts, indent=4).replace("T", "10") + " # mine")
    expected = written(SPIDER, deal=1).replace("50", " ".join(STOCK))
    assert describe(SPIDER, read) == expected


def test_solvitaire_as_it_prints_empty_piles_and_foundations():
    piles = [["##", "2H"], "", stacked.descending("H", high="Q", low="3"), ["AH"], *[""] * 6]
    foundations = ["", *(stacked.descending(suit)[::-1] for suit in "SSSSHHH")]
    parts = {"tableau piles": piles, "foundations": foundations, "waste": "", "stock": ""}
    text = json.dumps(parts, indent=4)
    shown = describe(SPIDER, parse_position(SPIDER, text))
    assert shown.startswith("0: ?? 2H\n1:\n2: QH JH")
    assert shown.endswith("9:\nstock:\nfoundations: S S S S H H H\n")
    with pytest.raises(InputError, match=f"line {len(text.splitlines()) - 1}: 'X' is not a card"):
        parse_position(SPIDER, text.replace('"stock": ""', '"stock": ["X"]'))


@pytest.mark.skipif(not LAYOUTS.exists(), reason="Solvitaire's own output is not here")
def test_solvitaires_own_output():
    env_id, text = "Spider-4Suit-v0", (LAYOUTS / "solvitaire-face-down.json").read_text()
    shown = describe(env_id, parse_position(env_id, text)).splitlines()
    assert shown[:2] == ["0: ?? ?? ?? ?? ?? 9S", "1: ?? ?? ?? ?? ?? TH"]
    assert shown[10].startswith("stock: QD KH 7H") and shown[10].endswith("6H KS JD")


ROWS = "".join(" ".join(CARDS[first : first + 10]) + "\n" for first in range(0, 104, 10))
FROM_ONE = relabelled(TABLE)
FOUR_NINES = TABLE.replace("8S 7S AH", "9S 9S 8S").replace("9H", "9S")
ONE_UNMARKED = f"0: {' '.join(COLUMNS[0])}\n" + "".join(
    [
        *(f"{i}: {'?? ' * (len(COLUMNS[i]) - 1)}{COLUMNS[i][-1]}\n" for i in range(1, 10)),
        "stock: 50",
    ]
)
WRONG_SPIDER = {
    "there are no cards": "# nothing\n",
    "line 1: 'My' is not a card": "My game\n" + PLAIN,
    "line 2: '1H' is not a card": TABLE.replace("9H", "1H"),
    "line 11: '11:' is no label; the columns are 0: to 9: or 1:": TABLE.replace("9:", "11:"),
    "line 2: 'row 1:' is no label": relabelled(TABLE, "Row {}:"),
    "line 11: there are 10 columns": FROM_ONE.replace("5:", "0:"),
    "line 11: is this the first column or the last": FROM_ONE.replace("10:", "0:"),
    "column 0 or 10 is missing": FROM_ONE.replace("10:", "#"),
    "column 6 is missing": FROM_ONE.replace("6:", "#"),
    "line 7: .* last card of column 6 is face down": FROM_ONE.replace("9S 8S 7S AH", "?? " * 4),
    "line 7: column 6 .* out of order": FROM_ONE.replace("9S 8S 7S", "7S 8S 9S"),
    "line 7: '4:' stands on line 6 already": TABLE.replace("5:", "4:"),
    "column 5 is missing": TABLE.replace("5:", "#"),
    "line 3: this line has no label": TABLE.replace(" 8H\n", "\n8H\n", 1),
    "line 3: give each face-down card its own brackets": TABLE.replace("?? [7H]", "[7S 7H]"),
    "the line 'stock:' is missing": TABLE.replace("stock", "#"),
    "line 12: the stock has 3 cards; it has 10 for each deal": TABLE.replace("30", "3"),
    "line 12: the stock has 60 cards": TABLE.replace("30", "60"),
    "line 13: 'KS' is not a suit": TABLE.replace(": S", ": KS"),
    "line 13: there are at most 8": TABLE.replace(": S", ":" + " S" * 200),
    "line 7: no column can have 304": TABLE.replace("5:", "5:" + " ??" * 300),
    "hold 103 cards, not 104": TABLE.replace(" AH", ""),
    "line 7: AD is of one suit too many": TABLE.replace("AH", "AD"),
    "line 7: .* the last card of column 5 is face down": TABLE.replace("9S 8S 7S AH", "?? " * 4),
    "line 2: .* face-down card lies on a face-up one": TABLE.replace("9H", "[9H]"),
    "line 7: .* more of 9C than": FOUR_NINES.replace("S", "C"),
    r"line 1: column 0 .* deals from the stock \(0\); .* like \[9S\]": ONE_UNMARKED,
    r"line 7: column 5 .* out of order \(3\) .* \(2\)": TABLE.replace("9S 8S 7S", "7S 8S 9S"),
    "line 1: .* these have 10, 10, .* with --deck": ROWS,
    "line 2: .* these have 6, 4, 6": PLAIN.replace(" ".join(COLUMNS[1]), " ".join(COLUMNS[1][2:])),
    "line 1: 'AS' stands outside the lists": "[KS QS] AS",
    "line 1: .* these have 104": json.dumps(CARDS),
    "line 11: this is not JSON": solvitaire()[:-1],
    "nested too deeply": '{"stock": ' + "[" * 100_000,
    "line 1: 'tableau piles' must be a list of 10": solvitaire(COLUMNS[:7]),
    "line 11: a pile here": solvitaire(stock=[7]),
    "line 11: '14S' is not a card": solvitaire(stock=["14S"]),
    "line 12: 'hole' is no part": solvitaire(hole="AS"),
    "line 12: the foundations must be whole runs": solvitaire(foundations=["AS"]),
    "'stock' stands twice": solvitaire()[:-1] + ', "stock": []}',
}
WRONG_POKER = {
    "line 1: 'column 1:' is no label": relabelled(GRID, "Column {}:"),
    "line 9: these cards leave 24 turns.* every discard": GRID + "turns left: 23",
    "line 2: a row has 5 cards, not 4": GRID.replace(" 9H", ""),
    "line 1: 'royal' is not a card": GRID.replace("AS", "AS royal"),
    "line 6: the grid has 5 rows, not 6.*--deck": "AS 2S 3S 4S 5S\n" * 6,
    "line 1: only the stock's cards are face down": GRID.replace("TS", "??"),
    "line 8: 6S stands on line 6 too": GRID.replace("3S", "6S"),
    "line 9: 6S stands on line 6 too": GRID + "stock: 6S" + " ??" * 22,
    "line 6: the hand is one card": GRID.replace("6S", "6S 7S"),
    "line 6: the hand is empty": GRID.replace("6S", ""),
    "line 7: 'gone' is not a card.* free or spent": GRID.replace("spent", "gone"),
    "line 7: .* reserve 2 has been used before": GRID.replace("spent", "free"),
    "the line 'discards:' is missing": GRID.replace("discards", "#"),
    "line 9: the stock has 20 cards, but 23": GRID + "stock: 20",
}


@pytest.mark.parametrize("cause", WRONG_SPIDER | WRONG_POKER)
def test_anything_else_is_refused_with_the_cause_and_a_pointer(cause):
    env_id = SPIDER if cause in WRONG_SPIDER else POKER_SLIDE
    with pytest.raises(InputError, match=rf"{cause}.*docs/environments/text\.md"):
        parse_position(env_id, (WRONG_SPIDER | WRONG_POKER)[cause])


@pytest.mark.parametrize("text", [TABLE, PLAIN, solvitaire(), GRID], ids=range(4))
def test_a_damaged_text_is_read_or_refused_and_nothing_else(text):
    env_id, rng, refused = POKER_SLIDE if text == GRID else SPIDER, np.random.default_rng(0), 0
    for place in rng.integers(len(text), size=150):
        damage = rng.choice(["", "\n", ":", "[", "]", "[]", '"', "??", "0", "{", "\\", "KS"])
        try:
            parse_position(env_id, text[:place] + damage + text[place + rng.integers(4) :])
        except InputError:
            refused += 1
    assert refused > 75


def test_the_size_limit(tmp_path):
    (tmp_path / "position").write_text(TABLE + " " * 1_000_000)
    with pytest.raises(InputError, match="over 1 MB"):
        load_position(SPIDER, tmp_path / "position")
    with pytest.raises(InputError, match="over 1 MB"):
        parse_position(SPIDER, TABLE + " " * 1_000_000)


def test_a_move_that_cannot_be_one_action_is_refused_with_the_reason():
    script = with_columns("TS 9S 8S", "", "")
    env_id = script.env_id
    observation = parse_position(env_id, written(env_id, False, script.actions, deck=script.deck))
    assert parse_move(env_id, observation, " 0, 1  2\n") == 101
    for move, reason in {
        "0 2 2": "more than one action; begin with 0 1 2",
        "D": "Column 1 is empty; fill",
        "0 4": "No card of TS-8S goes on 7C",
        "l0": "'l0' is not a move; write one like 0 1",
    }.items():
        with pytest.raises(InputError, match=reason):
            parse_move(env_id, observation, move)
    assert parse_move(env_id, observation, "d", mask=np.ones(212)) == 210


def test_what_is_no_cards_observation_or_no_action_is_refused():
    observation = opening(CARDS)
    for wrong in (gym.make(SPIDER).reset()[0], observation[None], "0: KS"):
        with pytest.raises(InputError, match="one observation of obs_type='cards'"):
            describe(SPIDER, wrong)
    with pytest.raises(InputError, match="impossible"):
        describe("Spider-1Suit-v0", observation)
    for action, cause in ((212, "from 0 to 211"), (100, "needs an empty column")):
        with pytest.raises(InputError, match=cause):
            move_name(SPIDER, observation, action)


@pytest.mark.skipif(not LAYOUTS.exists(), reason="the deal in seven layouts is not here")
def test_one_deal_as_people_and_other_programs_write_it():
    cards = read_deck(SPIDER, LAYOUTS / "deck.txt")
    assert read_deck(SPIDER, LAYOUTS / "deck-in-clubs.txt") == cards
    for name in ("columns.txt", "nested.txt", "position.txt", "solvitaire.json"):
        position = load_position(SPIDER, LAYOUTS / name)
        assert np.array_equal(position.open_observation(), opening(cards))
        with pytest.raises(InputError, match=r"looks like (columns|a position); .*--position"):
            read_deck(SPIDER, LAYOUTS / name)

    apart = load_position(SPIDER, LAYOUTS / "position-long-columns-apart.txt").open_observation()
    moved, own = spider.OPEN_CARDS.split(apart), spider.OPEN_CARDS.split(opening(cards))
    order = [0, 4, 5, 1, 6, 7, 2, 8, 9, 3]
    assert np.array_equal(moved["columns"], own["columns"][order])
    face_down, stock = np.split(own["hidden"], 2)
    hidden = [face_down.reshape(10, 5)[order].ravel(), stock.reshape(5, 10)[:, order].ravel()]
    assert np.array_equal(moved["hidden"], np.concatenate(hidden))
