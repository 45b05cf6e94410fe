"""ASCII in place of the symbols that an output's encoding lacks."""

import codecs
import sys

from rich.text import Text

# One character for one, so that boards and tables stay aligned.
STAND_INS = dict(zip("♠♥♦♣░·━─→←↓↑✗…–−×", "SHDC#.=-><v^x~--x", strict=True))
# For the `errors` argument of `encode` and of a text stream.
ERROR_HANDLER = "solitaire_stand_ins"


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    symbol = error.object[error.start]
    return STAND_INS.get(symbol, ascii(symbol)[1:-1]), error.start + 1


codecs.register_error(ERROR_HANDLER, _stand_in)


def for_stdout(text: Text) -> Text:
    """The text in characters that standard output can encode."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    lacking = [symbol for symbol in set(text.plain) if not symbol.encode(encoding, "ignore")]
    writable = text.copy()
    writable.plain = text.plain.translate({ord(c): STAND_INS.get(c, "?") for c in lacking})
    return writable
