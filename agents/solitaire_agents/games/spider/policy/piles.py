"""A Spider column, and all ten together, boiled down to what a player would weigh."""

import numpy as np

from solitaire_agents.baselines.bits import bit
from solitaire_envs.cards import FACE_DOWN, NO_CARD, ONE_RANK, Cards, rank_of
from solitaire_envs.compiled import Record, Records, count_bits, field, kernel
from solitaire_envs.spider.actions import COLUMNS
from solitaire_envs.spider.column import follows_in_rank, follows_in_suit


class Pile(Record):
    """A run descends in one suit, and a stretch in any suits. Sets of cards or ranks are bits."""

    height: int = field(np.int64)
    face_down: int = field(np.int64)
    last: int = field(np.int64)  # `FACE_DOWN` while a card is about to turn up.
    run: int = field(np.int64)  # The length of the last run,
    ordered: int = field(np.int64)  # and of the last stretch.
    runs: int = field(np.int64)
    stretches: int = field(np.int64)
    open_runs: int = field(np.int64)  # The runs of the last stretch.
    squares: int = field(np.int64)  # The sum of the squares of the runs' links.
    run_wants: int = field(np.int64)  # The card that would take the last run in suit.
    open_wants: int = field(np.int64)  # The cards that would take the open runs in suit.
    open_tails: int = field(np.int64)  # The lowest cards of the open runs.
    open_cards: int = field(np.int64)  # All their cards.
    stretch_wants: int = field(np.int64)  # The ranks that would take the stretches.


class Board(Record):
    """All but `empty` are sets, united over the piles."""

    empty: int = field(np.int64)
    last_cards: int = field(np.int64)
    last_ranks: int = field(np.int64)
    twice_ranks: int = field(np.int64)  # The ranks that end two columns or more.
    run_wants: int = field(np.int64)
    rank_wants: int = field(np.int64)  # The ranks of `run_wants`.
    open_wants: int = field(np.int64)
    open_tails: int = field(np.int64)
    open_cards: int = field(np.int64)


@kernel
def summarize(pile: Pile, cards: Cards, height: int, face_down: int) -> None:
    runs = stretches = open_runs = squares = run = ordered = 0
    open_wants = open_tails = open_cards = stretch_wants = 0
    under = NO_CARD
    for place in range(face_down, height):
        card = cards[place]
        if not follows_in_rank(card, under):
            stretches += 1
            stretch_wants |= bit(rank_of(card) + 1)
            ordered = open_runs = open_wants = open_tails = open_cards = 0
        if follows_in_suit(card, under):
            squares += 2 * run - 1
            open_tails &= ~bit(under)
        else:
            runs += 1
            open_runs += 1
            open_wants |= bit(card + ONE_RANK)
            run = 0
        run += 1
        ordered += 1
        open_tails |= bit(card)
        open_cards |= bit(card)
        under = card
    pile.height, pile.face_down = height, face_down
    pile.last = FACE_DOWN if 0 < height == face_down else under
    pile.run, pile.ordered, pile.squares = run, ordered, squares
    pile.runs, pile.stretches, pile.open_runs = runs, stretches, open_runs
    pile.run_wants = under + run * ONE_RANK
    pile.open_wants, pile.open_tails, pile.open_cards = open_wants, open_tails, open_cards
    pile.stretch_wants = stretch_wants


@kernel
def summarize_board(board: Board, piles: Records[Pile]) -> None:
    empty = last_cards = last_ranks = twice_ranks = run_wants = rank_wants = 0
    open_wants = open_tails = open_cards = 0
    for index in range(COLUMNS):
        pile = piles[index]
        empty += pile.height == 0
        if pile.run > 0:
            last_cards |= bit(pile.last)
            twice_ranks |= last_ranks & bit(rank_of(pile.last))
            last_ranks |= bit(rank_of(pile.last))
            run_wants |= bit(pile.run_wants)
            rank_wants |= bit(rank_of(pile.run_wants))
            open_wants |= pile.open_wants
            open_tails |= pile.open_tails
            open_cards |= pile.open_cards
    board.empty, board.last_cards = empty, last_cards
    board.last_ranks, board.twice_ranks = last_ranks, twice_ranks
    board.run_wants, board.rank_wants = run_wants, rank_wants
    board.open_wants, board.open_tails, board.open_cards = open_wants, open_tails, open_cards


@kernel
def homeless(pile: Pile, board: Board) -> int:
    """How many of the pile's stretches no last card would take."""
    return count_bits(pile.stretch_wants & ~board.last_ranks)
