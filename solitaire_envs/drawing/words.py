"""Cards as a player reads them, and the styles of a board in text."""

import re

from rich.style import Style
from rich.text import Text

from solitaire_envs.cards import CODES, ENV_SUITS, NAMES, ONE_RANK, SUIT_SYMBOLS, SUITS, Suits
from solitaire_envs.formats.written import spelled

RED_SUITS = "♥♦"
CARD_WIDTH = 5

LABELS = {
    code: name[0].replace("T", "10") + SUIT_SYMBOLS[SUITS.index(name[1])]
    for code, name in NAMES.items()
}
ACES = [CODES["A" + suit] for suit in SUITS]
CARD_IN_WORDS = re.compile(f"((?:10|[2-9AJQK])[{SUIT_SYMBOLS}])")
_CARD_OR_SUIT = re.compile(f"(?:10|[2-9AJQK])?[{SUIT_SYMBOLS}]")

# A card brings its own background, and the other colours are mid-tones, so a board reads the same
# on dark and light terminals. Themes redefine colours 0 to 15, which are therefore not used.
BLACK, RED = Style(color="color(16)"), Style(color="color(160)")
FACE, JUST_MOVED = Style(bgcolor="color(254)"), Style(bgcolor="color(222)")
BACK = Style(color="color(110)", bgcolor="color(24)", underline=True)  # A line between cards.
FAINT = Style(color="color(244)")
STRONG = Style(bold=True)
ACCENT = Style(color="color(166)", bold=True)
GOOD = Style(color="color(29)", bold=True)


def is_red(label: str) -> bool:
    return label[-1] in RED_SUITS


def face_style(label: str, just_moved: bool = False) -> Style:
    return (RED if is_red(label) else BLACK) + (JUST_MOVED if just_moved else FACE)


def face(card: int, just_moved: bool = False) -> Text:
    """A face-up card. One that has just moved has a star, which shows without colour too."""
    label = LABELS[card]
    return Text.styled(f" {label:>3}{'*' if just_moved else ' '}", face_style(label, just_moved))


def back(width: int = CARD_WIDTH) -> Text:
    return Text.styled("░" * width, BACK)


def vacancy() -> Text:
    return Text.styled("[   ]", FAINT)


def sentence(words: str) -> Text:
    """Plain words, with the cards among them in their colours."""
    text = Text(words)
    for card in CARD_IN_WORDS.finditer(words):
        text.stylize(face_style(card[0]), *card.span())
    return text


def in_suits(board: Text, suits: Suits) -> Text:
    """A board in the user's own suits, and their colours."""
    if suits == ENV_SUITS:
        return board
    board = board.copy()
    board.plain = suits.shown(board.plain)
    for card in _CARD_OR_SUIT.finditer(board.plain):
        board.stylize(RED if is_red(card[0]) else BLACK, *card.span())
    return board


def in_letters(words: str) -> str:
    """Words with their cards as a position's text has them: `TS` for `10♠`."""
    return CARD_IN_WORDS.sub(lambda card: spelled(card[0]), words).replace("–", "-")


def run_in_words(last: int, count: int) -> str:
    """The run of `count` cards that ends in `last`, such as `9♠–6♠`."""
    highest = last + (count - 1) * ONE_RANK
    return LABELS[last] if count == 1 else f"{LABELS[highest]}–{LABELS[last]}"


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def cells(parts: list[Text], width: int) -> Text:
    """The parts side by side, each in the middle of `width` columns."""
    row = Text()
    for part in parts:
        spare = width - len(part)
        row.append(" " * (spare // 2)).append(part).append(" " * (spare - spare // 2))
    return row


def lines(*rows: Text | str) -> Text:
    """The rows as one text, without the padding at their ends."""
    texts = [Text.assemble(row) for row in rows]
    for text in texts:
        styled_end = max((span.end for span in text.spans), default=0)
        text.truncate(max(styled_end, len(text.plain.rstrip())))
    return Text("\n").join(texts)
