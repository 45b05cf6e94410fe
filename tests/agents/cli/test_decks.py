import json

import gymnasium as gym
import numpy as np
import pytest

import solitaire_envs
from solitaire_agents.cli import main
from solitaire_agents.records import find_game, verify
from solitaire_envs.decks import read_deck

POKER = "PokerSlide-v0"
CARDS = solitaire_envs.deck(POKER, 1_000_003)
ROWS = [CARDS[start : start + 13] for start in range(0, 52, 13)]
PLAIN = "".join(" ".join(row) + "\n" for row in ROWS)
SYMBOLS = PLAIN.translate(str.maketrans("SHDC", "♠♥♦♣"))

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


def test_another_encoding_is_named(saved):
    with pytest.raises(ValueError, match="save it as UTF-8"):
        read_deck(POKER, saved(PLAIN, "utf-16"))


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
