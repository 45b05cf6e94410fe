import itertools
import json
import pprint
import textwrap

import gymnasium as gym
import numpy as np
import pytest

import solitaire_envs
from solitaire_agents.cli import main
from solitaire_agents.records import find_game, verify
from solitaire_envs.formats.decks import read_deck, tidy_deck

POKER = "PokerSlide-v0"
CARDS = solitaire_envs.deck(POKER, 1_000_003)
ROWS = [CARDS[start : start + 13] for start in range(0, 52, 13)]
PLAIN = "".join(" ".join(row) + "\n" for row in ROWS)
SYMBOLS = PLAIN.translate(str.maketrans("SHDC", "♠♥♦♣"))

SPIDER = "Spider-2Suit-v0"
SPIDER_CARDS = solitaire_envs.deck(SPIDER, 1)
PILES = [SPIDER_CARDS[column:54:10] for column in range(10)] + [SPIDER_CARDS[54:]]

SPELLINGS = {
    "plain": PLAIN,
    "ten": PLAIN.replace("T", "10"),
    "lower case": PLAIN.lower(),
    "lower case ten": PLAIN.replace("T", "10").lower(),
    "symbols": SYMBOLS,
    "outlined symbols": PLAIN.translate(str.maketrans("SHDC", "♤♡♢♧")),
    "emoji": SYMBOLS.replace("♥", "♥\ufe0f"),
    "commas": PLAIN.replace(" ", ", "),
    "semicolons": PLAIN.replace(" ", ";").replace("\n", ";;\n"),
    "tabs": PLAIN.replace(" ", "\t"),
    "a card a line": "\n".join(CARDS),
    "comments and empty lines": "# AS, KH première\n\n" + PLAIN.replace("\n", "  # 2C\n\n"),
    "notepad": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "notepad with a comment": "\ufeff# mine\r\n" + PLAIN.replace("\n", "\r\n"),
    "old mac": "# mine\r" + PLAIN.replace("\n", "\r"),
    "web page": PLAIN.replace(" ", "\xa0\u200b"),
    "json": json.dumps(CARDS),
    "code fence": f"```text\n{PLAIN}```\n",
    "curly quotes": ", ".join(f"“{card}”" for card in CARDS),
}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        path = tmp_path / "deck.txt"
        path.write_bytes(text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_is_the_same_deck_in_a_file_and_in_reset(text, saved):
    assert read_deck(POKER, saved(text)) == CARDS
    env = gym.make(POKER, obs_type="cards")
    assert np.array_equal(
        env.reset(options={"deck": text})[0], env.reset(options={"deal": 1_000_003})[0]
    )


def test_a_list_of_cards_takes_the_same_spellings():
    env = gym.make(POKER, obs_type="cards")
    typed = [f" {card.replace('T', '10').lower()}" for card in SYMBOLS.split()]
    assert np.array_equal(
        env.reset(options={"deck": typed})[0], env.reset(options={"deck": CARDS})[0]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN.replace(ROWS[2][4], "1H"), "line 3: '1H' is not a card"),
        ("My deck\n" + PLAIN, "line 1: 'My' is not a card.*start a comment with #"),
        ("\x1b[31m" + PLAIN, r"line 1: '\\x1b' is not a card"),
        (PLAIN.replace("KH", ""), "has 51 cards, PokerSlide-v0 needs 52: one KH is missing$"),
        (PLAIN + "\n2c", r"has 53 cards.*one 2C is extra \(the last at line 6\)$"),
        (PLAIN.replace("KH", "QH"), "wrong cards.*one KH is missing; one QH is extra"),
        ("# nothing\n", "has 0 cards.* and 44 more$"),
        (PLAIN + " " * 1_000_000, "over 1 MB"),
    ],
    ids=range(8),
)
def test_a_wrong_deck_names_the_cause(text, message, saved):
    with pytest.raises(ValueError, match=message):
        read_deck(POKER, saved(text))
    with pytest.raises(ValueError, match=message):
        gym.make(POKER).reset(options={"deck": text})


