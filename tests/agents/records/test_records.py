import json
from pathlib import Path

import numpy as np
import pytest

import solitaire_envs
from solitaire_agents import records
from solitaire_agents.records import Header, RecordWriter, Referee, VerificationError

FIXTURES = Path(__file__).parents[2] / "fixtures" / "records"
SPIDER, POKER = FIXTURES / "format-1-spider.jsonl", FIXTURES / "format-1-poker-slide.jsonl"


@pytest.fixture
def edited(tmp_path):
    def edit(line, source=SPIDER, **changes):
        lines = [json.loads(text) for text in source.read_text().splitlines()]
        for name, change in changes.items():
            fields = lines[line - 1]
            fields[name] = change(fields[name]) if callable(change) else change
        path = tmp_path / "edited.jsonl"
        path.write_text("".join(json.dumps(fields) + "\n" for fields in lines))
        return path

    return edit


def test_format_1_opens_and_verifies():
    """Every later version must pass this with the fixtures as they are."""
    header = records.read_header(SPIDER)
    assert (header.agent, header.seed, header.version) == ("greedy", 0, "0.1.0")
    assert header.rules == {
        "env_id": "Spider-1Suit-v0",
        "deal_on_empty": False,
        "max_episode_steps": 1000,
    }
    games = [(game.deal, game.score, game.end) for game in records.read_games(SPIDER)]
    assert games == [
        (1000000, 4, "resigned"),
        (1000001, 8, "won"),
        (1000002, 8, "won"),
        (1000003, 8, "won"),
    ]
    games = [(g.label, g.score, g.end, g.assisted) for g in records.read_games(POKER)]
    assert games == [
        ("deal 1000000", 14, "lost", False),
        ("a given deck", 8, "lost", True),
        ("deal 1000002", 0, "abandoned", False),
    ]
    assert (records.verify(SPIDER), records.verify(POKER)) == (4, 3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"score": lambda score: score - 1}, "claims score"),
        ({"end": "truncated"}, "claims score"),
        ({"deal": 5}, "its actions give"),
        ({"actions": lambda actions: actions[:-1]}, "abandoned"),
        ({"actions": lambda actions: [*actions, 0]}, "the game ends after"),
        ({"actions": [212]}, "from 0 to 211"),
        ({"actions": [10**30]}, "from 0 to 211"),
    ],
)
def test_verification_names_the_false_line(changes, message, edited):
    with pytest.raises(VerificationError, match=f"line 3 .*({message})"):
        records.verify(edited(3, **changes))


def test_verification_holds_games_to_the_headers_step_limit(edited):
    path = edited(1, env_kwargs=lambda arguments: arguments | {"max_episode_steps": 20})
    with pytest.raises(VerificationError, match=r"line 2 .*ends after 20 of"):
        records.verify(path)


def test_verification_checks_a_deck(edited):
    with pytest.raises(VerificationError, match=r"line 3 .*51 cards"):
        records.verify(edited(3, POKER, deck=lambda cards: cards[1:]))


