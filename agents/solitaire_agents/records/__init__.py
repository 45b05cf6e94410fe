"""Records of games, as JSON Lines: a header, then a line a game. See docs/reference/files.md.

Reading: `read_header(path)`, `read_games(path)`, `find_game(path, deal)` and `to_arrays(path)`.
Checking: `verify(path)` and `audit(path)`. Writing games that were played elsewhere:

    header = Header.of("Spider-1Suit-v0", agent="person")
    game = Referee(header).judge(actions, deal=7, assisted=True)
    with RecordWriter(path, header) as writer:
        writer.write(game)
"""

from solitaire_agents.records.arrays import to_arrays
from solitaire_agents.records.coverage import Coverage, DealSpan
from solitaire_agents.records.files import RecordWriter, find_game, read_games, read_header
from solitaire_agents.records.lines import GameRecord, Header
from solitaire_agents.records.referee import Referee, VerificationError, audit, verify

__all__ = [
    "Coverage",
    "DealSpan",
    "GameRecord",
    "Header",
    "RecordWriter",
    "Referee",
    "VerificationError",
    "audit",
    "find_game",
    "read_games",
    "read_header",
    "to_arrays",
    "verify",
]
