"""Spider's rules and typed moves in full, for a player who has nothing else to go by."""

from solitaire_envs.cards import SUITS, suit_count
from solitaire_envs.drawing.words import plural
from solitaire_envs.game import Game
from solitaire_envs.spider.repeats import MOVE_LIMIT
from solitaire_envs.spider.rules import FOUNDATIONS

_PLAY = """\
Rules:
- There are ten columns, 0 to 9. Ranks rise A 2 3 4 5 6 7 8 9 T J Q K, where T is ten.
- A run is one or more face-up cards at the open end of a column that are of one suit and descend \
by one, such as 9S 8S 7S.
- A run, or the end part of one, moves as a unit onto a card of any suit that is one rank above \
its highest card, or into an empty column. Cards of mixed suits never move together. Nothing goes \
on an ace, and a king goes only into an empty column.
- A face-down card turns up as soon as it is uncovered.
- A deal lays the next ten cards of the stock face up, one on each column from the left, whether \
they fit or not. The stock starts with five deals, and you choose when to make each."""
_DEAL_ON_EMPTY = "- You may deal while a column is empty."
_NO_DEAL_ON_EMPTY = """\
- You may not deal while a column is empty, unless fewer than ten cards are left in the columns."""
_ENDING = """\
- A run from king to ace leaves for a foundation at once, by itself. Your score is the number of \
foundations, and eight win.
- The game is lost when the stock is gone and no move is left. Once the stock is gone you may also \
resign, which loses. There is no undo."""
_NO_REPEATS = f"""\
- No move may repeat a position that you have had since the last deal, foundation or card turned \
up. Positions that differ only in the order of the columns count as the same. After {MOVE_LIMIT} \
moves with no deal, foundation or card turned up, no card may move. If that leaves you neither a \
move nor a deal, you may resign even with stock left."""
_MOVES = """
Moves:
- "3 7" moves the cards of column 3's run that fit on column 7. If 7 is empty, the whole run moves.
- "3 7 2" moves only the last 2 cards of that run into the empty column 7. {split}
- "d" deals.
- "resign" gives up."""
_SPLIT_ANYWHERE = "That takes two steps if an empty column lies further left."
_SPLIT_LEFTMOST = "Part of a run may go only into the leftmost empty column."


def instructions(game: Game) -> str:
    suits = SUITS[: suit_count(game.pack)]
    no_repeats = game.rules["no_repeats"]
    lines = [
        f"The game is Spider solitaire in {plural(len(suits), 'suit')} "
        f"({' '.join(suits)}), with {len(game.pack)} cards: "
        f"{FOUNDATIONS // len(suits)} copies of each.\n",
        _PLAY,
        _DEAL_ON_EMPTY if game.rules["deal_on_empty"] else _NO_DEAL_ON_EMPTY,
        _ENDING,
        *[_NO_REPEATS] * no_repeats,
        _MOVES.format(split=_SPLIT_LEFTMOST if no_repeats else _SPLIT_ANYWHERE),
    ]
    return "\n".join(lines)