def test_spider_counts_copies(saved):
    cards = solitaire_envs.deck("Spider-2Suit-v0", 1_000_000)
    assert read_deck("Spider-2Suit-v0", saved(" ".join(cards))) == cards
    with pytest.raises(ValueError, match=r"4 AS are missing.*4 \wH are extra"):
        read_deck("Spider-1Suit-v0", saved(" ".join(cards)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_gives_the_encoding(encoding, saved):
    text = "\ufeff# première\r\n" + SYMBOLS.replace("\n", "\r\n")
    assert read_deck(POKER, saved(text, encoding)) == CARDS


def test_another_encoding_is_named_unless_only_a_comment_shows_it(saved):
    assert read_deck(POKER, saved("# première\n" + PLAIN, "cp1252")) == CARDS
    with pytest.raises(ValueError, match=r"line 1: .* save it as UTF-8"):
        read_deck(POKER, saved(PLAIN.replace(" ", "\xa0"), "cp1252"))


@pytest.mark.parametrize(
    ("env_id", "suits"),
    [("Spider-1Suit-v0", suit + "H") for suit in "HDC"]
    + [(SPIDER, suits) for suits in ("CH", "SD", "CD", "SC", "DH")],
)
def test_a_deck_of_fewer_suits_may_be_in_any(env_id, suits, saved):
    cards = solitaire_envs.deck(env_id, 1)
    text = " ".join(cards).translate(str.maketrans("SH", suits))
    assert read_deck(env_id, saved(text)) == cards
    with pytest.raises(ValueError, match=f"one K{suits[0]} is missing$"):
        read_deck(env_id, saved(text.replace("K" + suits[0], "", 1)))


@pytest.mark.slow
def test_the_board_and_the_hints_are_in_the_decks_own_suits(solitaire, saved):
    by_deal = solitaire("play", SPIDER, "--deal", 1, "--effort", 0.01, typed=["h", "", "1 1"])[1]
    deck = saved(" ".join(SPIDER_CARDS).replace("S", "C"))
    by_deck = solitaire("play", SPIDER, "--deck", deck, "--effort", 0.01, typed=["h", "", "1 1"])[1]
    assert by_deck == by_deal.replace("♠", "♣").replace("deal 1", "given deck") != by_deal


def joined(groups, between="\n", within=" "):
    return between.join(within.join(group) for group in groups)


COLUMN_SHAPES = {
    "lines": joined(PILES),
    "stock first": joined(PILES[::-1]),
    "stock a deal a line": joined([*PILES[:10], *np.reshape(PILES[10], (5, 10))]),
    "with the cards to be dealt on them": joined(
        pile + PILES[10][index::10] for index, pile in enumerate(PILES[:10])
    ),
    "json": json.dumps(PILES),
    "json, a card a line": json.dumps(PILES, indent=1),
    "semicolons": joined(PILES, "; "),
    "commas": joined(PILES, ", "),
    "backticks": f"`{joined(PILES, '` `')}`",
    "code fence": f"```\n{joined(PILES)}\n```",
    "two spaces": joined(PILES, "  "),
    "two spaces, and the stock below": joined([[joined(PILES[:10], "  ")], PILES[10]]),
    "stock in sixes": joined(PILES[:10]) + "\n" + textwrap.fill(" ".join(PILES[10]), 17),
    "stock wrapped": joined(PILES[:10]) + "\n" + textwrap.fill(", ".join(PILES[10]), 50),
    "blocks": joined(PILES, "\r\n\r\n", "\r\n"),
    "rows, long columns apart": joined(
        [*np.reshape(SPIDER_CARDS[:50], (5, 10)), [",,,".join(SPIDER_CARDS[50:54])], PILES[10]],
        within=",",
    ),
    "lists": PILES,
    "tuples": tuple(map(tuple, PILES)),
    "a list of lines": joined(PILES).split("\n"),
    "our text": joined([f"{index}:", *pile] for index, pile in enumerate(PILES[:10])),
    "solvitaire": json.dumps({"tableau piles": PILES[:10], "stock": PILES[10]}),
}


@pytest.mark.parametrize("deck", COLUMN_SHAPES.values(), ids=COLUMN_SHAPES)
def test_a_deck_shaped_like_columns_is_sent_to_position(deck):
    with pytest.raises(ValueError, match=r"deck looks like (columns|a position); .*--position"):
        gym.make(SPIDER).reset(options={"deck": deck})


@pytest.mark.parametrize("width", range(1, 55))
def test_a_deck_in_lines_of_any_one_length_is_in_dealing_order(width):
    lines = [SPIDER_CARDS[first : first + width] for first in range(0, 104, width)]
    assert tidy_deck(SPIDER, joined(lines)) == SPIDER_CARDS


@pytest.mark.parametrize(("within", "empty"), [(" ", "  "), (",", ""), ("\t", ""), ("   ", "  ")])
def test_a_table_drawn_in_rows_is_refused_wherever_its_long_columns_stand(within, empty):
    for long in itertools.combinations(range(10), 4):
        cards = iter(SPIDER_CARDS[50:54])
        sixth = [next(cards) if column in long else empty for column in range(10)]
        text = joined([*np.reshape(SPIDER_CARDS[:50], (5, 10)), sixth, PILES[10]], within=within)
        if long == (0, 1, 2, 3):
            assert tidy_deck(SPIDER, text) == SPIDER_CARDS
        else:
            with pytest.raises(ValueError, match="looks like columns"):
                tidy_deck(SPIDER, text)


def with_tens(deal):
    cards = solitaire_envs.deck(SPIDER, deal)
    return cards, [card.replace("T", "10") for card in cards]


@pytest.mark.parametrize("cell", ["{}", "{:>3}", "{:<3}", "{:>4}", "'{}',"])
@pytest.mark.parametrize("indent", ["", "    ", "\t"])
def test_an_aligned_deck_is_in_dealing_order(cell, indent):
    for cards, typed in map(with_tens, range(20)):
        rows = np.split([cell.format(card) for card in typed], [10, 20, 30, 40, 50, 54, 79])
        assert tidy_deck(SPIDER, textwrap.indent(joined(rows), indent)) == cards


@pytest.mark.slow
def test_a_deck_wrapped_at_any_width_is_in_dealing_order():
    # At these widths a ten decides between five cards and six, or between ten and eleven.
    close = [(width, deal) for width in (17, 32, 36, 66) for deal in range(150)]
    for width, deal in [*close, *itertools.product(range(8, 121), range(3))]:
        cards, typed = with_tens(deal)
        assert tidy_deck(SPIDER, textwrap.fill(" ".join(typed), width)) == cards
        assert tidy_deck(SPIDER, pprint.pformat(typed, width=width, compact=True)) == cards


def test_columns_with_tens_are_not_taken_for_a_wrapped_deck():
    for _, typed in map(with_tens, range(50)):
        columns = [typed[column:54:10] for column in range(10)]
        dealt_on = [cards + typed[54 + index :: 10] for index, cards in enumerate(columns)]
        for groups in [*columns, *np.reshape(typed[54:], (10, 5))], dealt_on[::-1]:
            with pytest.raises(ValueError, match="looks like columns"):
                tidy_deck(SPIDER, joined(groups))


@pytest.mark.slow
def test_eval_plays_a_deck_as_it_plays_its_deal(saved, tmp_path, capsys):
    greedy = ["eval", POKER, "--agent=greedy", "--json"]
    by_deck, by_deal = tmp_path / "deck.jsonl", tmp_path / "deal.jsonl"
    assert main([*greedy, f"--deck={saved(SYMBOLS)}", f"--out={by_deck}"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["games"], result["first_deal"], result["mean_score_ci"]) == (1, None, None)
    assert main([*greedy, "--first-deal=1000003", "--games=1", f"--out={by_deal}"]) == 0
    game = find_game(by_deck)
    assert (game.deal, list(game.deck)) == (None, CARDS)
    assert game.actions == find_game(by_deal).actions
    assert verify(by_deck) == 1

    other = saved(" ".join(reversed(CARDS)))
    assert main([*greedy, f"--deck={other}", f"--out={by_deck}"]) == 2
    assert main([*greedy, f"--deck={other}", "--games=5"]) == 2
    assert "a deck is one game" in capsys.readouterr().err
