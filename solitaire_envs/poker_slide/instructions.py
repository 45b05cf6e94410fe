"""Poker Slide's rules and typed moves in full, for a player who has nothing else to go by."""

from solitaire_envs.game import Game
from solitaire_envs.poker_slide.hands import HAND_POINTS
from solitaire_envs.poker_slide.rules import STOCK, WINNING_SCORE

_MEANINGS = {
    "nothing": "none of the hands below",
    "one pair": "two cards of one rank",
    "two pair": "two of one rank and two of another",
    "three of a kind": "three of one rank",
    "straight": "five ranks in a row",
    "flush": "five of one suit",
    "full house": "three of one rank and two of another",
    "four of a kind": "four of one rank",
    "straight flush": "a straight in one suit",
    "royal flush": "T J Q K A in one suit",
}
_HANDS = "\n".join(
    f"- {name}: {points} ({_MEANINGS[name]})" for name, points in HAND_POINTS.items()
)
_TEXT = f"""\
The game is Poker Slide, a solitaire with one deck of 52 cards.

Rules:
- 25 cards lie in a grid of five rows, 0 to 4 from the top, and five columns, 0 to 4 from the \
left. The other {STOCK} are the stock, whose next card is face up in your hand.
- You push a card into a row or a column from either end. The line shifts along by one, and the \
card at its far end is discarded for good.
- Each turn, push the card in hand or keep it in a free reserve. Then the next card turns up.
- There are three reserves, and each works once. Before any turn you may push a reserve's card, \
which uses no turn; that reserve is then spent, and is never refilled.
- The game ends as soon as the last stock card is pushed or kept. Cards still in reserves are not \
played. You cannot pass, resign or undo.
- The score is the sum of ten poker hands, the five rows and the five columns, as the grid stands, \
so a push can lower it. Only the final score counts, and {WINNING_SCORE} or more wins.
- A line scores its best hand only, in whatever order its cards lie. T is ten. An ace is high or \
low, so A 2 3 4 5 and T J Q K A are straights, but straights do not wrap round.

Points:
{_HANDS}

Moves:
- "l0" to "l4" push the card in hand into that row from the left, and "r0" to "r4" from the right.
- "t0" to "t4" push it into that column from the top, and "b0" to "b4" from the bottom.
- "k" keeps it in the first free reserve.
- "2 t4" pushes the card of reserve 2 (of 1 to 3) as "t4" would the card in hand."""


def instructions(game: Game) -> str:
    return _TEXT