@pytest.mark.parametrize(
    ("line", "changes", "message"),
    [
        (1, {"format": 2}, "format 2 .*upgrade"),
        (1, {"env_id": "this:Spider-1Suit-v0"}, "bare id"),
        (1, {"env_id": "Klondike-v0"}, "env id must be"),
        (1, {"env_kwargs": {"render_mode": "human"}}, "not 'render_mode'"),
        (1, {"env_kwargs": {"no_repeats": "yes"}}, "no_repeats must be"),
        (1, {"seed": None}, "seed must be"),
        (2, {"deck": []}, "either a deal or a deck"),
        (2, {"deal": -1}, "deal must be"),
        (2, {"score": 8.5}, "score must be"),
        (2, {"score": 10**400}, "score must be"),
        (2, {"end": "WON"}, "end must be"),
        (2, {"actions": [1, True]}, "actions must be"),
        (2, {"assisted": "no"}, "assisted must be"),
    ],
)
def test_a_bad_field_is_named_with_its_line(line, changes, message, edited):
    with pytest.raises(ValueError, match=f"line {line}: .*{message}"):
        list(records.read_games(edited(line, **changes)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: "", "is empty"),
        (lambda text: text.partition("\n")[2], "line 1: this is not the header"),
        (lambda text: text + text, "line 6: this is not a game"),
        (lambda text: text[:20], "line 1 is cut short"),
        (lambda text: text[:-20] + "\n", "line 5 is not JSON"),
        (lambda text: text + "[" * 100_000 + "\n", "line 6 is not JSON"),
        (lambda text: text + " " * 10_000_001, "line 6 is over 10 MB"),
    ],
)
def test_a_damaged_file_is_named(change, message, tmp_path):
    (tmp_path / "damaged").write_text(change(SPIDER.read_text()))
    with pytest.raises(ValueError, match=message):
        list(records.read_games(tmp_path / "damaged"))


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\n \n"),
        lambda text: text.rstrip(),
    ],
)
def test_a_record_that_an_editor_saved_reads_alike_and_can_grow(resave, tmp_path):
    path, games = tmp_path / "saved", list(records.read_games(SPIDER))
    path.write_bytes(resave(SPIDER.read_text()).encode())
    with RecordWriter(path, records.read_header(SPIDER)) as writer:
        writer.write(games[0])
    assert list(records.read_games(path)) == [*games, games[0]]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_a_record_that_powershell_saved_reads_alike(encoding, tmp_path):
    path = tmp_path / "saved"
    path.write_bytes(SPIDER.read_text().replace("\n", "\r\n").encode(encoding))
    assert records.read_header(path) == records.read_header(SPIDER)
    assert list(records.read_games(path)) == list(records.read_games(SPIDER))


def test_a_record_in_two_encodings_is_refused(tmp_path):
    (tmp_path / "mixed").write_bytes(SPIDER.read_bytes() + "{}\n".encode("utf-16"))
    with pytest.raises(ValueError, match="not all UTF-8 or all UTF-16"):
        records.verify(tmp_path / "mixed")


def test_games_are_read_as_a_stream(tmp_path):
    (tmp_path / "record").write_text(SPIDER.read_text() + "damage\n")
    assert records.find_game(tmp_path / "record", 1_000_001).deal == 1_000_001
    with pytest.raises(ValueError, match="no game of deal 7"):
        records.find_game(SPIDER, 7)


@pytest.mark.parametrize(
    "retype", [" ".join, lambda cards: [card.lower().replace("t", "10") for card in cards]]
)
def test_a_deck_is_recorded_in_one_spelling_however_it_was_typed(retype):
    cards = solitaire_envs.deck("PokerSlide-v0", 7)
    game = Referee(Header.of("PokerSlide-v0", "person")).judge([0], deck=retype(cards))
    assert game.deck == tuple(cards)


@pytest.mark.parametrize("start", [{}, {"deal": 7, "deck": ["KS"]}])
def test_a_game_has_a_deal_or_a_deck(start):
    with pytest.raises(ValueError, match="either a deal or a deck"):
        Referee(Header.of("PokerSlide-v0", "person")).judge([0], **start)


def test_numpys_numbers_are_recorded_as_numbers(tmp_path):
    header = Header.of("PokerSlide-v0", "mine", agent_kwargs={"effort": np.int64(2)})
    game = records.GameRecord(np.int64(7), None, list(np.arange(2)), np.int16(0), "abandoned")
    with RecordWriter(tmp_path / "record", header) as writer:
        writer.write(game)
    assert records.read_header(tmp_path / "record").agent_kwargs == {"effort": 2}
    assert list(records.read_games(tmp_path / "record")) == [game]


def test_a_header_that_could_not_be_read_is_not_written(tmp_path):
    with pytest.raises(ValueError, match="agent must be text"):
        RecordWriter(tmp_path / "record", Header.of("PokerSlide-v0", agent=7))
    assert list(tmp_path.iterdir()) == []
