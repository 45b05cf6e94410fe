"""Cards as people write them, and the files that hold them: what decks and positions share."""

import json
import os
import re
from pathlib import Path

from solitaire_envs.cards import CODES
from solitaire_envs.errors import InputError

MAX_BYTES = 1_000_000
MAX_QUOTE_LENGTH = 20

# Quotes come with a spreadsheet's cells, a pasted Python or JSON list and Markdown, and the spaces
# of no width with a byte-order mark or a web page. For a character class.
SEPARATORS = r"\s,;`\"'“”‘’\ufeff\u200b"
# U+FE0E and U+FE0F follow a suit symbol that was typed as an emoji.
_SUIT_SYMBOLS = str.maketrans("♠♥♦♣♤♡♢♧", "SHDCSHDC", "\ufe0e\ufe0f")
_UNDECODED = "\ufffd"
_CODE_FENCE = re.compile(r"^[ \t]*(?:```|~~~)[`~ \t]*(?:[\w-]+[ \t]*)?$", re.MULTILINE)
_CARD = r"(?:##|\?\??|xx|\[?(?:10|[2-9ATJQK])[SHDC♠♥♦♣♤♡♢♧][\]\ufe0e\ufe0f]*)"
# Solvitaire's face-down card: in quotes as it prints it, or with cards and nothing else after it.
_HASHES_OR_COMMENT = re.compile(
    rf"""(?P<cards>["']##["']|##(?:[ \t,;|]+{_CARD})+(?=[ \t,;|`]*(?:$|#(?!#))))|#.*""",
    re.IGNORECASE | re.MULTILINE,
)
# As in "Column #3". No card has three letters.
_NUMBER_SIGN = re.compile(r"^([ \t*-]*[a-z]{3,} ?)#(?=[0-9])", re.IGNORECASE | re.MULTILINE)


def read_text(path: str | os.PathLike[str], kind: str) -> str:
    """The text of a deck or position file."""
    with Path(path).open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is over 1 MB, the limit for a {kind} file")
    # A byte of another encoding is harmless in a comment, and refused anywhere else.
    return content.decode(json.detect_encoding(content), errors="replace")


def without_comments(text: str, kind: str) -> str:
    """The text with plain line ends, no comments or code fences, and `??` for a card `##`."""
    if len(text) > MAX_BYTES:
        raise InputError(f"{kind} is over 1 MB, the limit for a {kind}'s text")
    text = _CODE_FENCE.sub("", "\n".join(text.removeprefix("\ufeff").splitlines()))
    if kind == "deck":  # It has no labels and no unknown cards.
        return re.sub("#.*", "", text)
    text = _NUMBER_SIGN.sub(r"\1", text)
    return _HASHES_OR_COMMENT.sub(lambda found: (found["cards"] or "").replace("#", "?"), text)


def spelled(word: str) -> str:
    """A card or a suit in its one spelling."""
    return word.translate(_SUIT_SYMBOLS).upper().replace("10", "T")


def card_of(word: str, place: str) -> int:
    """The code of a card, such as `KS`, `10h` or `T♥`. The error begins with `place`."""
    if (code := CODES.get(spelled(word))) is not None:
        return code
    if _UNDECODED in word:
        raise InputError(f"{place}: this is neither UTF-8 nor UTF-16 text; save it as UTF-8")
    raise InputError(
        f"{place}: {quoted(word)} is not a card; write rank then suit, "
        "like KS, 10h or T♥, and start a comment with #"
    )


def quoted(word: str) -> str:
    return repr(word[:MAX_QUOTE_LENGTH])
